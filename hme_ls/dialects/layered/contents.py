"""The `layered` dialect: facts as sections of one file, procedures as files, state in JSON.

dsh-layered-memory changed its index, its archive marks and its history after version 0.5. Both
generations are read, and each store is written in its own.
"""

import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from operator import attrgetter

import msgspec
from msgspec.structs import replace

from hme_ls.dialects.budget import Line, Shortlist, hottest
from hme_ls.dialects.contents import Pairs, unreadable
from hme_ls.dialects.layered import (
    index_file,
    meta_file,
    note_text,
    report_file,
    rules_file,
    version_files,
)
from hme_ls.dialects.layered.meta_file import Layer, Record
from hme_ls.dialects.layered.parsing import LayeredFiles
from hme_ls.model import Category, Entry, EntryType, Gauge
from hme_ls.settings import Settings
from hme_ls.text.document import Document
from hme_ls.text.lines import count_lines, utf16_length
from hme_ls.text.markdown import CONFLICT_MARKER, Link
from hme_ls.text.times import to_iso

TEXT_FILES = ("facts.md", "index.txt")
_FACTS_TITLE = "# [Facts - L2]"
_BLANK_FACTS = f"{_FACTS_TITLE}\nVerified facts, one section each.\n"
_GUIDE = """\
# Rules for this memory
1. Keep only what was verified, with its evidence.
2. Destroy nothing: replace or archive, so that the old text stays.
3. Keep nothing volatile, such as process ids, temporary paths or relative dates.
4. The index only says what exists. Details belong in facts.md and sops/.
"""
_NAMED_BY_PATH = re.compile(r"^(?!.*__).*-[0-9a-f]{12}$")


def looks_layered(text: str) -> bool:
    """Whether one of the `TEXT_FILES` is this dialect's. Other plugins use the same names."""
    return any(mark in text for mark in (_FACTS_TITLE, index_file.TITLE, index_file.BEGIN))


class Layered(LayeredFiles):
    index_is_generated = True
    has_layers = True
    other_writer = "dsh-layered-memory"
    side_folders = (".history", "archive", "pending")

    @property
    def candidates_folder(self) -> str | None:
        return self.file("pending") if self.documents else None

    @property
    def accepted_folder(self) -> str:
        return self.file("archive")

    @property
    def turns_file(self) -> str | None:
        return self.file("turn-state.json") if self.documents else None

    @property
    def report_file(self) -> str | None:
        return self.file("maintenance-report.json") if self.documents else None

    @property
    def history_folder(self) -> str:
        return self.file(".history")

    @property
    def version_folders(self) -> tuple[str, ...]:
        return self.history_folder, self.accepted_folder

    def upkeep_report(
        self,
        old: Document | None,
        now: float,
        shown_ids: Collection[str],
        archived: Pairs,
        similar: Pairs,
    ) -> str:
        return report_file.render(old, now, self.entries, shown_ids, archived, similar)

    def links(self, document: Document) -> list[Link]:
        if document.path == self.index:
            return document.wiki_links + index_file.links(document, self._is_fact)
        is_prose = document.path != self.guide and not self.is_data(document.path)
        return document.wiki_links if is_prose else []

    def file_linked(self, path: str, link: Link) -> Entry | None:
        label = f"{link.label} {link.target}"
        notes = self.namesakes(link.target)
        listed = (note for note in notes if note.path != self.rules)
        return next((note for note in listed if index_file.label(note) == label), None)

    def usage_key(self, entry: Entry) -> str:
        return f"{self._layer(entry)}:{self.record_key(entry)}"

    @property
    def has_json_history(self) -> bool:
        is_named_by_path = _NAMED_BY_PATH.search(self.place.namespace)
        has_its_files = self._label in self.documents or self._counter in self.documents
        return bool(is_named_by_path or has_its_files or self.rules in self.by_file)

    @property
    def is_second_generation(self) -> bool:
        """Whether the index has one line for each layer, and archived notes have a banner."""
        index = self.document(self.index)
        return self.has_json_history or index_file.is_joined(index, self._is_fact)

    def _is_fact(self, name: str) -> bool:
        return self._id(f"fact:{name}") in self.entries

    def gauges(self, settings: Settings) -> list[Gauge]:
        index, scope = self.document(self.index), self.place.scope
        if self.is_second_generation:
            used = utf16_length(index.text.rstrip())
            return [Gauge("note", scope, self.index, used, settings.l1_max_chars, "UTF-16 units")]
        limit = settings.max_index_lines
        return [Gauge("note", scope, self.index, len(index.lines), limit, "lines")]

    def first_line_over(self, gauge: Gauge) -> int:
        if gauge.unit == "lines":
            return gauge.limit
        return self.document(self.index).text.count("\n", 0, gauge.limit)

    def contenders(self, entries: Iterable[Entry]) -> list[Entry]:
        """The index lists no rules."""
        notes = [note for note in entries if note.live and note.path != self.rules]
        return sorted(notes, key=attrgetter("path", "line"))

    def most_listed(self, settings: Settings) -> int:
        if self.is_second_generation:
            return settings.l1_max_chars // len("[L2] x\n")
        return settings.max_index_lines

    def view(self, settings: Settings, shortlist: Shortlist) -> list[Line]:
        index, block = index_file.with_block(self.document(self.index))
        if self.is_second_generation:
            lines = [Line(index_file.label(note), (note,)) for note in shortlist.notes]
            chosen = hottest(lines, shortlist.rank, size=settings.l1_max_chars)
        else:
            chosen = index_file.choose(*shortlist, _room(settings, index, block))
        head, tail = index.lines[: block.start - 1], index.lines[block.stop + 1 :]
        rules = self.document(self.rules)
        if not rules_file.is_ours(rules):
            return [*_manual(head), *chosen, *_manual(tail)]
        # The tail is only a copy of rules.md, and may be out of date.
        laid_down = [Line(text) for text in ("[RULES]", *rules_file.preamble(rules))]
        for rule in self._live_rules():
            laid_down += [Line(text, (rule,)) for text in rule.text.splitlines() if text.strip()]
        return [*_manual(head), *chosen, *(laid_down if laid_down[1:] else [])]

    def reindex(self, settings: Settings, shortlist: Callable[[], Shortlist]) -> None:
        index, block = index_file.with_block(self.document(self.index))
        if self.is_second_generation:
            lines = index_file.render_joined(self.contenders(self.entries.values()))
        else:
            chosen = index_file.choose(*shortlist(), _room(settings, index, block))
            lines = index_file.render(self._live_counts(), chosen)
        if self.rules in self.edits and rules_file.is_ours(self.document(self.rules)):
            copy = rules_file.copy_for_index(self.document(self.rules), self._live_rules())
            lines, block = [*lines, index_file.END, *copy], range(block.start, len(index.lines))
        self.put(self.index, index.spliced(block.start, block.stop, lines))

    def _live_counts(self) -> dict[EntryType, int]:
        """Of the notes that the index could list."""
        paths = self.by_file.keys() - self.fixed_files
        procedures = sum(note.live for path in paths for note in self.by_file[path])
        return {"fact": self.live_count - procedures - len(self._live_rules()), "sop": procedures}

    def _live_rules(self) -> list[Entry]:
        return [rule for rule in self.by_file.get(self.rules, ()) if rule.live]

    def add(self, new: Entry) -> Entry:
        new = replace(new, entry_type=new.entry_type or "fact", path=self.facts, source="")
        if new.entry_type == "sop":
            new = replace(new, path=self.free_path(new.name or ""))
        if self.facts not in self.documents:
            self.put(self.facts, _BLANK_FACTS)
            if self.guide not in self.documents and self.guide not in self.faults:
                self.put(self.guide, _GUIDE)
        self._put_meta(new, self._new_record(new))
        return self._put_source(new, None, note_text.render(new))

    def replace(self, old: Entry, new: Entry) -> Entry:
        new = replace(new, entry_type=old.entry_type, path=old.path)
        self._keep_version(old)
        self._put_meta(old, meta_file.with_provenance(self._record(old), new))
        source = rules_file.render(new, old) if old.path == self.rules else note_text.render(new)
        written = self._put_source(new, old, source)
        return written if written.live else self._with_banner_in_step(written)

    def remove(self, entry: Entry) -> Entry:
        self._keep_version(entry)
        self.purge(entry)
        return entry

    def purge(self, entry: Entry) -> None:
        if entry.entry_type == "sop":
            self.put(entry.path, None)
        else:
            document = self.document(entry.path)
            start, stop = entry.line, entry.line + count_lines(entry.source)
            has_gap = start > 0 and document.lines[start - 1].isspace()
            self.put(entry.path, document.spliced(start - has_gap, stop))
        if self._id(self.usage_key(entry)) not in self.entries:
            self._put_meta(entry, None)

    def archive(self, entry: Entry, category: Category, marks: Mapping[str, str]) -> Entry:
        flags = {"archived": True, "archivedAt": to_iso(self.now), "archiveCategory": category}
        self._put_meta(entry, {**self._record(entry), **flags, **marks})
        return self._with_banner_in_step(self.entries[entry.id])

    def restore(self, entry: Entry) -> Entry:
        self._put_meta(entry, meta_file.revived(entry.meta))
        return self._with_banner_in_step(self.entries[entry.id])

    def reinstate(self, version: Entry, current: Entry | None) -> Entry:
        if current is None and version.id in self.entries:
            return self.add(version)
        if current and current.source != version.source:
            self._keep_version(current)
        self._put_meta(version, meta_file.decode(version.meta) or None)
        return self._put_source(version, current, version.source.rstrip("\r\n"))

    def reinstate_records(self, versions: Iterable[Entry]) -> None:
        layers: dict[Layer, dict[str, Record]] = {}
        for note in (version for version in versions if version.meta):
            records = layers.setdefault(self._layer(note), {})
            records[self.record_key(note)] = meta_file.decode(note.meta)
        for layer, records in layers.items():
            self._put_records(layer, records)

    def retitle(self, note: Entry, name: str, path: str) -> None:
        note, document = self.entries[note.id], self.document(note.path)
        is_fact = note.entry_type == "fact"
        marker = "## " if is_fact else "# "
        filled = (n for n in range(note.line, len(document.lines)) if document.lines[n].strip())
        line = next(filled, note.line)
        has_title = "".join(document.lines[line : line + 1]).startswith(marker)
        self.put(note.path, document.spliced(line, line + has_title, [marker + name]))
        if note.meta:
            self._put_meta(note, None)
            self._put_meta(replace(note, name=name, path=path), meta_file.decode(note.meta))

    def set_related(self, note: Entry, names: Sequence[str]) -> None:
        self._put_meta(note, meta_file.decode(self.entries[note.id].meta) | {"related": names})

    def old_version(self, document: Document) -> tuple[float, Entry] | None:
        """When a file in `.history/` or `archive/` was kept, and the entry that it holds."""
        kept = version_files.read(document)
        if kept is None:
            return None
        procedure = self.file("sops", f"{kept.key}.md")
        path = {"fact": self.facts, "rule": self.rules, "sop": procedure}[kept.layer]
        record = None if kept.record is None else msgspec.json.encode(kept.record).decode()
        note = self._note(kept.layer, path, 0, note_text.without_banner(kept.source), record)
        name = os.path.basename(document.path).removesuffix(".json")
        raw = msgspec.json.encode(meta_file.revived(note.meta) | {"restoredFrom": name}).decode()
        return kept.time, replace(note, tier="note", category=None, meta=raw)

    def without_records(
        self, document: Document, notes: Collection[Entry], discarded: Collection[str]
    ) -> str | None:
        keys = [(self._layer(note), self.record_key(note)) for note in notes]
        return version_files.without_records(document, keys, discarded)

    def _keep_version(self, note: Entry) -> None:
        key, counter = self.record_key(note), self.documents.get(self._counter)
        try:
            if self.has_json_history:
                texts = version_files.as_json(note, self._layer(note), key, self.now, counter)
            else:
                texts = version_files.as_markdown(note, key, self.now)
        except ValueError as error:
            raise unreadable(self._counter, str(error)) from None
        for name, text in texts.items():
            self.put(os.path.join(self.history_folder, name), text)

    def _with_banner_in_step(self, note: Entry) -> Entry:
        """Give a note the banner of the archive if it is archived, and else take that away."""
        source = note_text.without_banner(note.source) if note.live else note.source
        if not note.live and self.is_second_generation:
            source = note_text.with_banner(source, to_iso(self.now).partition("T")[0])
        if source == note.source:
            return note
        return self._put_source(note, note, source.rstrip("\r\n"))

    def _put_source(self, note: Entry, old: Entry | None, source: str) -> Entry:
        document = self.document(note.path)
        if note.entry_type == "sop":
            self.put(note.path, document.spliced(0, len(document.lines), [source]))
            return self._written(note.path, 0)
        facts = self.by_file.get(note.path, ())
        start, stop, new = len(document.lines), len(document.lines), [source]
        if old:
            start, stop = old.line, old.line + count_lines(old.source)
        elif note.source and (below := [f.line for f in facts if f.line >= note.line]):
            start, stop, new = below[0], below[0], [source, ""]  # Back where it was.
        elif document.lines and not document.lines[-1].isspace():
            new = ["", source]
        self.put(note.path, document.spliced(start, stop, new))
        return self._written(note.path, start + new.index(source))

    def _record(self, note: Entry) -> Record:
        return meta_file.decode(note.meta) or self._new_record(note)

    def _new_record(self, note: Entry) -> Record:
        blank = {"namespace": self.place.namespace, "archived": False}
        return meta_file.with_provenance(blank, note)

    def _put_meta(self, note: Entry, record: Record | None) -> None:
        self._put_records(self._layer(note), {self.record_key(note): record})

    def _put_records(self, layer: Layer, records: Mapping[str, Record | None]) -> None:
        if self._meta is None:
            raise unreadable(self.meta, self.faults[self.meta])
        self.put(self.meta, self._meta.text_with(layer, records))


def _room(settings: Settings, index: Document, block: range) -> int:
    """How many lines the generated block may take."""
    return settings.max_index_lines - (len(index.lines) - len(block))


def _manual(lines: list[str]) -> list[Line]:
    """People's own lines of the index. Headings that stand alone say nothing."""
    kept = [line.rstrip() for line in lines if line.strip() and not CONFLICT_MARKER.match(line)]
    return [] if kept in ([index_file.TITLE], ["[RULES]"]) else [Line(text) for text in kept]
