"""Entries that say the same, or nearly, and what may be done about them without judgement."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from hme_ls.engine.changes import move
from hme_ls.engine.changes.transaction import Transaction
from hme_ls.engine.entries.heat import Heat
from hme_ls.engine.retrieval.closest import close_pairs_in_steps
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.engine.upkeep import related
from hme_ls.engine.upkeep.steps import Steps
from hme_ls.errors import InvalidParams
from hme_ls.model import Entry
from hme_ls.text.names import fold_name, fold_spacing

MERGEABLE = 0.45
_SHORT_LINE = 80
_LONGEST_COMPARED = 20_000
_PROSE = re.compile(r"^(?!#|!\[).*\w", re.MULTILINE)
"""A line that is neither a heading nor an embedded file."""
_WORD = re.compile(r"\s?(?:[\u2e80-\ud7ff]|[^\s\u2e80-\ud7ff]+)")
"""With the space before it. Where a script has no spaces, each character is a word."""


class Pair(NamedTuple):
    older: Entry
    newer: Entry
    similarity: float


def twins(workspace: Workspace, mount: Mount) -> list[Pair]:
    """Live entries of one store that differ in nothing but spacing. An index's are left alone."""
    groups: dict[object, list[Entry]] = defaultdict(list)
    for entry in mount.contents.entries.values():
        if entry.live and entry.path != mount.contents.index and not related.is_step(entry):
            groups[_wording(entry)].append(entry)
    age = _age_in(workspace)
    ordered = (sorted(group, key=age) for group in groups.values() if group[1:])
    # Two sections under one topic share one archived flag, so neither can be archived alone.
    return [
        Pair(older, group[-1], 1.0)
        for group in ordered
        for older in group[:-1]
        if older.name is None or (older.path, older.name) != (group[-1].path, group[-1].name)
    ]


def _wording(entry: Entry) -> tuple[object, ...]:
    """All that gives an entry its meaning: for a fact its headings, and for a note its folder."""
    if entry.name is None:
        return entry.tier, fold_spacing(entry.text), entry.context
    folder = os.path.dirname(entry.path) if entry.entry_type is None else ""
    return entry.tier, fold_spacing(entry.text), fold_name(entry.name), folder


def similar(workspace: Workspace, entries: Iterable[Entry], threshold: float) -> Steps[list[Pair]]:
    """Pairs of live entries, in any of the stores, from the most alike down to `threshold`."""
    from hme_ls.search.pairs import similar_pairs

    live = {entry.id: entry for entry in entries if _stands_alone(entry)}
    alike = []
    for found in similar_pairs({id: entry.text for id, entry in live.items()}, threshold):
        pairs = ((live[one], live[other], score) for one, other, score in found)
        alike += [pair for pair in pairs if not _differ_around(workspace, *pair[:2], threshold)]
        yield
    return _likeliest_first(workspace, alike)


def suspects(workspace: Workspace, *, include_archive: bool = False) -> Steps[list[Pair]]:
    """The pairs that may say the same or the opposite, likeliest first. A reader must tell which.

    With `include_archive`, a fact that was written straight into the archive counts too. One that
    was moved there has been dealt with.
    """

    def counts(entry: Entry) -> bool:
        history = workspace.mount_of(entry).store.history
        return entry.live or (include_archive and not history.has_earlier_version(entry.id))

    close = []
    for found in close_pairs_in_steps(workspace):
        for one, other, chance in found:
            if counts(one) and counts(other) and not related.only_related(workspace, one, other):
                close.append((one, other, chance))
        yield
    return _likeliest_first(workspace, related.without_series(close))


def confirm(transaction: Transaction, first: Entry, second: Entry, keep: str | None) -> Pair:
    """Keep one of two entries, by default the newer, and archive the other as its duplicate."""
    if first.id == second.id:
        raise InvalidParams("A duplicate needs two different entries.")
    if keep not in (None, first.id, second.id):
        raise InvalidParams("The entry to keep must be one of the two.")
    [(older, newer, _)] = _likeliest_first(transaction.workspace, [(first, second, 1.0)])
    if keep == older.id:
        return Pair(older, supersede(transaction, newer, older), 1.0)
    return Pair(supersede(transaction, older, newer), newer, 1.0)


def supersede(transaction: Transaction, entry: Entry, kept: Entry) -> Entry:
    """Archive `entry`, with a mark that names the one `kept` in its place."""
    return move.archive(transaction, entry, marks={"duplicateOf": kept.name or kept.id})


def difference(one: Entry, other: Entry) -> tuple[str, str]:
    """What each text has that the other lacks: "100%" and "95%" for two coverage gates."""
    first, second = (_WORD.findall(entry.text[:_LONGEST_COMPARED]) for entry in (one, other))
    return _missing_from(second, first), _missing_from(first, second)


def _missing_from(words: list[str], others: list[str]) -> str:
    known = {word.strip().lower() for word in words}
    runs = groupby(others, key=lambda word: word.strip().lower() in known)
    return " … ".join("".join(run).strip() for is_known, run in runs if not is_known)


def _stands_alone(entry: Entry) -> bool:
    """A short line of an index owes its meaning to its neighbours. A skeleton has none yet."""
    if entry.name is not None:
        return entry.live and _PROSE.search(entry.text) is not None
    shortest = _SHORT_LINE if entry.tier == "note" else 0
    return entry.live and not related.is_step(entry) and len(entry.text) > shortest


def _differ_around(workspace: Workspace, one: Entry, other: Entry, threshold: float) -> bool:
    """Whether two alike texts get different meanings from what surrounds them.

    One line is one rule under "Never do", and another under "Always do". Two notes from one
    template say what they have to say in their frontmatter.
    """
    from hme_ls.search.similarity import similarity

    if one.name is None or other.name is None:
        return one.name == other.name and one.context != other.context
    first, second = (
        workspace.mount_of(note).contents.searchable(replace(note, evidence="", related=())).body
        for note in (one, other)
    )
    return (first, second) != (one.text, other.text) and similarity(first, second) < threshold


def _likeliest_first(
    workspace: Workspace, pairs: Iterable[tuple[Entry, Entry, float]]
) -> list[Pair]:
    age = _age_in(workspace)
    ordered = (
        Pair(one, other, score) if age(one) <= age(other) else Pair(other, one, score)
        for one, other, score in pairs
    )
    return sorted(ordered, key=lambda pair: (-pair.similarity, pair.older.id, pair.newer.id))


def _age_in(workspace: Workspace) -> Callable[[Entry], tuple[float, str, int]]:
    """A key that sorts older entries first. Where no time is known, files grow downwards."""
    heats = {mount.store: Heat(mount, workspace.now) for mount in workspace}

    def age(entry: Entry) -> tuple[float, str, int]:
        mount = workspace.mount_of(entry)
        heat, has_own_file = heats[mount.store], mount.contents.has_frontmatter(entry.path)
        is_dated = entry.updated or heat.created(entry) or has_own_file
        return heat.updated(entry) if is_dated else 0, entry.path, entry.line

    return age
