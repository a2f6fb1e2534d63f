"""What a purge is asked to destroy. It cannot be undone, so it guesses less than other changes."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from hme_ls.engine.entries import lookup, timeline
from hme_ls.engine.entries.lookup import Target
from hme_ls.engine.history import lineage
from hme_ls.engine.history.lineage import Lineage, Tracer
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.engine.upkeep.mentions import has_phrase, is_telling
from hme_ls.errors import Refusal
from hme_ls.model import Entry
from hme_ls.storage.history import History
from hme_ls.storage.history.external_edits import OUTSIDE, change_of
from hme_ls.text.names import digest


class Named(NamedTuple):
    entry: Entry
    words: str
    """Those by which the request named it, if any."""


def named(workspace: Workspace, target: Target) -> Named:
    target = lookup.interpret(workspace, target)
    words = target.old_text or ""
    try:
        entry = lineage.identify(workspace, target, timeline.log(workspace), strictly=True)
    except Refusal as refusal:
        if refusal.reason == "no-match" and (entry_like := _deleted_words(workspace, words)):
            return Named(entry_like, words)
        raise
    if lineage.present(workspace, entry) and _is_too_loose(workspace, target, entry):
        message = f'That only resembles "{lookup.label(entry)}". To purge it, give its id.'
        raise Refusal("no-match", f"{message} That is {entry.id}.")
    return Named(entry, words)


def extent(everywhere: Workspace, meant: Named, histories: Sequence[History]) -> Lineage:
    """The entry's lineage, and the changes of entries that are gone and had the very same text.

    An entry that no longer has the words that named it loses only its history.
    """
    changes, entry = timeline.log(everywhere, among=histories), meant.entry
    tracer = Tracer(everywhere, changes)
    own = tracer.trace([entry])
    texts = {version.text for version in (entry, *own.versions)}
    versions = [version for change in changes for version in change.before + change.after]
    copies = [e for e in versions if e.text in texts and not lineage.present(everywhere, e)]
    doomed = tracer.trace([entry, *copies]).changes
    if not meant.words or lookup.by_text(own.entries, meant.words):
        return Lineage(own.entries, doomed)
    if not doomed:
        doomed = [c for c in changes if any(_has(e, entry.text) for e in c.before + c.after)]
        doomed.append(replace(change_of((entry, None), everywhere.now, OUTSIDE), id=entry.id))
    return Lineage([], doomed)


def _is_too_loose(workspace: Workspace, target: Target, entry: Entry) -> bool:
    """An alias or a name without its prefix is, and so is part of a word: `80` for `8080`."""
    if target.name:
        name = lookup.unwrapped(target.name)
        is_own = lookup.is_called(workspace, entry, name) or lookup.is_at(workspace, entry, name)
        return not is_own
    words = target.old_text or ""
    return bool(words) and words in entry.text and not has_phrase(entry.text, words)


def _deleted_words(workspace: Workspace, words: str) -> Entry | None:
    """Words that only history still has, as of a comment or a heading, in the shape of a fact."""
    documents = (document for mount in workspace for document in mount.contents.documents.values())
    if not is_telling(words) or any(words in document.text for document in documents):
        return None
    for mount in workspace:
        if mount.store.history.has_words(words):
            contents = mount.contents
            id, path = f"{contents.tag}-{digest(words)}", contents.index or mount.place.core
            return Entry(tier="core", text=words, id=id, scope=mount.place.scope, path=path)
    return None


def _has(version: Entry, words: str) -> bool:
    texts = (version.source, version.pointer, version.hooks, version.meta, *version.context)
    return any(has_phrase(text, words) for text in texts)
