"""The files of a `layered` store, and the notes in them. `contents` adds the operations."""

import os

from msgspec.structs import replace

from hme_ls.dialects import usage_formats
from hme_ls.dialects.contents import Contents, Folder, stem
from hme_ls.dialects.layered import index_file, meta_file, note_text, rules_file, version_files
from hme_ls.dialects.layered.meta_file import Layer, Meta
from hme_ls.model import Entry, Place
from hme_ls.text.document import Document, Splice
from hme_ls.text.lines import count_lines
from hme_ls.text.names import composed

META_FILE = "memory-meta.json"
LABEL_FILE = ".namespace.json"
_NOT_PROCEDURES = ("readme", "license", "index")
_MOST_PARSED_SINGLY = 16
"""Up to this many notes are quicker to parse one by one than with all the others."""


class LayeredFiles(Contents):
    index: str

    def __init__(self, place: Place, tag: str) -> None:
        super().__init__(place, tag)
        self.index = self.file("index.txt")
        self.facts = self.file("facts.md")
        self.meta = self.file(META_FILE)
        self.guide = self.file("memory_management_sop.md")
        self.rules = self.file("rules.md")
        self._label = self.file(LABEL_FILE)
        self._counter = self.file(".history", version_files.COUNTER_FILE)
        self.usage_file = self.file("file_access_stats.json"), usage_formats.LAYERED_USAGE
        self._meta: Meta | None = Meta()
        """None while the file cannot be read."""

    def file(self, *parts: str) -> str:
        return os.path.join(self.place.root, *parts)

    @property
    def fixed_files(self) -> tuple[str, ...]:
        return self.meta, self.index, self.facts, self.rules, self.guide, self._label, self._counter

    @property
    def folders(self) -> tuple[Folder, ...]:
        return (Folder(self.file("sops")),)

    def owns(self, path: str) -> bool:
        is_procedure = stem(path).lower() not in _NOT_PROCEDURES
        return path in self.fixed_files or (is_procedure and super().owns(path))

    def is_data(self, path: str) -> bool:
        return path in (self.meta, self._label, self._counter)

    def _absorb(self, path: str, old: Document) -> None:
        if path == self.facts:
            facts = self.document(path)
            splice = facts.follow(old)
            self._derive(path, note_text.whole_sections(facts.lines, splice))
        elif path == self.meta:
            self._absorb_meta()
        elif path == self.index and self._meta is None:
            self._derive_all()
        elif path == self.rules or path not in self.fixed_files:
            self._derive(path)

    def _absorb_meta(self) -> None:
        before, self._meta = self._meta, None
        try:
            if self.meta not in self.faults:
                self._meta = Meta(self.documents.get(self.meta))
        except ValueError as error:
            self.faults[self.meta] = str(error)
        changed = list(self._meta.changed_since(before)) if self._meta and before else None
        if changed is None or len(changed) > _MOST_PARSED_SINGLY:
            self._derive_all()
            return
        notes = [self.entries.get(self._id(f"{layer}:{key}")) for layer, key in changed]
        for note in filter(None, notes):
            stop = note.line + count_lines(note.source)
            self._derive(
                note.path, Splice(note.line, stop, stop) if note.path == self.facts else None
            )

    def _derive_all(self) -> None:
        for path in list(self.by_file):
            self._derive(path)

    def _layer(self, note: Entry) -> Layer:
        """Outside this dialect, a rule is a fact that the user has laid down."""
        return "rule" if note.path == self.rules else note.entry_type or "fact"

    def record_key(self, note: Entry) -> str:
        return stem(note.path) if note.entry_type == "sop" else note.name or ""

    def _parse(self, document: Document, part: range | None) -> list[Entry]:
        if document.path == self.rules:
            return self._sections("rule", document, rules_file.sections(document))
        if document.path == self.facts:
            part = range(len(document.lines)) if part is None else part
            notes = self._sections("fact", document, note_text.sections(document.lines, part))
        else:
            notes = [self._note("sop", document.path, 0, document.text)]
        if self._meta is None:
            # Only the meta file says what is archived. Without it, live is what the index lists.
            listed = index_file.listed(self.document(self.index))
            notes = [
                note
                if index_file.label(note) in listed
                else replace(note, tier="archive", category="facts")
                for note in notes
            ]
        return notes

    def _sections(self, layer: Layer, document: Document, sections: list[range]) -> list[Entry]:
        notes = []
        for section in sections:
            source = "".join(document.lines[section.start : section.stop]).rstrip("\r\n")
            notes.append(self._note(layer, document.path, section.start, source))
        return notes

    def _note(
        self, layer: Layer, path: str, line: int, source: str, record: str | None = None
    ) -> Entry:
        """`record` stands in for what the meta file says of the note now."""
        marker = "# " if layer == "sop" else "## "
        parts = note_text.parse(source, marker)
        key = stem(path) if layer == "sop" else parts.topic
        if record is None:
            record = self._meta.get(layer, key) if self._meta else ""
        fields = meta_file.entry_fields(record)
        if fields["tier"] == "archive":
            parts = note_text.parse(note_text.without_banner(source), marker)
        fields["evidence"] = parts.evidence or fields["evidence"]
        return self._entry(
            f"{layer}:{key}",
            name=parts.topic or composed(key),
            text=parts.text,
            path=path,
            line=line,
            entry_type="sop" if layer == "sop" else "fact",
            kind="user" if layer == "rule" else "",
            source=source,
            **fields,
        )
