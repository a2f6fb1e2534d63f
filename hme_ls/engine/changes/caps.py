"""Refusing a change that overfills a core or an archive, and saying what could make room."""

from hme_ls.dialects.contents import Contents
from hme_ls.engine.entries.heat import Heat
from hme_ls.engine.entries.lookup import label
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.errors import Refusal
from hme_ls.model import Entry, Gauge
from hme_ls.text import credentials

_OFFERED = 5


def check_caps(workspace: Workspace, mount: Mount, draft: Contents) -> None:
    """A file that is already over its cap may still shrink."""
    if not draft.holds_facts:
        return
    old, settings = mount.contents, workspace.settings
    for before, after in zip(old.gauges(settings), draft.gauges(settings), strict=True):
        if after.used > after.limit and after.used > before.used:
            kept = [e for e in old.by_file.get(after.path, ()) if e.id not in draft.touched]
            raise _full(after, to_spare(Heat(mount, workspace.now), after, kept))


def to_spare(heat: Heat, gauge: Gauge, entries: list[Entry]) -> list[Entry]:
    """The entries that a full file can best do without: for a core, enough to make the room."""
    if gauge.tier == "archive":
        return heat.least_used(entries, _OFFERED)
    offered: list[Entry] = []
    missing = gauge.used - gauge.limit
    for entry in heat.coldest(entries):
        if missing <= 0 and len(offered) >= _OFFERED:
            break
        offered.append(entry)
        missing -= len(entry.source.rstrip("\r\n")) + 1
    return offered


def _full(gauge: Gauge, offered: list[Entry]) -> Refusal:
    excess = gauge.used - gauge.limit
    if gauge.tier == "core":
        advice = "Demote facts to the archive, or store this as a note. The coldest:"
    else:
        advice = "Remove or shorten entries that are no longer needed. The least used:"
    listed = "".join(f"\n- {label(entry)}" for entry in offered[:20])
    message = (
        f"The {gauge.scope} {gauge.tier} is full: {gauge.path} would hold {gauge.used} of "
        f"{gauge.limit} characters, so {excess} must be freed. "
        + (advice + listed if offered else "Shorten the text, or store it as a note.")
    )
    return Refusal(
        "core-full" if gauge.tier == "core" else "archive-full",
        message,
        excess=excess,
        limit=gauge.limit,
        candidates=[
            {"id": e.id, "text": credentials.preview(e.text, gauge.limit)} for e in offered
        ],
    )
