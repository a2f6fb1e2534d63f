"""Reading a folder of notes: parsing its files, and matching its index with its notes."""

import os
from collections.abc import Iterable
from operator import attrgetter, itemgetter

import msgspec
from msgspec.structs import replace

from hme_ls.dialects import facts
from hme_ls.dialects.budget import Line, Shortlist, hottest, personal_first
from hme_ls.dialects.contents import Folder, Pointer, Words, stem
from hme_ls.dialects.fact_files import FactFiles
from hme_ls.dialects.notes import note_file, pointers, view
from hme_ls.dialects.notes.index import Index, Listing, SavedIndex
from hme_ls.dialects.saved_parse import SavedParse
from hme_ls.model import Entry, Gauge, Place
from hme_ls.settings import Settings
from hme_ls.text.document import Document, Splice
from hme_ls.text.lines import count_lines, utf16_length
from hme_ls.text.markdown import Link, escape_target, first_line, normal_target
from hme_ls.text.names import composed
from hme_ls.text.outline import Outline

INDEX_NAME = "MEMORY.md"
_MOST_PARSED_SINGLY = 8
"""Up to this many blocks are quicker to parse one by one than with the whole index."""


class ReadNotes(FactFiles):
    index: str
    style = facts.INDEX_STYLE

    def __init__(self, place: Place, tag: str) -> None:
        self.index = place.index or os.path.join(place.root, INDEX_NAME)
        self._index_folder = os.path.dirname(self.index)
        self._index = Index(Outline(Document(self.index)))
        super().__init__(place, tag)

    def _begin(self, now: float) -> None:
        super()._begin(now)
        self._changed_keys: set[str] = set()
        """Pointers with these keys may lead elsewhere than they did. `_connect` follows them."""
        self._changed_owners: set[str] = set()
        self._index_changes: list[Splice] = []

    @property
    def fixed_files(self) -> tuple[str, ...]:
        return (self.index,)

    @property
    def folders(self) -> tuple[Folder, ...]:
        return (Folder(self.place.root, recursive=True),)

    @property
    def _live_file(self) -> str:
        return self.index

    @property
    def _address(self) -> str:
        """The index's path in the project, which all clones share. Outside it, the store's tag."""
        fence = self.place.fence
        if fence and self.index.startswith(os.path.join(fence, "")):
            return os.path.relpath(self.index, fence).replace(os.sep, "/")
        return f"{self.tag}:{os.path.basename(self.index)}"

    def has_frontmatter(self, path: str) -> bool:
        return path != self.index

    # Parsing.

    def _outline(self, path: str) -> Outline:
        return self._index.outline

    def _absorb(self, path: str, old: Document) -> None:
        if path != self.index:
            self._derive(path)
            return
        before = self._index
        self._index, splice = before.following(self.document(path))
        self._changed_owners.update(before.owners[splice.removed])
        self._index_changes.append(splice)

    def _rename(self, id: str, old_keys: set[str], new_keys: set[str]) -> None:
        super()._rename(id, old_keys, new_keys)
        self._changed_keys |= old_keys | new_keys

    def _connect(self) -> None:
        """Follow the pointers that are new or whose notes changed, and update both ends."""
        before, splices = self._index, self._index_changes
        reread = range(0)
        if splices:
            reread = range(len(before.keys))[
                splices[0].inserted if len(splices) == 1 else slice(None)
            ]
        renamed = list(before.lines_with_keys(self._changed_keys)) if self._changed_keys else []
        numbers = {*reread, *renamed}
        if numbers:
            self._index = before.resolved(numbers, self._owner)
        was, now = before.owners, self._index.owners
        ids = self._changed_owners.union(
            map(was.__getitem__, numbers), map(now.__getitem__, numbers)
        )
        self._changed_keys, self._changed_owners, self._index_changes = set(), set(), []
        # A pointer is a fact while it is dead.
        turned = [n for n in renamed if bool(was[n]) != bool(now[n]) and n not in reread]
        if len(splices) > 1 or len(turned) > _MOST_PARSED_SINGLY:
            self._derive(self.index)
        else:
            for splice in (*splices, *map(self._block_around, turned)):
                self._derive(self.index, splice)
        if ids := ids & self.entries.keys():
            for id, listing in self._index.listings(ids).items():
                note = self.entries[id]
                if listing != _listing(note):
                    note = replace(note, **listing._asdict())
                    self.entries[id], self.by_file[note.path] = note, [note]
                    self.touched.add(id)

    def _block_around(self, number: int) -> Splice:
        outline = self._index.outline
        lines = outline.lines(outline.at(number) or 0)
        return Splice(lines.start, lines.stop, lines.stop)

    def _parse(self, document: Document, part: range | None) -> list[Entry]:
        if document.path == self.index:
            index = self._index
            blocks = (n for n in index.outline.entries(part) if not index.is_pointer(n))
            return [fact for fact in map(self._fact, blocks) if fact.text]
        key = self.relative(document.path)
        earlier = self.by_file.get(document.path)
        listing = _listing(earlier[0])._asdict() if earlier else {}
        return [self._entry(key, **note_file.entry_fields(document), **listing)]

    def _fact(self, position: int) -> Entry:
        outline = self._index.outline
        source = outline.source(position)
        text = self._text_of(source)
        return self._entry(
            f"\n{text}" if "\n" in text else self._line_key(self.index, source),
            tier="note",
            text=text,
            path=self.index,
            line=outline.starts[position],
            source=source,
            context=outline.blocks[position].titles,
            stray_titles=outline.stray_titles(position),
        )

    def _text_of(self, source: str) -> str:
        """A fact that starts with a link to a note is escaped, or it would be a pointer."""
        return super()._text_of(source).replace("]\\(", "](")

    def _line_key(self, path: str, line: str) -> str:
        lead = self.style.lead.match(line)
        return "\n" + line[lead.end() if lead else 0 :].strip().replace("]\\(", "](")

    def saved_parse(self) -> bytes:
        return msgspec.msgpack.encode((self._saved(), self._index.saved()))

    def load_parse(self, data: msgspec.Raw) -> None:
        files, index = msgspec.msgpack.decode(data, type=tuple[SavedParse, SavedIndex])
        self._restore(files)
        self._index = Index.restored(self.document(self.index), index)

    # Links.

    def links(self, document: Document) -> list[Link]:
        return document.wiki_links + document.file_links

    def file_linked(self, path: str, link: Link) -> Entry | None:
        return self._note_at(os.path.dirname(path), link.target)

    def missing_file(self, link: Link) -> str | None:
        if link.target.startswith(("/", "~", "$")):
            return None
        path = _joined(self._index_folder, link.target)
        return path if self.owns(path) else None

    def pointer_on(self, line: str) -> Pointer | None:
        return pointers.parse_pointer(line)

    def link_target(self, note: Entry) -> str:
        return escape_target(self._from_index(note.path))

    def has_own_hook(self, note: Entry) -> bool:
        return pointers.has_own_hook(note)

    def _new_pointer(self, note: Entry) -> str:
        target = self._from_index(note.path)
        hook = note.description or first_line(note.text, note.name or "")
        return pointers.pointer_line(note.name or "", target, hook)

    def _from_index(self, path: str) -> str:
        return path[len(self._index_folder) + 1 :].replace(os.sep, "/")

    def _owner(self, link: Link) -> str:
        note = self._linked(link)
        return note.id if note else ""

    def _linked(self, link: Link) -> Entry | None:
        """The one note in this store that a link in the index leads to."""
        if not link.wiki:
            return self._note_at(self._index_folder, link.target)
        found = [((match, not note.live), note) for match, note in self.matches(link.target)]
        nearest = min(map(itemgetter(0), found), default=None)
        notes = [note for distance, note in found if distance == nearest]
        return notes[0] if len(notes) == 1 else None

    def _note_at(self, folder: str, target: str) -> Entry | None:
        for note in self.by_file.get(folder + os.sep + target, ()):
            return None if note.name is None else note
        path = os.path.normcase(composed(_joined(folder, target)))
        notes = self.namesakes(stem(path))
        return next((n for n in notes if os.path.normcase(composed(n.path)) == path), None)

    # What the model and search see.

    def gauges(self, settings: Settings) -> list[Gauge]:
        loaded, scope = pointers.loaded_text(self.document(self.index)), self.place.scope
        lines, units = count_lines(loaded), utf16_length(loaded)
        by_lines = Gauge("note", scope, self.index, lines, pointers.MAX_LINES, "lines")
        by_units = Gauge("note", scope, self.index, units, pointers.MAX_UNITS, "UTF-16 units")
        return [max(by_lines, by_units, key=lambda gauge: gauge.share)]

    def first_line_over(self, gauge: Gauge) -> int:
        index, units = self.document(self.index), -1
        for above, number in enumerate(pointers.loaded_lines(index)):
            units += utf16_length(index.lines[number].rstrip("\r\n")) + 1
            if above >= pointers.MAX_LINES or units > pointers.MAX_UNITS:
                return number
        return len(index.lines)

    def contenders(self, entries: Iterable[Entry]) -> list[Entry]:
        if not self._has_index:
            return _by_path(note for note in entries if note.live)
        owners = filter({note.id for note in entries}.__contains__, self._index.owners)
        return [self.entries[id] for id in dict.fromkeys(owners)]

    def most_listed(self, settings: Settings) -> int:
        return pointers.MAX_LINES

    def view(self, settings: Settings, shortlist: Shortlist) -> list[Line]:
        notes, rank = shortlist.notes, personal_first(shortlist.rank)
        if self._has_index:
            by_line = {fact.line: fact for fact in self.by_file.get(self.index, ())}
            ids = {note.id for note in notes}
            lines = list(view.index_lines(self._index, ids, self.entries, by_line, self._linked))
        else:
            lines = [Line(self._new_pointer(note), (note,)) for note in _by_path(notes)]
        return hottest(lines, rank, pointers.MAX_LINES, pointers.MAX_UNITS + 1)

    @property
    def _has_index(self) -> bool:
        return self.index in self.documents or self.index in self.faults

    def searchable(self, entry: Entry) -> Words:
        title, summary, body = super().searchable(entry)
        if entry.name is None:
            return Words(title, summary, body)
        summing_up, rest = note_file.other_words(entry)
        label, hook = pointers.own_words(entry)
        return Words(_lines(title, label), _lines(summary, summing_up, hook), _lines(body, rest))


def _lines(*texts: str) -> str:
    return "\n".join(filter(None, texts))


def _listing(note: Entry) -> Listing:
    return Listing(note.pointer, note.context, note.hooks, note.stray_titles)


def _by_path(notes: Iterable[Entry]) -> list[Entry]:
    return sorted(notes, key=attrgetter("path"))


def _joined(folder: str, target: str) -> str:
    return os.path.normpath(os.path.join(folder, normal_target(target)))
