"""Adding, replacing and removing entries."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace as changed

from hme_ls.engine.changes import move
from hme_ls.engine.changes.name_conflicts import called, existing_copy
from hme_ls.engine.changes.transaction import Transaction
from hme_ls.engine.entries import lookup
from hme_ls.engine.entries.lookup import Target
from hme_ls.errors import InvalidParams, Refusal
from hme_ls.model import (
    MAX_ENTRY_BYTES,
    Category,
    Entry,
    EntryType,
    Scope,
    Tier,
)
from hme_ls.text import credentials, frontmatter
from hme_ls.text.blocks import ITEM
from hme_ls.text.lines import one_line, paragraphs, with_line_feeds
from hme_ls.text.markdown import first_line
from hme_ls.text.names import composed

MAX_NAME_LENGTH = 200


class Content(NamedTuple):
    """What a request wants an entry to say. On replace, None keeps what the entry has."""

    text: str
    name: str | None = None
    category: Category | None = None
    evidence: str | None = None
    description: str | None = None
    related: Sequence[str] | None = None
    entry_type: EntryType | None = None
    allow_secret: bool = False
    """A person has said that what looks like a credential may be stored."""


class Written(NamedTuple):
    entry: Entry
    replaced: Entry | None = None
    is_changed: bool = True


def add(transaction: Transaction, tier: Tier, scope: Scope, content: Content) -> Written:
    """Never overwrites. The same entry again is returned as it is, so a retry is safe."""
    workspace = transaction.workspace
    _check(content, is_note=tier == "note")
    if tier != "note":
        category = (content.category or "facts") if tier == "archive" else None
        new = Entry(tier=tier, text=one_line(content.text), category=category)
        mount = workspace.facts(scope)
    else:
        name = _note_name(content)
        blank = Entry(tier="note", text="", name=name, created=workspace.now)
        new, mount = _revised(transaction, blank, content), workspace.notes(scope)
    existing = existing_copy(transaction, mount, new)
    if existing is None and tier == "note" and not new.evidence:
        message = 'A new note needs evidence: how this was verified, or "the user said so".'
        raise Refusal("evidence-required", message)
    if existing is None:
        entry = transaction.draft(mount).add(new)
        transaction.record("add", [], [entry])
        return Written(entry)
    if existing.tier != tier:
        return Written(move.restore(transaction, existing))
    return Written(existing, is_changed=False)


def replace(transaction: Transaction, old: Entry, content: Content, tier: Tier) -> Written:
    """Replace a whole entry. An archived note that is written as a note comes back to life."""
    _check(content, is_note=old.name is not None, old_text=old.text)
    draft, current = transaction.draft_of(old), transaction.current(old)
    if old.name is None:
        category = (content.category or old.category) if old.category else None
        text = paragraphs(content.text) if "\n" in old.text else one_line(content.text)
        new = changed(current, text=text, category=category)
    else:
        current = draft.restore(current) if tier == "note" and not old.live else current
        new = _revised(transaction, current, content)
    is_same = changed(new, updated=0, session=None, events=()) == changed(
        old, updated=0, session=None, events=()
    )
    if is_same:
        return Written(old, old, is_changed=False)
    entry = draft.replace(current, new)
    transaction.record("replace", [old], [entry])
    return Written(entry, old)


def save_note(transaction: Transaction, scope: Scope, content: Content) -> Written:
    """Add a note, or replace the one in `scope` that has this name under any spelling."""
    workspace, name = transaction.workspace, _note_name(content)
    home = workspace.notes(scope)
    target = Target(name=name, scope=home.place.scope, entry_type=content.entry_type)

    own = (mount.contents for mount in workspace if mount.place.policy == "own")
    named = {note.id for contents in own for note in called(contents, name) if target.admits(note)}
    notes = lookup.resolve(workspace, name, home, lambda note: note.id in named)
    if not notes and os.path.dirname(name):
        notes = list(filter(target.admits, lookup.at_path(workspace, name)))
    if len({note.path for note in notes}) > 1 and notes[0].entry_type == notes[1].entry_type:
        raise lookup.ambiguity(target, notes)
    if notes:
        return replace(transaction, notes[0], content, "note")
    return add(transaction, "note", scope, content)


def with_replacement(text: str, find: str, replacement: str) -> str:
    """`text` with its one occurrence of `find` replaced. None or several are refused."""
    find = with_line_feeds(find)
    # Spacing and line breaks are what a quotation most often gets wrong.
    loose = r"\s+".join(map(re.escape, find.split()))
    for pattern in filter(None, (re.escape(find), loose)):
        spans = [match.span(1) for match in re.finditer(f"(?=({pattern}))", text)]
        if len(spans) > 1:
            message = f"The entry has those words {len(spans)} times. Quote more around them."
            raise Refusal("ambiguous", message)
        for start, end in spans:
            return text[:start] + with_line_feeds(replacement) + text[end:]
    message = f'The entry does not have those words. It says: "{credentials.preview(text, 600)}"'
    raise Refusal("no-match", message)


def with_addition(entry: Entry, addition: str) -> str:
    """The entry's text continued: a fact on its line, a list by an item, a note by a paragraph."""
    addition, last_line = paragraphs(addition), entry.text.rpartition("\n")[2].lstrip()
    is_next_item = ITEM.match(last_line) and ITEM.match(addition)
    is_next_row = last_line.startswith("|") and addition.startswith("|")
    is_tight = entry.name is None or is_next_item or is_next_row
    return entry.text + ("\n" if is_tight else "\n\n") + addition


def remove(transaction: Transaction, entry: Entry) -> Written:
    kept = transaction.draft_of(entry).remove(transaction.current(entry))
    transaction.record("remove", [kept], [])
    return Written(entry, entry)


def demote(
    transaction: Transaction, written: Written, old_texts: Sequence[str]
) -> tuple[Written, list[Entry]]:
    """Move core facts to the archive, to make room for what the same transaction has written."""
    # A fact that is there already needs no room, as in a retry.
    if not old_texts or not written.is_changed:
        return written, []
    workspace, scope = transaction.workspace, written.entry.scope
    targets = (Target(old_text=text, scope=scope) for text in old_texts)
    facts = list(dict.fromkeys(lookup.find(workspace, target, ["core"]) for target in targets))
    if any(fact.id == (written.replaced or written.entry).id for fact in facts):
        raise InvalidParams(
            "The fact that is being written cannot be demoted to make room for itself."
        )
    demoted = [move.archive(transaction, fact) for fact in facts]
    entry = transaction.current(written.entry)
    return written._replace(entry=entry), list(map(transaction.current, demoted))


def _note_name(content: Content) -> str:
    name = lookup.unwrapped(composed(one_line(content.name or ""))).removesuffix(".md")
    if not name or len(name) > MAX_NAME_LENGTH:
        raise InvalidParams(f"A note needs a name of 1 to {MAX_NAME_LENGTH} characters.")
    return name


def _revised(transaction: Transaction, note: Entry, content: Content) -> Entry:
    """`note` with what `content` says. The dialect merges any frontmatter that the text brings."""
    workspace, name = transaction.workspace, note.name or ""
    head, body = frontmatter.split(content.text)
    description = one_line(content.description or head.text("description"))
    if not description:
        has_own_hook = note.id and workspace.mount_of(note).contents.has_own_hook(note)
        # A description that only repeated the first line goes on doing so.
        defaults = first_line(note.text), first_line(note.text, name)
        follows_text = note.description in defaults and not has_own_hook
        description = first_line(body, name) if follows_text else note.description
    author = workspace.author
    related = note.related if content.related is None else map(one_line, content.related)
    return changed(
        note,
        text=paragraphs(content.text),
        evidence=one_line(content.evidence or head.text("evidence")) or note.evidence,
        description=description,
        related=tuple(filter(None, related)),
        entry_type=content.entry_type or note.entry_type,
        session=author.session or note.session,
        events=author.events if author.session else note.events,
        updated=workspace.now,
    )


def _check(content: Content, *, is_note: bool, old_text: str = "") -> None:
    """Refuse what no entry may hold. A credential that `old_text` already has is let through."""
    fields = {"content": content.text}
    if is_note:
        fields |= {
            "name": content.name or "",
            "evidence": content.evidence or "",
            "description": content.description or "",
            "list of related notes": "\n".join(content.related or ()),
        }
    for field, text in fields.items():
        if len(text) > MAX_ENTRY_BYTES or len(text.encode()) > MAX_ENTRY_BYTES:
            message = f"The {field} is over {MAX_ENTRY_BYTES >> 20} MiB. Store a summary instead."
            raise Refusal("too-large", message)
        if "\0" in text:
            raise InvalidParams(f"The {field} holds a NUL character, which no text file can.")
        if not content.allow_secret and (kind := _new_credential(text, old_text)):
            message = f"The {field} holds {kind}. Say where it is kept, and leave its value out."
            raise Refusal("secret", message)
    if not content.text.strip():
        raise InvalidParams("The content is missing or blank.")


def _new_credential(text: str, old_text: str) -> str | None:
    """The kind of the first credential that `text` has and `old_text` has not."""
    for spelling in dict.fromkeys([text, one_line(text)]):
        for secret in credentials.find(spelling):
            if spelling[secret.start : secret.end] not in old_text:
                return secret.kind
    return None
