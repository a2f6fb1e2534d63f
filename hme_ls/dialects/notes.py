"""The `notes` dialect: a file for each note, and an index that is only ever edited by the line."""

import os
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import Any

from hme_ls.dialects import frontmatter, pointers, unlisting
from hme_ls.dialects.budget import Line, Rank, hottest
from hme_ls.dialects.contents import Contents, Folder, stem, unreadable
from hme_ls.dialects.document import Document
from hme_ls.dialects.hme import CATEGORIES
from hme_ls.dialects.markdown import CONFLICT_MARKER, Link
from hme_ls.dialects.text import (
    composed,
    free_stem,
    from_iso,
    one_line,
    paragraphs,
    slug,
    to_iso,
    utf16_length,
)
from hme_ls.model import Category, Entry, Gauge, Place
from hme_ls.settings import Settings

INDEX_NAME = "MEMORY.md"
_ARCHIVE_KEYS = ("archived", "category", "unlisted", "promotedTo", "duplicateOf")


class Notes(Contents):
    index: str

    def __init__(self, place: Place, tag: str) -> None:
        super().__init__(place, tag)
        self.index = os.path.join(place.root, INDEX_NAME)
        self._targets: dict[str, str] = {}
        """For each line of the index, the note that it points to, or nothing."""
        self._pointers: dict[str, str] = {}
        """For each note, its first pointer."""

    @property
    def fixed_files(self) -> tuple[str, ...]:
        return (self.index,)

    @property
    def folders(self) -> tuple[Folder, ...]:
        return (Folder(self.place.root, recursive=True),)

    def relative(self, path: str) -> str:
        return path[len(self.place.root) + 1 :].replace(os.sep, "/")

    def note_at(self, target: str) -> Entry | None:
        """The note that a link in the index leads to."""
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
        sizes = self._loaded_sizes()
        scope, units = self.place.scope, max(sum(sizes.values()) - 1, 0)
        by_lines = Gauge("note", scope, self.index, len(sizes), pointers.MAX_LINES, "lines")
        by_units = Gauge("note", scope, self.index, units, pointers.MAX_UNITS, "characters")
        return [max(by_lines, by_units, key=lambda gauge: gauge.share)]

    def first_line_over(self, gauge: Gauge) -> int:
        sizes = self._loaded_sizes()
        totals = enumerate(zip(sizes, accumulate(sizes.values()), strict=True))
        over = (
            number
            for count, (number, units) in totals
            if count >= pointers.MAX_LINES or units - 1 > pointers.MAX_UNITS
        )
        return next(over, len(self.document(self.index).lines))

    def _loaded_sizes(self) -> dict[int, int]:
        index = self.document(self.index)
        loaded = pointers.loaded_lines(index)
        return {n: utf16_length(index.lines[n].rstrip("\r\n")) + 1 for n in loaded}

    def view(self, settings: Settings, rank: Rank) -> list[Line]:
        index = self.document(self.index)
        about = {fact.line: [fact] for fact in self.by_file.get(self.index, ())}
        for id, links in self.listings().items():
            for link in links:
                about.setdefault(index.position(link.span[0])[0], []).append(self.entries[id])
        lines = [
            Line(line.rstrip(), tuple(about.get(number, ())))
            for number in pointers.loaded_lines(index)
            if not (line := index.lines[number]).isspace() and not CONFLICT_MARKER.match(line)
        ]
        return hottest(lines, rank, pointers.MAX_LINES, pointers.MAX_UNITS + 1)

    def _absorb(self, path: str) -> Iterator[str]:
        if path == self.index:
            lines, known, before = self.document(path).lines, self._targets, self._pointers
            self._targets = {
                line: known[line] if line in known else _target(line) for line in reversed(lines)
            }
            self._pointers = dict(zip(self._targets.values(), self._targets, strict=True))
            for target in {self._targets.get(line) or known.get(line) for line in
                           known.keys() ^ self._targets.keys()}:  # fmt: skip
                changed = target and before.get(target) != self._pointers.get(target)
                if target and changed and (note := self.note_at(target)):
                    yield note.path
        yield path

    def _parse(self, document: Document) -> list[Entry]:
        if document.path == self.index:
            return self._number_twins(list(self._inline_facts(document)))
        head = frontmatter.read(document.text)
        relative = self.relative(document.path)
        archived = head.text("archived").lower() == "true"
        category, entry_type = head.text("category"), head.text("entry_type")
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

    def _inline_facts(self, index: Document) -> Iterator[Entry]:
        unloaded, targets = pointers.unloaded_lines(index), self._targets
        for number, line in enumerate(index.lines):
            if not targets[line] and number not in unloaded:
                _, text = pointers.split_fact(line)
                if text:
                    fields = {"text": text, "path": index.path, "line": number, "source": line}
                    yield self._entry(f"\n{text}", tier="note", **fields)

    def add(self, new: Entry) -> Entry:
        name = new.name or ""
        usable = name if slug(name) == name.replace("_", "-") else slug(name)
        if (natural := os.path.join(self.place.root, f"{usable}.md")) in self.faults:
            raise unreadable(natural, self.faults[natural])
        path = os.path.join(self.place.root, free_stem(usable, _TakenStems(self)) + ".md")
        top = {"name": name, "description": new.description}
        kind = {"type": "user" if self.place.scope == "global" else "project"}
        blank = Document(path, "---\n---\n")
        head = frontmatter.edited(blank, top, kind | _metadata(new))
        self.put(path, f"{head}\n{new.text}\n")
        return self._list(path, "")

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

    def remove(self, entry: Entry) -> None:
        if entry.name is None:
            self.put(self.index, self.document(self.index).spliced(entry.line, entry.line + 1))
        else:
            self._unlist(entry)
            self.put(entry.path, None)

    def archive(self, entry: Entry, category: Category, marks: Mapping[str, str]) -> Entry:
        values = {"archived": True, "category": category, "unlisted": self._unlist(entry) or None}
        self.put(entry.path, frontmatter.edited(self.document(entry.path), {}, {**values, **marks}))
        return self.entries[entry.id]

    def restore(self, entry: Entry) -> Entry:
        document = self.document(entry.path)
        head = frontmatter.read(document.text)
        if entry.id not in self.listings():
            self.put(self.index, unlisting.undo(self.document(self.index), head.get("unlisted")))
        top = {"archived": None} if "archived" in head.fields else {}
        self.put(entry.path, frontmatter.edited(document, top, dict.fromkeys(_ARCHIVE_KEYS)))
        return (
            self._list(entry.path, "")
            if entry.id not in self.listings()
            else self.entries[entry.id]
        )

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
        elif version.live and not current and note.id not in self.listings():
            return self._list(path, version.pointer)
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

    def _unlist(self, note: Entry) -> list[dict[str, Any]]:
        if self.index in self.faults:
            raise unreadable(self.index, self.faults[self.index])
        links = self.listings().get(note.id)
        if not links:
            return []
        text, record = unlisting.unlist(self.document(self.index), links)
        self.put(self.index, text)
        return record

    def _swap_pointer(self, old: str, new: str) -> None:
        index = self.document(self.index)
        number = next(n for n, line in enumerate(index.lines) if line.rstrip("\r\n") == old)
        # A line with several links speaks for other notes too.
        if old != new and len(Document("", old).file_links) <= 1:
            self.put(self.index, index.spliced(number, number + 1, [new]))

    def _put_fact(self, start: int, stop: int, line: str) -> Entry:
        self.put(self.index, self.document(self.index).spliced(start, stop, [line]))
        return self._written(self.index, start)


class _TakenStems:
    """File names in use, also on a file system that ignores case."""

    def __init__(self, notes: Notes) -> None:
        self._notes = notes

    def __contains__(self, name: object) -> bool:
        notes = self._notes
        paths = [notes.index, *notes.faults, *(note.path for note in notes.namesakes(str(name)))]
        return f"{name}.md" in {composed(notes.relative(path)).lower() for path in paths}


def _target(line: str) -> str:
    pointer = pointers.parse_pointer(line)
    return pointer.target if pointer else ""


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
