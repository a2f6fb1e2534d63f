"""The values that every layer shares. Times are seconds since the epoch; lines count from 0."""

from typing import Literal, get_args

import msgspec

Tier = Literal["core", "note", "archive"]
Scope = Literal["project", "global"]
Dialect = str
"""A key of `dialects.table.DIALECTS`."""
Category = Literal["facts", "preferences", "methods", "lessons"]
Policy = Literal["own", "beside", "offered"]
EntryType = Literal["fact", "sop"]
Action = Literal["add", "replace", "remove", "archive", "restore", "promote", "rename", "rollback"]

CATEGORIES: tuple[Category, ...] = get_args(Category)
MAX_FILE_BYTES = 32 << 20
MAX_ENTRY_BYTES = 1 << 20
MAX_QUERY_CHARS = 8192
DESCRIPTION_LENGTH = 150
"""Of a description that we make up, and of a hook in an index."""
DAY = 86_400.0


class Entry(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """One thing remembered: a note if it has a name, else a fact.

    History stores entries as they are, so a field may be added but never renamed.
    """

    tier: Tier
    text: str
    id: str = ""
    scope: Scope = "project"
    dialect: Dialect = "hme"
    name: str | None = None
    category: Category | None = None
    path: str = ""
    line: int = 0
    description: str = ""
    entry_type: EntryType | None = None
    evidence: str = ""
    related: tuple[str, ...] = ()
    session: str | None = None
    events: tuple[int, ...] = ()
    created: float = 0.0
    updated: float = 0.0
    context: tuple[str, ...] = ()
    """The headings above a fact or above a note's pointer, outermost first."""
    knows_context: bool = True
    """False for a version that 0.1 kept: it took no notice of headings."""
    stray_titles: tuple[str, ...] = ()
    """Headings beside it that stand over no entry. Search finds this one for their words."""
    aliases: tuple[str, ...] = ()
    """A note's other names: its title, and the `aliases` in its frontmatter."""
    kind: str = ""
    """The `type` in a note's frontmatter, such as `user` or `feedback`."""
    home: str = ""
    """The index that an archived fact came from. Empty for one from the core."""
    successor: str = ""
    """What took an archived entry's place, if it was promoted, superseded or a duplicate."""
    bom: str = ""
    """The byte order mark of a note's own file."""
    mode: int = 0
    """The permissions of a note's own file. Only versions from history have them."""
    source: str = ""
    """The entry exactly as its file holds it, starting at `line`."""
    pointer: str = ""
    """A note's own line in its index, in the `notes` dialect."""
    hooks: str = ""
    """What else its index says about a note: lines nested under `pointer`, and other pointers."""
    meta: str = ""
    """A note's JSON in the meta file, in the `layered` dialect."""
    unlisted: str = ""
    """How a removed note was taken out of its index, as JSON."""

    @property
    def live(self) -> bool:
        return self.tier != "archive"

    @property
    def identity(self) -> tuple[str, str | None]:
        """The id alone is not enough: a new note can take the file of a removed one."""
        return self.id, self.name


def in_context(entry: Entry) -> str:
    """A fact with the headings that it owes its meaning to: `Never do > force-push to main`."""
    return " > ".join((*entry.context, entry.text))


class Place(msgspec.Struct, frozen=True):
    """Where a store is, whether or not it exists yet."""

    dialect: Dialect
    scope: Scope
    root: str
    fence: str | None = None
    """The untrusted folder that holds the store. No link may lead out of it."""
    core: str = ""
    archive: str = ""
    namespace: str = ""
    policy: Policy = "own"
    """`beside` is another tool's store in the repository. An `offered` store is never opened."""
    key: str = ""
    """Names the store in our state, and starts the ids of its entries. It survives a move."""
    index: str = ""
    """The index of a folder of notes, if it is not `MEMORY.md` in that folder."""


class Author(msgspec.Struct, frozen=True, omit_defaults=True):
    """Who makes a change: a client, and for an agent its conversation and event numbers."""

    name: str
    session: str | None = None
    events: tuple[int, ...] = ()
    call: str | None = None
    """The request that makes the change, if its client has named it."""


class Change(msgspec.Struct, frozen=True):
    """One step of history: the entries as they were before it, and as it left them."""

    id: str
    at: float
    action: Action
    author: Author
    before: tuple[Entry, ...]
    after: tuple[Entry, ...]
    sequence: int = 0
    """Orders changes, which the clock cannot be trusted to do."""
    elsewhere: tuple[str, ...] = ()
    """The keys of other stores that the change concerns, and that are not in view."""


class Use(msgspec.Struct, frozen=True, gc=False):
    """How often an entry was read, and when last. A `last` of 0 means that nobody knows."""

    count: float = 0
    last: float = 0.0
    score: float = 0
    """The reads, each halved for every 14 days before `last`, where a dialect keeps that sum."""


class Gauge(msgspec.Struct, frozen=True):
    """How much of its cap a file uses."""

    tier: Tier
    scope: Scope
    path: str
    used: int
    limit: int
    unit: Literal["characters", "UTF-16 units", "lines"]

    @property
    def share(self) -> float:
        return self.used / self.limit


class Candidate(msgspec.Struct, frozen=True):
    """A lesson that waits, outside the tiers, for someone to accept or discard it."""

    name: str
    text: str
    session: str | None = None
    events: tuple[int, ...] = ()
    captured: float = 0.0
    path: str = ""
