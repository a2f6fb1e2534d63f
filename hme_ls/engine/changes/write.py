"""Adding, replacing and removing entries."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace as changed

from hme_ls.dialects.notes.pointers import HOOK_LENGTH, has_own_hook
from hme_ls.engine.changes import move
from hme_ls.engine.changes.name_conflicts import twin
from hme_ls.engine.changes.transaction import Transaction
from hme_ls.engine.entries import lookup
from hme_ls.engine.entries.lookup import Target
from hme_ls.errors import InvalidParams, Refusal
from hme_ls.model import MAX_ENTRY_BYTES, Category, Entry, EntryType, Scope, Tier
from hme_ls.text import credentials
from hme_ls.text.lines import one_line, paragraphs, shorten
from hme_ls.text.markdown import HEADING, unlinked
from hme_ls.text.names import composed

MAX_NAME_LENGTH = 200
_FIRST_WORDS = re.compile(r"^.*\w.*$", re.MULTILINE)


class Content(NamedTuple):
    """What a request wants an entry to say. On replace, None keeps what the entry has."""

    text: str
    name: str | None = None
    category: Category | None = None
    evidence: str | None = None
    description: str | None = None
    related: Sequence[str] | None = None
    entry_type: EntryType | None = None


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
        name = composed(one_line(content.name or ""))
        if not name or len(name) > MAX_NAME_LENGTH:
            raise InvalidParams(f"A note needs a `name` of 1 to {MAX_NAME_LENGTH} characters.")
        blank = Entry(tier="note", text="", name=name, created=workspace.now)
        new, mount = _revised(transaction, blank, content), workspace.notes(scope)
    existing = twin(transaction, mount, new)
    if existing is None:
        entry = transaction.draft(mount).add(new)
        transaction.record("add", [], [entry])
        return Written(entry)
    if existing.tier != tier:
        return Written(move.restore(transaction, existing))
    return Written(existing, is_changed=False)


def replace(transaction: Transaction, old: Entry, content: Content, tier: Tier) -> Written:
    """Replace a whole entry. An archived note that is written as a note comes back to life."""
    _check(content, is_note=old.name is not None)
    draft, current = transaction.draft_of(old), transaction.current(old)
    if old.name is None:
        category = (content.category or old.category) if old.category else None
        new = changed(current, text=one_line(content.text), category=category)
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
    """Add a note, or replace the one in `scope` that has exactly this name."""
    workspace = transaction.workspace
    name = composed(one_line(content.name or ""))
    target = Target(scope=workspace.notes(scope).place.scope, entry_type=content.entry_type)

    def is_named(note: Entry) -> bool:
        own_stem = workspace.mount_of(note).contents.stem(note)
        return target.admits(note) and name in (note.name, own_stem)

    existing = lookup.resolve(workspace, name, workspace.notes(scope), is_named)
    if existing:
        return replace(transaction, existing[0], content, "note")
    return add(transaction, "note", scope, content)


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
        raise InvalidParams("`demote` names the very fact that is being written.")
    demoted = [move.archive(transaction, fact) for fact in facts]
    entry = transaction.current(written.entry)
    return written._replace(entry=entry), list(map(transaction.current, demoted))


def first_line(text: str) -> str:
    """A note's default description."""
    found = _FIRST_WORDS.search(text)
    line = found[0] if found else text
    heading = HEADING.match(line)
    return shorten(unlinked(heading[2] or line if heading else line), HOOK_LENGTH)


def _revised(transaction: Transaction, note: Entry, content: Content) -> Entry:
    workspace, text = transaction.workspace, paragraphs(content.text)
    evidence = one_line(content.evidence or "") or note.evidence
    if not evidence:
        message = 'A note needs `evidence`: how this was verified, or "the user said so".'
        raise Refusal("evidence-required", message)
    # A description that only repeated the first line goes on doing so.
    follows_text = note.description == first_line(note.text) and not has_own_hook(note)
    description = one_line(content.description or "")
    author = workspace.author
    related = note.related if content.related is None else map(one_line, content.related)
    return changed(
        note,
        text=text,
        evidence=evidence,
        description=description or (first_line(text) if follows_text else note.description),
        related=tuple(filter(None, related)),
        entry_type=content.entry_type or note.entry_type,
        session=author.session or note.session,
        events=author.events if author.session else note.events,
        updated=workspace.now,
    )


def _check(content: Content, *, is_note: bool) -> None:
    fields = {"content": content.text}
    if is_note:
        fields |= {
            "name": content.name or "",
            "evidence": content.evidence or "",
            "description": content.description or "",
            "related": "\n".join(content.related or ()),
        }
    for field, text in fields.items():
        if len(text) > MAX_ENTRY_BYTES or len(text.encode()) > MAX_ENTRY_BYTES:
            message = f"`{field}` is over {MAX_ENTRY_BYTES >> 20} MiB. Store a summary instead."
            raise Refusal("too-large", message)
        if "\0" in text:
            raise InvalidParams(f"`{field}` holds a NUL character, which no text file can.")
        for secret in credentials.find(text) or credentials.find(one_line(text)):
            message = (
                f"`{field}` holds {secret.kind}. Say where it is kept, and leave its value out."
            )
            raise Refusal("secret", message)
    if not content.text.strip():
        raise InvalidParams("`content` is missing or blank.")
