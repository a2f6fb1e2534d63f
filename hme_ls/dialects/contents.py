"""What a store holds at one moment, and the interface that each dialect implements.

Contents that others can see are never changed. To load a file or to run an operation, take a
`draft()` and change that; the storage layer commits its `edits` and publishes it.
"""

import os
from abc import abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from hme_ls.dialects.budget import Line, Shortlist
from hme_ls.dialects.note_names import NameMatch, name_key
from hme_ls.dialects.parsed_files import TAG_LENGTH, Edit, ParsedFiles, remembered, stem
from hme_ls.dialects.usage_formats import UsageFormat
from hme_ls.errors import Refusal
from hme_ls.model import MAX_FILE_BYTES, Category, Entry, Gauge, Tier
from hme_ls.settings import Settings
from hme_ls.text.document import Document
from hme_ls.text.markdown import Link
from hme_ls.text.names import composed, free_stem, slug

__all__ = [
    "TAG_LENGTH",
    "TOO_LARGE",
    "Contents",
    "Edit",
    "Folder",
    "NameMatch",
    "Pairs",
    "Pointer",
    "Words",
    "name_key",
    "remembered",
    "stem",
    "unreadable",
]

TOO_LARGE = f"it is too large (the limit is {MAX_FILE_BYTES >> 20} MiB)"

Pairs = Sequence[tuple[Entry, Entry, float]]
"""Entries that are alike: the older, the newer, and their similarity."""


class Folder(NamedTuple):
    path: str
    recursive: bool = False


class Pointer(NamedTuple):
    """A line of an index that starts with a link to a note. `head` is all before the hook."""

    link: Link
    head: str
    hook: str


class Words(NamedTuple):
    """All the words by which an entry can be found, the most telling first."""

    title: str
    summary: str
    body: str


def unreadable(path: str, cause: str) -> Refusal:
    message = f"Cannot read {path}: {cause}. It was left as it is; repair it and try again."
    return Refusal("too-large" if cause == TOO_LARGE else "unreadable", message, path=path)


class Contents(ParsedFiles):
    holds_facts = False
    """Whether the store has a core and an archive, whose caps refuse a write that exceeds them."""
    has_layers = False
    """Whether a fact and a procedure can share one name."""
    index: str | None = None
    """The file that lists the store's notes."""
    index_is_generated = False
    """Whether `reindex` writes that list. If not, people and agents keep it by hand."""
    usage_file: tuple[str, UsageFormat] | None = None
    """The dialect's own record of reads."""
    side_folders: tuple[str, ...] = ()
    """Folders in the store that hold copies and candidates, and no entries."""

    # Which files belong to the store.

    @property
    @abstractmethod
    def folders(self) -> tuple[Folder, ...]:
        """Folders whose Markdown files hold entries."""

    def owns(self, path: str) -> bool:
        if path in self.fixed_files:
            return True
        if not path.lower().endswith(".md"):
            return False
        for folder, recursive in self.folders:
            if path.startswith(folder + os.sep):
                inner = path[len(folder) :]
                return os.sep + "." not in inner and (recursive or inner.count(os.sep) == 1)
        return False

    def has_frontmatter(self, path: str) -> bool:
        """Whether the file is a note that keeps its name and description in frontmatter."""
        return False

    def is_data(self, path: str) -> bool:
        """Whether the file is for programs, and no prose."""
        return False

    def could_hold(self, path: str, tiers: Sequence[Tier], name: str | None) -> bool:
        """Whether an unreadable file might hold an entry of `tiers`, called `name` if given."""
        return "note" in tiers and name_key(stem(path)) in (name_key(name or ""), "facts")

    def check_readable(self) -> None:
        """Refuse if a file that the whole store depends on cannot be read."""
        for path in self.fixed_files:
            if path in self.faults:
                raise unreadable(path, self.faults[path])

    # Records that a dialect keeps in the store. For None, hme-ls keeps them in its own state.

    other_writer = ""
    """The program that also writes this dialect's history."""

    @property
    def candidates_folder(self) -> str | None:
        return None

    @property
    def accepted_folder(self) -> str | None:
        """Where candidates are kept once they have become notes."""
        return None

    @property
    def turns_file(self) -> str | None:
        return None

    @property
    def report_file(self) -> str | None:
        """Where `upkeep_report` is saved."""
        return None

    @property
    def history_folder(self) -> str | None:
        return None

    @property
    def version_folders(self) -> tuple[str, ...]:
        """Every folder with files that `old_version` reads, `history_folder` included."""
        return ()

    def old_version(self, document: Document) -> tuple[float, Entry] | None:
        """When a file in one of the `version_folders` was kept, and the entry that it holds."""
        return None

    def without_records(
        self, document: Document, notes: Collection[Entry], discarded: Collection[str]
    ) -> str | None:
        """A file of `history_folder` without what it records about purged notes. None deletes it.

        `discarded` are the paths of their old versions.
        """
        return document.text

    def upkeep_report(
        self,
        old: Document | None,
        now: float,
        shown_ids: Collection[str],
        archived: Pairs,
        similar: Pairs,
    ) -> str:
        """The new text of `report_file`, which held `old`."""
        return ""

    def usage_key(self, entry: Entry) -> str | None:
        """The entry's key in `usage_file`, if that file has a place for it."""
        return None

    # Reading.

    @abstractmethod
    def gauges(self, settings: Settings) -> list[Gauge]: ...

    @abstractmethod
    def first_line_over(self, gauge: Gauge) -> int:
        """The first line of an oversized file that does not fit its cap."""

    @abstractmethod
    def view(self, settings: Settings, shortlist: Shortlist) -> list[Line]:
        """What the model sees of this store."""

    def contenders(self, entries: Iterable[Entry]) -> list[Entry]:
        """The notes among `entries` that compete for a line of the view, in a fixed order."""
        return []

    def most_listed(self, settings: Settings) -> int:
        """How many notes the view can have room for."""
        return 0

    def searchable(self, entry: Entry) -> Words:
        title = [entry.name or "", *entry.aliases]
        if entry.path not in self.fixed_files:
            title.append(self.relative(entry.path)[: -len(".md")])
        more = entry.hooks, *entry.stray_titles, entry.evidence, *entry.related
        return Words(
            "\n".join(dict.fromkeys(filter(None, title))),
            "\n".join(filter(None, (entry.description, *entry.context))),
            "\n".join(filter(None, (entry.text, *more))),
        )

    def find_twin(self, fact: Entry) -> Entry | None:
        """The fact that says the same as `fact`, in the same tier and under the same headings."""
        return None

    def former_ids(self, entry: Entry) -> list[str]:
        """The ids that version 0.1, which read each line as a fact, gave the lines of a block."""
        return []

    def by_former_id(self, id: str) -> Entry | None:
        return next((e for e in self.entries.values() if id in self.former_ids(e)), None)

    # Links and pointers.

    def links(self, document: Document) -> list[Link]:
        """The links in one of the store's files."""
        return document.wiki_links

    def file_linked(self, path: str, link: Link) -> Entry | None:
        """The note that a link in the file at `path` leads to, for any link but a wiki link."""
        return None

    def missing_file(self, link: Link) -> str | None:
        """Where in the store the file for a link of the index would be. None: not in the store."""
        return None

    def pointer_on(self, line: str) -> Pointer | None:
        """The pointer that a line of a hand-kept index is, if it is one."""
        return None

    def is_dead_pointer(self, entry: Entry) -> bool:
        """Whether a fact is a pointer whose note is missing. It is a fact only for that long."""
        is_in_index = entry.name is None and entry.path == self.index
        return is_in_index and self.pointer_on(entry.source.partition("\n")[0]) is not None

    def link_target(self, note: Entry) -> str:
        """What a link in the index says to lead to `note`."""
        return note.name or ""

    def has_own_hook(self, note: Entry) -> bool:
        """Whether someone has worded the note's pointer otherwise than its description."""
        return False

    # Writing, on a draft. Each operation returns the entry as it now reads back.

    @abstractmethod
    def add(self, new: Entry) -> Entry: ...

    @abstractmethod
    def replace(self, old: Entry, new: Entry) -> Entry: ...

    @abstractmethod
    def remove(self, entry: Entry) -> Entry:
        """Returns the version for history to keep."""

    @abstractmethod
    def archive(self, entry: Entry, category: Category, marks: Mapping[str, str]) -> Entry:
        """`marks` say why, for a note: `promotedTo` or `duplicateOf`."""

    @abstractmethod
    def restore(self, entry: Entry) -> Entry: ...

    @abstractmethod
    def reinstate(self, version: Entry, current: Entry | None) -> Entry:
        """Bring back a version from history, in place of `current` if there is one."""

    def reinstate_records(self, versions: Iterable[Entry]) -> None:
        """Bring back, all at once, what the store records about these apart from their text."""

    def archive_fact(self, fact: Entry, category: Category, into: "Contents") -> Entry:
        """Move a fact to the archive of `into`, which notes the file and headings that it left."""
        self.remove(fact)
        new = replace(fact, tier="archive", category=category)
        return into.find_twin(new) or into.add(new)

    def restore_fact(self, fact: Entry, into: "Contents", earlier: Entry | None = None) -> Entry:
        """Move an archived fact back to its home, `into`. `earlier` is its last live version."""
        return self.restore(fact)

    def is_home_of(self, fact: Entry) -> bool:
        """Whether an archived fact came from this store's index."""
        return False

    def purge(self, entry: Entry) -> None:
        """Remove an entry and keep no copy."""
        self.remove(entry)

    def retitle(self, note: Entry, name: str, path: str) -> None:
        """Give a note another name. The caller then moves its file to `path`, if that differs."""
        raise NotImplementedError

    def set_related(self, note: Entry, names: Sequence[str]) -> None:
        raise NotImplementedError

    def list_note(self, note: Entry) -> None:
        """Add a pointer to a hand-kept index."""

    def reindex(self, settings: Settings, shortlist: Callable[[], Shortlist]) -> None:
        """Bring a generated index up to date."""

    def free_path(self, name: str, note: Entry | None = None) -> str:
        """The file for a new note of this name or, beside its present file, for `note` renamed."""
        folder = os.path.dirname(note.path) if note else self.folders[0].path
        usable = self._file_stem(name)

        def is_taken(candidate: str) -> bool:
            # Compared as a file system that ignores case would.
            paths = [*self.fixed_files, *self.faults, *(n.path for n in self.namesakes(candidate))]
            others = {composed(path).lower() for path in paths if not note or path != note.path}
            path = os.path.join(folder, f"{candidate}.md")
            return composed(path).lower() in others or not self.owns(path)

        if (natural := os.path.join(folder, f"{usable}.md")) in self.faults:
            raise unreadable(natural, self.faults[natural])
        return os.path.join(folder, f"{free_stem(usable, is_taken)}.md")

    def _file_stem(self, name: str) -> str:
        return slug(name)

    def put(self, path: str, text: str | None, bom: str | None = None) -> None:
        """Give a file new text, or delete it. It keeps its byte order mark unless given one."""
        if path in self.faults:
            raise unreadable(path, self.faults[path])
        old = self.documents.get(path)
        if text == (old.text if old else None):
            return
        if bom is None:
            bom = old.bom if old else ""
        new = None if text is None else Document(path, text, bom, self.now)
        before = self.edits[path].before if path in self.edits else old
        self.edits[path] = Edit(path, before, new)
        if self.owns(path):
            self.load(path, new)

    def _entry_at(self, path: str, line: int) -> Entry | None:
        entries = self.by_file.get(path, [])
        at = bisect_left(entries, line, key=lambda entry: entry.line)
        return entries[at] if at < len(entries) and entries[at].line == line else None

    def _written(self, path: str, line: int) -> Entry:
        """The entry that an operation has just put at `line`."""
        if entry := self._entry_at(path, line):
            return entry
        message = (
            f"The entry would not read back from {path}. Close its open comment or code block."
        )
        raise Refusal("unreadable", message, path=path)
