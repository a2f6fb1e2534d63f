"""The reply to a write: what happened, and what the model should look at because of it."""

import json
import re

from hme_ls.api.shapes import Entry
from hme_ls.api.writing import WriteResult
from hme_ls.engine.conversations import records
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.harness import previews, replies
from hme_ls.model import Entry as StoredEntry

_EXCERPT_LENGTH = 300


def removed(result: WriteResult) -> str:
    done = replies.done(replies.VERBS["remove"], result)
    return replies.lines(done, "History keeps its text:", replies.start_of(result.entry))


def written(workspace: Workspace, result: WriteResult) -> str:
    """`workspace` holds the entry as it was written."""
    new, old = result.entry, result.replaced
    verb = replies.VERBS["replace" if old else "add"] if result.changed else "Already stored:"
    parts = [replies.done(verb, result)]
    if old and result.changed:
        parts += _change(workspace, old, new)
    if result.demoted:
        parts += "Demoted to the archive:", *map(replies.start_of, result.demoted)
    if stored := workspace.get(new.id):
        parts.append(previews.stale_paths(workspace, stored))
        records.note_seen(workspace, [stored])
    return replies.lines(*parts, *_closest(workspace, result))


def call(tool: str, **arguments: str) -> str:
    """A tool call, spelled out for a model to make."""
    return f"{tool} {json.dumps(arguments, ensure_ascii=False)}"


def _change(workspace: Workspace, old: Entry, new: Entry) -> list[str]:
    """The lines that differ, and the way back if most of the old text is gone."""
    if old.text == new.text:
        return []
    was, now = replies.differing_parts(old.text, new.text)
    parts = ["It now says:", replies.brief(now)] if now.strip() else []
    if was.strip() and was.strip() not in now:
        parts += "In place of:" if parts else "It no longer says:", replies.brief(was)
    if _is_mostly_gone(old.text, new.text):
        undo = call("memory_rollback", topic=new.id)
        first = "`memory_activate`, then " if workspace.settings.progressive else ""
        parts.append(f"Most of the old text is gone. If that was not meant, call {first}{undo}.")
    return parts


def _is_mostly_gone(old: str, new: str) -> bool:
    old_words, new_words = (set(re.findall(r"[a-z0-9]+|\w", text.lower())) for text in (old, new))
    return len(old_words & new_words) < len(old_words) / 2


def _closest(workspace: Workspace, result: WriteResult) -> list[str]:
    """The entries that may say the same or the opposite, each with the call that settles it."""
    twins = [result.near_duplicate] if result.near_duplicate else []
    ids = dict.fromkeys(other.id for other in result.closest or twins)
    others = list(filter(None, map(workspace.get, ids)))
    parts = ["These may say the same or the opposite. Replace any that is now wrong or redundant."]
    for other in others:
        parts += (
            previews.of_entry(workspace, other, result.entry.text, _EXCERPT_LENGTH),
            _replacing(other),
        )
    return parts if others else []


def _replacing(other: StoredEntry) -> str:
    if other.name is None:
        removal = call("memory" if other.live else "archive", action="remove", entry=other.id)
        return f"To replace it with yours: {removal}"
    return f"To correct it: {call('memory_edit', entry=other.id, find='…', replacement='…')}"
