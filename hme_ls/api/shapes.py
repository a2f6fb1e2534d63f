"""The parameters and results that several methods share."""

from typing import Annotated, Any, Self

import msgspec

from hme_ls.dialects.table import DIALECTS
from hme_ls.engine.entries.lookup import Target
from hme_ls.model import Category, EntryType, Gauge, Scope, Tier
from hme_ls.model import Entry as StoredEntry
from hme_ls.text.times import to_iso

_DIALECT_NAMES = ", ".join(f"`{name}`" for name in DIALECTS)


def doc(description: str, **constraints: Any) -> msgspec.Meta:
    return msgspec.Meta(description=description, **constraints)


class Shape(msgspec.Struct, kw_only=True, rename="camel"):
    pass


class Params(Shape, kw_only=True):
    workspace: Annotated[str | None, doc("An absolute path. Default: `rootUri`.")] = None
    namespace: Annotated[
        str | None, doc("Work in this layered namespace. `default` means global scope.")
    ] = None
    session: Annotated[
        Annotated[str, msgspec.Meta(max_length=200)] | None,
        doc("The conversation that asks, kept as provenance."),
    ] = None
    events: Annotated[
        tuple[int, ...], doc("The numbers of its events that led here.", max_length=1000)
    ] = ()
    call_id: Annotated[
        Annotated[str, msgspec.Meta(max_length=200)] | None,
        doc("Names this request in history, so that a repeat of it can be told."),
    ] = None


class EntryParams(Params, kw_only=True):
    entry: Annotated[
        str | None, doc("An id, a name, a path or a part of the text, whichever fits.")
    ] = None
    id: Annotated[str | None, doc("Name the entry by `entry`, `id`, `name` or `oldText`.")] = None
    name: Annotated[str | None, doc("A note's name, resolved as a link is.")] = None
    old_text: Annotated[str | None, doc("The entry's text, or a part that no other has.")] = None
    scope: Annotated[Scope | None, doc("Look only in this scope.")] = None
    entry_type: Annotated[EntryType | None, doc("Tells a layered fact from a procedure.")] = None

    @property
    def target(self) -> Target:
        return Target(self.id, self.name, self.old_text, self.scope, self.entry_type, self.entry)


class Entry(Shape, kw_only=True, omit_defaults=True):
    id: Annotated[str, doc("Does not depend on position, and names the entry in history too.")]
    tier: Tier
    scope: Scope
    dialect: Annotated[str, doc(f"One of {_DIALECT_NAMES}.")]
    name: Annotated[str | None, doc("Null for a fact.")]
    category: Annotated[Category | None, doc("Null outside the archive.")]
    text: str
    path: str
    line: Annotated[int, doc("Counted from 0.")]
    context: Annotated[
        tuple[str, ...], doc("The headings above a fact or a note's pointer, outermost first.")
    ] = ()
    description: str = ""
    entry_type: EntryType | None = None
    evidence: str = ""
    related: tuple[str, ...] = ()
    session: Annotated[str | None, doc("The conversation that wrote it.")] = None
    events: tuple[int, ...] = ()
    created: Annotated[str | None, doc("ISO 8601, as are all times.")] = None
    updated: str | None = None

    @classmethod
    def of(
        cls, entry: StoredEntry, text: str | None = None, line: int | None = None, **more: Any
    ) -> Self:
        """`text` and `line` are those of an excerpt, and `more` holds a subclass's fields."""
        return cls(
            id=entry.id,
            tier=entry.tier,
            scope=entry.scope,
            dialect=entry.dialect,
            name=entry.name,
            category=entry.category,
            text=entry.text if text is None else text,
            path=entry.path,
            line=entry.line if line is None else line,
            context=entry.context,
            description=entry.description,
            entry_type=entry.entry_type,
            evidence=entry.evidence,
            related=entry.related,
            session=entry.session,
            events=entry.events,
            created=to_iso(entry.created) if entry.created else None,
            updated=to_iso(entry.updated) if entry.updated else None,
            **more,
        )


class EntryResult(Shape, kw_only=True):
    entry: Entry
    gauges: Annotated[list[Gauge], doc("The caps of the entry's store, after the change.")]


class Fault(Shape, kw_only=True):
    path: str
    cause: str


def faults(causes: dict[str, str]) -> list[Fault]:
    return [Fault(path=path, cause=cause) for path, cause in causes.items()]
