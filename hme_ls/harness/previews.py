"""How a hit or a reminder shows an entry or a digest: enough to judge it, in a few lines."""

from msgspec.structs import replace

from hme_ls.engine.citations import staleness
from hme_ls.engine.conversations.digests import Digest
from hme_ls.engine.entries.ages import Ages
from hme_ls.engine.retrieval import excerpts
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.harness import replies
from hme_ls.model import Entry, in_context
from hme_ls.text.names import fold_spacing

_DESCRIPTION_LENGTH = 160
_LONGEST_FACT = 700
"""A longer one, such as a table, is shown by its best lines, like a note."""


def of_entry(
    workspace: Workspace, entry: Entry, text: str, size: int, offset: int | None = None
) -> str:
    """What it is and how old, what it says, and any warning about the files that it cites.

    A fact is shown whole. A note has its description, and the `size` characters nearest to `text`,
    which are looked for at `offset` if a match has given one.
    """
    heading = ", ".join(filter(None, [replies.label(entry), age(workspace, entry)]))
    return replies.lines(
        f"{heading}:", *_quoted(entry, text, size, offset), stale_paths(workspace, entry)
    )


def age(workspace: Workspace, entry: Entry) -> str:
    """Such as `3 days old` or `at least 200 days old`. Empty if nobody knows."""
    known = Ages(workspace.mount_of(entry), workspace.now).age(entry)
    if known is None:
        return ""
    days = known.days(workspace.now)
    old = f"{replies.count(days, 'day')} old" if days else "under a day old"
    return old if known.is_exact else f"at least {old}"


def stale_paths(workspace: Workspace, entry: Entry) -> str:
    """A line about the cited files that are gone or have changed. Empty if there are none."""
    remark = staleness.of(workspace, entry).remark
    return f"Check what it cites ({remark})." if remark else ""


def of_digest(digest: Digest) -> str:
    parts = {
        "Asked": digest.prompt,
        "Ended": digest.outcome,
        "Changed": ", ".join(digest.files[:8]),
    }
    quoted = (replies.quote(f"{title}: {text}") for title, text in parts.items() if text)
    return replies.lines(f"Conversation of {digest.when_and_where}:", *quoted)


def _quoted(entry: Entry, text: str, size: int, offset: int | None) -> list[str]:
    if entry.name is None:
        if len(entry.text) > _LONGEST_FACT:
            entry = replace(entry, text=excerpts.best_lines(entry, text, size, offset))
        return [replies.quote(in_context(entry))]
    lines = excerpts.best_lines(entry, text, size, offset).splitlines()
    best = "\n".join(line for line in lines if any(map(str.isalnum, line)))
    description = fold_spacing(entry.description)
    if description.removesuffix("…") in fold_spacing(best):
        return [replies.quote(best)]
    return [replies.brief(description, _DESCRIPTION_LENGTH), replies.quote(best)]
