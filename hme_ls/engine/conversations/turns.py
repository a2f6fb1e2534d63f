"""Counting an agent's turns, across restarts, to know when upkeep or a tidy-up is due."""

import os
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import msgspec

from hme_ls.engine.citations import staleness
from hme_ls.engine.conversations import candidates, saved
from hme_ls.engine.entries import lookup
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.text import json_files
from hme_ls.text.document import Document
from hme_ls.text.lines import one_line
from hme_ls.text.times import to_iso

QUIET_TURNS = 10
_MOST_NAMED = 3


class Turn(NamedTuple):
    number: int
    is_upkeep_due: bool = False
    tidy_request: str | None = None


class Waiting(msgspec.Struct):
    """The request to tidy up that one turn leaves for the next.

    It is kept in a file, since a headless run and its daemon may both be gone by then.
    """

    request: str = ""


def end_turn(workspace: Workspace) -> Turn:
    settings = workspace.settings
    if not settings.enabled or settings.read_only:
        return Turn(0)
    scope = workspace.nearest_scope
    home, untidy = workspace.notes(scope), _tidy_request(workspace)
    turn = Turn(0)

    def counted(document: Document | None) -> str:
        nonlocal turn
        counts = json_files.decode(document)
        number, asked = _whole(counts.get("totalTurns")) + 1, _whole(counts.get("lastTidyTurn"))
        may_ask = untidy is not None and (not asked or not 0 <= number - asked < QUIET_TURNS)
        every = settings.maintain_every_turns
        turn = Turn(number, every > 0 and number % every == 0, untidy if may_ask else None)
        counts |= {"totalTurns": number, "lastAt": to_iso(workspace.now)}
        return json_files.encode(counts | ({"lastTidyTurn": number} if may_ask else {}), document)

    if home.contents.turns_file:
        workspace.state.rewrite(home.contents.turns_file, counted, home.place)
    else:
        folder = workspace.facts(scope).store.state_folder
        workspace.state.rewrite(os.path.join(folder, "turn-state.json"), counted)
    return turn


def waiting(workspace: Workspace) -> AbstractContextManager[Waiting]:
    return saved.Saved(workspace, "tidy.json", Waiting).changing()


def _tidy_request(workspace: Workspace) -> str | None:
    """What has piled up, and what to do about each."""
    settings, chores = workspace.settings, []
    queued = candidates.count(workspace)
    if 0 < settings.reflect_pending_threshold <= queued:
        chores.append(
            f"{queued} candidates are waiting. Read them with `memory_pending`, keep the lessons "
            "with `memory_accept`, and discard the rest."
        )
    notes = (
        e for mount in workspace if mount.contents.index for e in mount.contents.entries.values()
    )
    procedures = sum(note.entry_type == "sop" and note.live for note in notes)
    if 0 < settings.reflect_sops_threshold <= procedures:
        chores.append(
            f"{procedures} procedures are stored. `memory_maintain` lists those that overlap: "
            "merge them with `memory_update`, and retire the rest with `memory_archive`."
        )
    chores += [
        f"{one_line(gauge.path)} has {gauge.used} {gauge.unit}, and {gauge.limit} fit. Shorten it, "
        "or retire notes that no longer help with `memory_archive`."
        for gauge in workspace.gauges()
        if gauge.tier == "note" and gauge.share > 1
    ]
    if stale := staleness.entries(workspace):
        chores.append(_correcting(stale))
    heading = "Memory needs tidying, once the user's request is done:"
    return "\n- ".join([heading, *chores]) if chores else None


def _correcting(stale: list[staleness.StaleEntry]) -> str:
    """Name the worst few entries that cite what the code no longer has."""
    subject = "1 entry cites" if len(stale) == 1 else f"{len(stale)} entries cite"
    lines = [f"{subject} what is gone from the code. Correct or archive each:"]
    for entry, gone in stale[:_MOST_NAMED]:
        which = f"id {entry.id}" if entry.name is None else f'"{lookup.label(entry)}"'
        lines.append(one_line(f"> {which}, {staleness.Staleness(gone).remark}"))
    return "\n".join(lines)


def _whole(value: Any) -> int:
    return value if isinstance(value, int) else 0
