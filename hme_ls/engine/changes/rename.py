"""Renaming a note: its name, its file, and every link and pointer that leads to it."""

import os
import re
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from hme_ls.dialects.contents import name_key, stem
from hme_ls.dialects.table import is_other_layer
from hme_ls.engine.changes.name_conflicts import called, name_taken
from hme_ls.engine.changes.transaction import Transaction
from hme_ls.engine.changes.write import MAX_NAME_LENGTH
from hme_ls.engine.entries import links, lookup, timeline
from hme_ls.engine.entries.backlinks import Backlinks, Reference, holder
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.errors import InvalidParams, Refusal
from hme_ls.model import Entry
from hme_ls.text import frontmatter, markdown
from hme_ls.text.lines import one_line
from hme_ls.text.names import composed

_FILE_NAME = re.compile(r"[^/\\]*\Z")

_Respelling = tuple[tuple[int, int], str]
"""A stretch of a file's text, and what takes its place."""


class Renaming(NamedTuple):
    texts: dict[str, str]
    """By the files' present paths."""
    moves: dict[str, str]


def apply(transaction: Transaction, note: Entry, name: str) -> Entry:
    """Rename a note as one change. It keeps its heat, its age and its history."""
    renamed = move_note(transaction, note, name)
    if (renamed.name, renamed.path) != (note.name, note.path):
        transaction.record("rename", [note], [renamed])
    return renamed


def rename(
    workspace: Workspace, backlinks: Backlinks, note: Entry, name: str, *, move_file: bool
) -> Renaming:
    """The same as texts, for an editor that applies them itself. History then sees it happen."""
    name, transaction = _valid(note, name), Transaction(workspace)
    _check_free(workspace, note, name)
    path = _path_for(workspace, note, name) if move_file else note.path
    _respell(transaction, backlinks, note, name, path)
    return Renaming(_texts(transaction), {note.path: path} if path != note.path else {})


def move_note(transaction: Transaction, note: Entry, name: str, path: str | None = None) -> Entry:
    """Draft a rename without recording it. With a `path`, the name is one that the note has had."""
    workspace = transaction.workspace
    if path is None:
        name = _valid(note, name)
        _check_free(workspace, note, name)
    elif rivals := [e for e in called(transaction.draft_of(note), name) if _is_rival(e, note)]:
        raise name_taken(rivals[0])
    path = path or _path_for(workspace, note, name)
    _respell(transaction, Backlinks(), note, name, path)
    draft = transaction.draft_of(note)
    if path != note.path:
        text, saved = draft.document(note.path).text, workspace.mount_of(note).store.as_saved(note)
        draft.put(note.path, None)
        draft.put(path, text)
        transaction.recreate_as(saved, path)
    notes = (entry for entry in draft.by_file[path] if entry.entry_type == note.entry_type)
    return next(entry for entry in notes if entry.name == name)


def renamed_from(workspace: Workspace, old_name: str) -> Entry | None:
    """The note that had this name, or a file of this name, before it was renamed."""
    found = _rename_of(workspace, old_name)
    return found[1] if found else None


def relinked(
    workspace: Workspace, backlinks: Backlinks, note: Entry, old_name: str
) -> dict[str, str]:
    """New text for each file that still leads to `note` by its old name, after half an undo."""
    found = _rename_of(workspace, old_name)
    if found is None:
        return {}
    old, home = found[0], workspace.mount_of(note)
    keys = {name_key(old.name or ""), name_key(stem(old.path))}

    def is_left_behind(reference: Reference) -> bool:
        mount, document, link = reference
        is_ours = link.by_name or mount.store is home.store
        is_dead = not links.follow(workspace, mount, document.path, link)
        return is_ours and name_key(link.target) in keys and is_dead

    paths = sorted(backlinks.sources(workspace, keys))
    references = (
        Reference(mount, mount.contents.documents[path], link)
        for path, mount in ((path, holder(workspace, path)) for path in paths)
        for link in links.links_in(mount.contents, path)
    )
    transaction = Transaction(workspace)
    _relink(transaction, filter(is_left_behind, references), old, note.name or "", note.path)
    return _texts(transaction)


def _rename_of(workspace: Workspace, old_name: str) -> tuple[Entry, Entry] | None:
    """A note as it was under `old_name`, and as it is now."""
    key = name_key(old_name)
    for mount in workspace:
        history = mount.store.history
        old = new = None
        for change in timeline.joined([history], ids=history.rename_ids())[::-1]:
            before, after = change.before[0], change.after[0]
            if key in (name_key(before.name or ""), name_key(stem(before.path))):
                old, new = before, after
            elif new and before.identity == new.identity:
                new = after
        note = new and workspace.get(new.id)
        if old and note and (note.name, note.path) != (old.name, old.path):
            return old, note
    return None


def _valid(note: Entry, name: str) -> str:
    if note.name is None:
        raise InvalidParams("Only a note has a name to change.")
    name = composed(name.strip()).removesuffix(".md")
    is_plain = len(name) <= MAX_NAME_LENGTH and name == one_line(name) and not {*name} & {*"`\\"}
    if not (is_plain and links.can_spell(name)):
        length = f"1 to {MAX_NAME_LENGTH} characters"
        raise InvalidParams(f"A name is one line of {length}, without [ ] | # \\ or `.")
    return name


def _check_free(workspace: Workspace, note: Entry, name: str) -> None:
    workspace.mount_of(note).contents.check_readable()
    # Even a loose namesake would take over some of this note's links, or lose some of its own.
    for rival in (rival for mount in workspace for rival in mount.contents.namesakes(name)):
        if rival.id != note.id:
            message = f'That name is taken by "{lookup.label(rival)}" in {rival.path}.'
            raise Refusal("name-taken", message, path=rival.path)


def _is_rival(other: Entry, note: Entry) -> bool:
    return other.id != note.id and not is_other_layer(other, note.entry_type)


def _path_for(workspace: Workspace, note: Entry, name: str) -> str:
    """A file that differs only in case is the same file on some systems, so it stays."""
    contents = workspace.mount_of(note).contents
    path = contents.free_path(name, note) if contents.stem(note) else note.path
    return note.path if path.lower() == note.path.lower() else path


def _respell(
    transaction: Transaction, backlinks: Backlinks, note: Entry, name: str, path: str
) -> None:
    """Draft every change but the move of the file. Links go first, while their spans hold."""
    workspace = transaction.as_drafted()
    _relink(transaction, backlinks.references(workspace, note), note, name, path)
    for mount in (mount for mount in workspace if _may_edit(mount, note)):
        for entry in mount.contents.entries.values():
            related = tuple(
                name if lookup.resolve(workspace, other, mount) == [note] else other
                for other in entry.related
            )
            if related != entry.related:
                transaction.draft(mount).set_related(entry, related)
    draft = transaction.draft_of(note)
    draft.retitle(draft.entries[note.id], name, path)


def _relink(
    transaction: Transaction, references: Iterable[Reference], note: Entry, name: str, path: str
) -> None:
    workspace = transaction.as_drafted()
    for document, group in groupby(references, lambda reference: reference.document):
        found = list(group)
        if not _may_edit(found[0].mount, note):
            continue
        parts: list[str] = []
        done = 0
        for reference in found:
            for (start, end), new in _respellings(workspace, reference, note, name, path):
                parts += document.text[done:start], new
                done = end
        text = "".join(parts) + document.text[done:]
        if frontmatter.read(text).error and not frontmatter.read(document.text).error:
            where = f"A link in the frontmatter of {document.path}"
            raise InvalidParams(f"{where} cannot hold that name. Leave out quotes and colons.")
        transaction.draft(found[0].mount).put(document.path, text)


def _respellings(
    workspace: Workspace, reference: Reference, note: Entry, name: str, path: str
) -> list[_Respelling]:
    mount, document, link = reference
    if link.by_name:
        # A link that another note shares goes on meaning that one, and an alias still holds.
        is_shared = len(links.follow(workspace, mount, document.path, link)) > 1
        is_alias = name_key(link.target) not in {
            name_key(note.name or ""),
            name_key(stem(note.path)),
        }
        names_new_file = path != note.path and link.target == stem(path) != name
        return [] if is_shared or is_alias or names_new_file else [(link.target_span, name)]
    respellings = []
    # The agent takes a pointer's label for the name. An archived note holds its own pointer.
    if document.path in (mount.contents.index, note.path) and link.label == note.name:
        start = link.span[0] + 1
        respellings.append(((start, start + len(link.label)), name))
    if os.path.dirname(path) != os.path.dirname(note.path):
        relative = os.path.relpath(path, os.path.dirname(document.path)).replace(os.sep, "/")
        respellings.append((link.target_span, markdown.escape_target(relative)))
    elif path != note.path:
        target = document.text[slice(*link.target_span)]
        file = markdown.escape_target(os.path.basename(path))
        respellings.append((link.target_span, _FILE_NAME.sub(lambda _: file, target, count=1)))
    return respellings


def _may_edit(mount: Mount, note: Entry) -> bool:
    """Another tool's store is written only for a change to one of its own entries."""
    return mount.place.policy == "own" or note.id.startswith(mount.contents.tag)


def _texts(transaction: Transaction) -> dict[str, str]:
    edits = (edit for draft in transaction.drafts.values() for edit in draft.edits.values())
    return {edit.path: edit.after.text for edit in edits if edit.after}
