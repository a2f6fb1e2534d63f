"""The `notes` dialect: a file for each note, and an index that is only ever edited by the line."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress, count
from typing import Any

from msgspec.structs import replace

from hme_ls.dialects.budget import Line, Rank, hottest
from hme_ls.dialects.contents import Contents, Folder, Pointer, Words, remembered, stem, unreadable
from hme_ls.dialects.hme import CATEGORIES
from hme_ls.dialects.notes import pointers, unlisting
from hme_ls.model import Category, Entry, Gauge, Place
from hme_ls.settings import Settings
from hme_ls.text import frontmatter
from hme_ls.text.document import Document
from hme_ls.text.lines import count_lines, one_line, paragraphs, utf16_length
from hme_ls.text.markdown import CONFLICT_MARKER, Link, file_links
from hme_ls.text.names import composed, slug
from hme_ls.text.times import from_iso, to_iso

INDEX_NAME = "MEMORY.md"
_ARCHIVE_KEYS = ("archived", "archiveCategory", "unlisted", "promotedTo", "duplicateOf")


class Notes(Contents):
    index: str

    def __init__(self, place: Place, tag: str) -> None:
        super().__init__(place, tag)
        self.index = place.index or os.path.join(place.root, INDEX_NAME)
        self._targets: list[str] = []
        """For each line of the index, the note that it points to, or nothing."""
        self._pointers: dict[str, str] = {}
        """For each note, its first pointer."""
        self._unloaded: set[int] = set()

    @property
    def fixed_files(self) -> tuple[str, ...]:
        return (self.index,)

    @property
    def folders(self) -> tuple[Folder, ...]:
        return (Folder(self.place.root, recursive=True),)

    def has_frontmatter(self, path: str) -> bool:
        return path != self.index

    def links(self, document: Document) -> list[Link]:
        return document.wiki_links + document.file_links

    def file_linked(self, path: str, link: Link) -> Entry | None:
        folder = self.relative(path).rpartition("/")[0]
        return self.note_at(f"{folder}/{link.target}" if folder else link.target)

    def missing_file(self, link: Link) -> str | None:
        key = pointers.target_key(link.target)
        is_elsewhere = key.startswith((".", "/", "~", "$")) or "/." in key
        return None if is_elsewhere else os.path.join(self.place.root, *key.split("/"))

    def pointer_on(self, line: str) -> Pointer | None:
        return pointers.parse_pointer(line)

    def link_target(self, note: Entry) -> str:
        return pointers.link_target(self.relative(note.path))

    def has_own_hook(self, note: Entry) -> bool:
        return pointers.has_own_hook(note)

    def searchable(self, entry: Entry) -> Words:
        words = super().searchable(entry)
        pointer = pointers.parse_pointer(entry.pointer)
        if pointer and pointer.hook != entry.description:
            return words._replace(summary=f"{words.summary}\n{pointer.hook}")
        return words

    def retitle(self, note: Entry, name: str, path: str) -> None:
        document = self.document(note.path)
        if "name" in frontmatter.fields(document) or stem(path) != name:
            self.put(note.path, frontmatter.edited(document, {"name": name}))

    def set_related(self, note: Entry, names: Sequence[str]) -> None:
        document, values = self.document(note.path), {"related": tuple(names)}
        places = (values, {}) if "related" in frontmatter.fields(document) else ({}, values)
        self.put(note.path, frontmatter.edited(document, *places))

    def list_note(self, note: Entry) -> None:
        self.put(self.index, self.document(self.index).appended([self.new_pointer(note)]))

    def note_at(self, target: str) -> Entry | None:
        """The note that a link in the index leads to."""
        for note in self.by_file.get(self.place.root + os.sep + target, ()):
            return None if note.name is None else note
        key = pointers.target_key(target)
        for note in self.namesakes(stem(key)):
            found = composed(self.relative(note.path))
            if found == key or os.path.normcase(found) == os.path.normcase(key):
                return note
        return None

    def listings(self) -> dict[str, list[Link]]:
        """For each note's id, the links to it in the index."""
        index = self.document(self.index)
        listings: dict[str, list[Link]] = {}
        for link in index.file_links:
            if note := self.note_at(link.target):
                listings.setdefault(note.id, []).append(link)
        return listings

    def gauges(self, settings: Settings) -> list[Gauge]:
        loaded = pointers.loaded_text(self.document(self.index), self._unloaded)
        scope = self.place.scope
        lines, units = count_lines(loaded), utf16_length(loaded)
        by_lines = Gauge("note", scope, self.index, lines, pointers.MAX_LINES, "lines")
        by_units = Gauge("note", scope, self.index, units, pointers.MAX_UNITS, "characters")
        return [max(by_lines, by_units, key=lambda gauge: gauge.share)]

    def first_line_over(self, gauge: Gauge) -> int:
        index, units = self.document(self.index), -1
        for above, number in enumerate(pointers.loaded_lines(index, self._unloaded)):
            units += utf16_length(index.lines[number].rstrip("\r\n")) + 1
            if above >= pointers.MAX_LINES or units > pointers.MAX_UNITS:
                return number
        return len(index.lines)

    def view(self, settings: Settings, rank: Rank) -> list[Line]:
        return hottest(self._index_lines(), rank, pointers.MAX_LINES, pointers.MAX_UNITS + 1)

    @remembered
    def _index_lines(self) -> list[Line]:
        index = self.document(self.index)
        about = {fact.line: [fact] for fact in self.by_file.get(self.index, ())}
        for id, links in self.listings().items():
            for link in links:
                about.setdefault(index.position(link.span[0])[0], []).append(self.entries[id])
        return [
            Line(line.rstrip(), tuple(about.get(number, ())))
            for number in pointers.loaded_lines(index, self._unloaded)
            if not (line := index.lines[number]).isspace() and not CONFLICT_MARKER.match(line)
        ]

    def _absorb(self, path: str, old: Document) -> None:
        if path != self.index:
            self._derive(path)
            return
        index, targets, before = self.document(path), self._targets, self._pointers
        start, old_stop, stop = splice = index.follow(old)
        inserted = list(map(pointers.pointer_target, index.lines[splice.inserted]))
        self._targets = targets[:start] + inserted + targets[old_stop:]
        affected = {*targets[splice.removed], *inserted} - {""}
        self._pointers = before.copy()
        for target in affected:
            self._pointers.pop(target, None)
        for number in compress(count(), map(affected.__contains__, self._targets)):
            self._pointers.setdefault(self._targets[number], index.lines[number])
        for target in affected:
            if before.get(target) != self._pointers.get(target) and (note := self.note_at(target)):
                self._derive(note.path)
        # One line can open or close a comment, and so hide or show all the others.
        hidden, self._unloaded = self._unloaded, pointers.unloaded_lines(index)
        above = {n for n in hidden if n < start}
        below = {n + stop - old_stop for n in hidden if n >= old_stop}
        is_local = above | below == self._unloaded.difference(range(start, stop))
        self._derive(path, splice if is_local else None)

    def _parse(self, document: Document, part: range | None) -> list[Entry]:
        if document.path == self.index:
            return list(self._inline_facts(document, part))
        head = frontmatter.read(document.text)
        relative = self.relative(document.path)
        archived = head.text("archived").lower() == "true"
        category, entry_type = head.text("archiveCategory"), head.text("entry_type")
        note = self._entry(
            relative,
            tier="archive" if archived else "note",
            category=(category if category in CATEGORIES else "facts") if archived else None,
            name=composed(one_line(head.text("name")) or stem(document.path)),
            text=paragraphs(document.text[head.body_offset :]),
            path=document.path,
            description=one_line(head.text("description")),
            entry_type=entry_type if entry_type in ("fact", "sop") else None,
            evidence=head.text("evidence"),
            related=head.texts("related"),
            session=head.text("sourceSession") or None,
            events=tuple(int(n) for n in head.texts("sourceSeqs") if n.isdecimal() and len(n) < 16),
            created=from_iso(head.text("createdAt")),
            updated=from_iso(head.text("updatedAt")),
            source=document.text,
            pointer=self._pointers.get(composed(relative), "").rstrip("\r\n"),
        )
        return [note]

    def _inline_facts(self, index: Document, part: range | None) -> Iterator[Entry]:
        for number in range(len(index.lines)) if part is None else part:
            if not self._targets[number] and number not in self._unloaded:
                _, text = pointers.split_fact(line := index.lines[number])
                if text:
                    fields = {"text": text, "path": index.path, "line": number, "source": line}
                    yield self._entry(f"\n{text}", tier="note", **fields)

    def add(self, new: Entry) -> Entry:
        """A note that comes from another folder of notes keeps its file's name and text."""
        name, is_copy = new.name or "", new.dialect == "notes"
        path = self.free_path(stem(new.path) if is_copy else name)
        if is_copy:
            self.put(path, _revived(Document(path, new.source)))
            if self._written(path, 0).name != name:
                self.put(path, frontmatter.edited(self.document(path), {"name": name}))
        else:
            top = {"name": name, "description": new.description}
            kind = {"type": "user" if self.place.scope == "global" else "project"}
            self.put(path, f"{frontmatter.render(top, kind | _metadata(new))}\n{new.text}\n")
        return self._list(path, "")

    def _file_stem(self, name: str) -> str:
        return name if slug(name) == name.replace("_", "-") else slug(name)

    def replace(self, old: Entry, new: Entry) -> Entry:
        if old.name is None:
            bullet, _ = pointers.split_fact(old.source)
            return self._put_fact(old.line, old.line + 1, pointers.fact_line(bullet, new.text))
        top = {"description": new.description} if new.description != old.description else {}
        was = _metadata(old)
        changed = {key: value for key, value in _metadata(new).items() if value != was[key]}
        document = Document(old.path, frontmatter.edited(self.document(old.path), top, changed))
        start = document.position(frontmatter.read(document.text).body_offset)[0]
        filled = [n for n in range(start, len(document.lines)) if not document.lines[n].isspace()]
        body = (filled[0], filled[-1] + 1) if filled else (len(document.lines),) * 2
        self.put(old.path, document.spliced(*body, [new.text]))
        if top and old.pointer:
            self._swap_pointer(old.pointer, pointers.with_hook(old.pointer, new.description))
        return self.entries[old.id]

    def remove(self, entry: Entry) -> Entry:
        if entry.name is None:
            self.put(self.index, self.document(self.index).spliced(entry.line, entry.line + 1))
            return entry
        record = self._unlist(entry)
        self.put(entry.path, None)
        return replace(entry, unlisted=json.dumps(record))

    def archive(self, entry: Entry, category: Category, marks: Mapping[str, str]) -> Entry:
        values = {"archived": True, "archiveCategory": category, "unlisted": self._unlist(entry)}
        self.put(entry.path, frontmatter.edited(self.document(entry.path), {}, {**values, **marks}))
        if self.entries[entry.id].live:
            raise unreadable(entry.path, "its frontmatter does not have one key on each line")
        return self.entries[entry.id]

    def restore(self, entry: Entry) -> Entry:
        document = self.document(entry.path)
        self.put(entry.path, _revived(document))
        return self._relist(entry.path, frontmatter.read(document.text).get("unlisted"), "")

    def reinstate(self, version: Entry, current: Entry | None) -> Entry:
        if version.name is None:
            at = (
                current.line if current else min(version.line, len(self.document(self.index).lines))
            )
            return self._put_fact(at, at + bool(current), version.source.rstrip("\r\n"))
        if current is None and version.path in self.documents:
            return self.add(version)
        if current and version.live and not current.live:
            current = self.restore(current)
        elif current and not version.live:
            self._unlist(current)
        path = current.path if current else version.path
        self.put(path, version.source)
        note = self._written(path, 0)
        if note.pointer and version.pointer:
            self._swap_pointer(note.pointer, version.pointer)
        elif version.live and (version.pointer or version.unlisted):
            return self._relist(path, json.loads(version.unlisted or "null"), version.pointer)
        return self.entries[note.id]

    def new_pointer(self, note: Entry) -> str:
        hook = note.description or note.text.lstrip("# ").partition("\n")[0]
        return pointers.pointer_line(note.name or "", self.relative(note.path), hook)

    def _list(self, path: str, line: str) -> Entry:
        """Give the note at `path` a pointer, unless a dead one was waiting for it."""
        note = self._written(path, 0)
        if not note.pointer:
            index = self.document(self.index)
            self.put(self.index, index.appended([line or self.new_pointer(note)]))
        return self.entries[note.id]

    def _relist(self, path: str, record: object, line: str) -> Entry:
        """Undo `_unlist`. Where its record no longer fits, the note gets a pointer at the end."""
        id = self._written(path, 0).id
        if record and id not in self.listings():
            self.put(self.index, unlisting.undo(self.document(self.index), record))
        return self.entries[id] if record == [] or id in self.listings() else self._list(path, line)

    def _unlist(self, note: Entry) -> list[dict[str, Any]]:
        if self.index in self.faults:
            raise unreadable(self.index, self.faults[self.index])
        links = self.listings().get(note.id) or self._fenced_pointer(note)
        if not links:
            return []
        text, record = unlisting.unlist(self.document(self.index), links)
        self.put(self.index, text)
        return record

    def _fenced_pointer(self, note: Entry) -> list[Link]:
        """Below an open code fence a pointer is no link, but readers still load it."""
        index = self.document(self.index)
        for link in file_links(note.pointer)[:1]:
            if (number := self._line_of(note.pointer)) not in self._unloaded:
                start, end = (index.line_starts[number] + offset for offset in link.span)
                return [link._replace(span=(start, end))]
        return []

    def _line_of(self, pointer: str) -> int:
        lines = enumerate(self.document(self.index).lines)
        return next(number for number, line in lines if line.rstrip("\r\n") == pointer)

    def _swap_pointer(self, old: str, new: str) -> None:
        index, number = self.document(self.index), self._line_of(old)
        # A line with several links speaks for other notes too.
        if old != new and len(file_links(old)) <= 1:
            self.put(self.index, index.spliced(number, number + 1, [new]))

    def _put_fact(self, start: int, stop: int, line: str) -> Entry:
        self.put(self.index, self.document(self.index).spliced(start, stop, [line]))
        return self._written(self.index, start)


def _revived(note: Document) -> str:
    """A note's text without the marks of the archive."""
    head = frontmatter.read(note.text)
    if head.get("archived") is None:
        return note.text
    top = {"archived": None} if "archived" in head.fields else {}
    return frontmatter.edited(note, top, dict.fromkeys(_ARCHIVE_KEYS))


def _metadata(note: Entry) -> dict[str, object]:
    return {
        "entry_type": note.entry_type,
        "evidence": note.evidence or None,
        "related": note.related or None,
        "sourceSession": note.session,
        "sourceSeqs": note.events or None,
        "createdAt": to_iso(note.created) if note.created else None,
        "updatedAt": to_iso(note.updated) if note.updated else None,
    }
