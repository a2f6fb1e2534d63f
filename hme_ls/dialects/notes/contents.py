"""The `notes` dialect: a file for each note, and an index that is edited but never regenerated."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from hme_ls.dialects.contents import name_key, stem, unreadable
from hme_ls.dialects.facts import Shape
from hme_ls.dialects.notes import note_file, pointers, unlisting
from hme_ls.dialects.notes.reading import INDEX_NAME, ReadNotes
from hme_ls.model import Category, Entry
from hme_ls.text import frontmatter
from hme_ls.text.blocks import ITEM
from hme_ls.text.document import Document
from hme_ls.text.lines import with_line_feeds
from hme_ls.text.markdown import Link, file_links
from hme_ls.text.names import slug

__all__ = ["INDEX_NAME", "Notes"]


class Notes(ReadNotes):
    def add(self, new: Entry) -> Entry:
        """A note that comes from another folder of notes keeps its file's name and text."""
        name, is_copy = new.name or "", new.dialect == self.place.dialect
        path = self.free_path(stem(new.path) if is_copy else name)
        if is_copy:
            self.put(path, note_file.revived(Document(path, new.source)), new.bom)
            if self._written(path, 0).name != name:
                self.put(path, frontmatter.edited(self.document(path), {"name": name}))
        else:
            kind = "user" if self.place.scope == "global" else "project"
            self.put(path, note_file.created(new, kind))
        return self._list(path)

    def _file_stem(self, name: str) -> str:
        return name if slug(name) == name.replace("_", "-") else slug(name)

    def replace(self, old: Entry, new: Entry) -> Entry:
        if old.name is None:
            return self._rewrite(old, new.text)
        self.put(old.path, note_file.replaced(self.document(old.path), old, new))
        if new.description != old.description and old.pointer:
            self._swap_pointer(old, pointers.with_hook(old.pointer, new.description))
        return self.entries[old.id]

    def remove(self, entry: Entry) -> Entry:
        if entry.name is None:
            self._take_out(entry)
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
        self.put(entry.path, note_file.revived(document))
        return self._relist(entry.path, frontmatter.read(document.text).get("unlisted"))

    def reinstate(self, version: Entry, current: Entry | None) -> Entry:
        if version.name is None:
            source = with_line_feeds(version.source).removesuffix("\n")
            return (
                self._rewrite(current, version.text, source) if current else self._put_back(version)
            )
        if current is None and version.path in self.documents:
            return self.add(version)
        if current and version.live and not current.live:
            current = self.restore(current)
        elif current and not version.live:
            self._unlist(current)
        path = current.path if current else version.path
        self.put(path, version.source, None if current else version.bom)
        note = self._written(path, 0)
        if note.pointer and version.pointer:
            self._swap_pointer(note, version.pointer)
        elif version.live and version.unlisted:
            return self._relist(path, json.loads(version.unlisted), version)
        elif version.live and version.pointer:
            return self._list(path, version)
        return self.entries[note.id]

    def retitle(self, note: Entry, name: str, path: str) -> None:
        document = self.document(note.path)
        if "name" in frontmatter.fields(document) or stem(path) != name:
            self.put(note.path, frontmatter.edited(document, {"name": name}))
        if record := frontmatter.read(document.text).get("unlisted"):
            renamed = unlisting.renamed(record, note, name, self._from_index(path))
            self.put(
                note.path, frontmatter.edited(self.document(note.path), {}, {"unlisted": renamed})
            )

    def set_related(self, note: Entry, names: Sequence[str]) -> None:
        document, values = self.document(note.path), {"related": tuple(names)}
        places = (values, {}) if "related" in frontmatter.fields(document) else ({}, values)
        self.put(note.path, frontmatter.edited(document, *places))

    # Facts in the index.

    def find_twin(self, fact: Entry) -> Entry | None:
        twins = self._with_key(f"\n{fact.text}")
        return next((twin for twin in twins if twin.context == fact.context), None)

    def _sources(self, text: str, shape: Shape) -> list[str]:
        sources = [shape.around(text), Shape("- ").around(text)]
        if "\n" in text or not (pointer := pointers.parse_pointer(sources[-1])):
            return sources
        if not self._linked(pointer.link):
            return sources
        return [source.replace("](", "]\\(").replace("[[", "\\[[", 1) for source in sources]

    # Pointers.

    def list_note(self, note: Entry) -> None:
        self.put(self.index, self.document(self.index).appended([self._new_pointer(note)]))

    def _list(self, path: str, earlier: Entry | None = None) -> Entry:
        """Give the note at `path` a pointer, unless a dead one was waiting for it.

        The pointer of an `earlier` version comes back as it was, under its headings.
        """
        note = self._written(path, 0)
        if note.pointer:
            return note
        if not self._has_index:
            # Without an index every note is shown, so a new index must list them all. Notes with
            # no descriptions, such as Serena's and Cline's, belong to a folder that keeps none.
            others = [n for n in self.contenders(self.entries.values()) if n.id != note.id]
            if not all(other.description for other in others):
                return note
            self.put(self.index, "".join(f"{self._new_pointer(other)}\n" for other in others))
        if earlier and earlier.pointer:
            self.put(self.index, unlisting.with_pointer_of(self._index.outline, earlier))
        else:
            self.list_note(note)
        return self.entries[note.id]

    def _relist(self, path: str, record: object, earlier: Entry | None = None) -> Entry:
        """Undo `_unlist`. Where its record no longer fits, the note gets a pointer at the end."""
        id = self._written(path, 0).id
        if record and not self._is_linked(self.entries[id]):
            self.put(self.index, unlisting.undo(self._index.outline, record))
        note = self.entries[id]
        return note if record == [] or self._is_linked(note) else self._list(path, earlier)

    def _unlist(self, note: Entry) -> list[dict[str, Any]]:
        if self.index in self.faults:
            raise unreadable(self.index, self.faults[self.index])
        text, record = unlisting.unlist(self._index, note.id, self._file_links_to(note))
        if record:
            self.put(self.index, text)
        return record

    def _is_linked(self, note: Entry) -> bool:
        return bool(note.pointer or self._file_links_to(note))

    def _file_links_to(self, note: Entry) -> list[Link]:
        links = self._index.file_links_with_key(name_key(note.path))
        return [link for link in links if self._owner(link) == note.id]

    def _swap_pointer(self, note: Entry, new: str) -> None:
        number = next(self._index.lines_of({note.id}))
        own = self._index.own_lines(number)
        below = self.document(self.index).lines[number + 1 : own.stop]
        # A line with several links speaks for other notes too, and a wrapped hook has more to it.
        is_wrapped = bool(below) and not ITEM.match(below[0]) and not below[0].isspace()
        if note.pointer != new and len(file_links(note.pointer)) <= 1 and not is_wrapped:
            self.put(self.index, self.document(self.index).spliced(number, number + 1, [new]))
