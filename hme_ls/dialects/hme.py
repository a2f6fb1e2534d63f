"""The `hme` dialect: one fact a line, in a capped core file and an archive with four sections."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import get_args

from msgspec.structs import replace

from hme_ls.dialects.budget import Line, Rank
from hme_ls.dialects.contents import Contents, Folder
from hme_ls.dialects.usage_formats import HME_USAGE
from hme_ls.errors import Refusal
from hme_ls.model import Category, Entry, Gauge, Place, Tier
from hme_ls.settings import Settings
from hme_ls.text.document import Document
from hme_ls.text.markdown import BULLET, CONFLICT_MARKER, HEADING

CATEGORIES: tuple[Category, ...] = get_args(Category)
_NO_FACT = re.compile(r"<!--.*-->|[-=*_ ]{3,}|[-*+•]")
_TOPIC_MARKERS = re.compile(r"(?:\[(?:v:\d|expires:\d+|ttl:\w+)\] *)")
_NOT_TOPICS = ("index.md", "rules.md")

_Headings = dict[int, Category | None]
"""The lines that start a section, in order."""


def fact_line(text: str) -> str:
    """One bullet is dropped on reading, so text that starts like a bullet gets another."""
    return f"- {text} §" if BULLET.match(text) else f"{text} §"


def fact_text(line: str) -> str:
    """The fact on a line, if any. A closing `§` makes a fact of whatever comes before it."""
    line = line.strip()
    if line.endswith("§"):
        line = line[:-1].rstrip()
    elif HEADING.match(line) or CONFLICT_MARKER.match(line) or _NO_FACT.fullmatch(line):
        return ""
    bullet = BULLET.match(line)
    return line[bullet.end() :] if bullet else line


class Hme(Contents):
    holds_facts = True

    def __init__(self, place: Place, tag: str) -> None:
        super().__init__(place, tag)
        beside = os.path.dirname(place.archive)
        self.usage_file = os.path.join(beside, "archive.meta.json"), HME_USAGE
        self._topics = os.path.join(beside, "archive")
        self._headings: Mapping[str, _Headings] = {}
        """For each file of the archive."""

    @property
    def fixed_files(self) -> tuple[str, ...]:
        return self.place.core, self.place.archive

    @property
    def folders(self) -> tuple[Folder, ...]:
        return (Folder(self._topics),)

    def owns(self, path: str) -> bool:
        is_topic = os.path.basename(path).lower() not in _NOT_TOPICS
        return path in self.fixed_files or (is_topic and super().owns(path))

    def could_hold(self, path: str, tiers: Sequence[Tier], name: str | None) -> bool:
        return not name and ("core" if path == self.place.core else "archive") in tiers

    def usage_key(self, entry: Entry) -> str | None:
        return entry.source.strip() if entry.path == self.place.archive else None

    def gauges(self, settings: Settings) -> list[Gauge]:
        scope, core, archive = self.place.scope, self.place.core, self.place.archive
        core_cap = settings.user_char_limit if scope == "global" else settings.memory_char_limit
        archive_cap = settings.archive_char_limit
        return [
            Gauge("core", scope, core, self.document(core).size, core_cap, "characters"),
            Gauge(
                "archive", scope, archive, self.document(archive).size, archive_cap, "characters"
            ),
        ]

    def first_line_over(self, gauge: Gauge) -> int:
        lines = self.document(gauge.path).lines
        sizes = accumulate(len(line) - line.endswith("\r\n") for line in lines)
        return next((n for n, size in enumerate(sizes) if size > gauge.limit), len(lines))

    def view(self, settings: Settings, rank: Rank) -> list[Line]:
        end = self.first_line_over(self.gauges(settings)[0])
        facts = self.by_file.get(self.place.core, ())
        return [Line(fact.text, (fact,)) for fact in facts if fact.line < end]

    def _absorb(self, path: str, old: Document) -> None:
        core, archive = self.place.core, self.place.archive
        if path == core:
            before = {(fact.id, fact.text) for fact in self.by_file.get(core, ())}
            self._derive(core)
            # A fact keeps its id when it moves, so a twin in the archive needs another.
            after = {(fact.id, fact.text) for fact in self.by_file.get(core, ())}
            changed = {text for _, text in before ^ after}
            if any(fact.text in changed for fact in self.by_file.get(archive, ())):
                self._derive(archive, None, self.by_file.get(core, ()))
        else:
            document = self.document(path)
            start, old_stop, stop = splice = document.follow(old)
            known = self._headings.get(path, {})
            above = {n: name for n, name in known.items() if n < start}
            below = {n + stop - old_stop: name for n, name in known.items() if n >= old_stop}
            new = _headings(document.lines, range(start, stop))
            self._headings = {**self._headings, path: above | new | below}
            keeps_sections = not new and len(above) + len(below) == len(known)
            self._derive(path, splice if keeps_sections else None, self.by_file.get(core, ()))

    def _parse(self, document: Document, part: range | None) -> list[Entry]:
        if document.path == self.place.core:
            return list(self._facts(document, range(len(document.lines)), None))
        facts: list[Entry] = []
        for category, numbers in self._sections(document):
            wanted = numbers if part is None else filter(numbers.__contains__, part)
            facts += self._facts(document, wanted, category or "facts")
        return facts

    def _sections(self, document: Document) -> Iterator[tuple[Category | None, Collection[int]]]:
        """Each section's category, None if it names none, and the lines that may hold its facts."""
        lines, headings = document.lines, self._headings.get(document.path, {})
        ends = [*headings, len(lines)]
        top: Collection[int] = range(ends[0])
        if headings:
            # Above the first section, only what is marked as a fact is one. The rest introduces it.
            top = dict.fromkeys(n for n in top if _is_marked(lines[n]))
        yield None, top
        for (start, category), end in zip(headings.items(), ends[1:], strict=True):
            yield category, range(start + 1, end)

    def _facts(
        self, document: Document, numbers: Iterable[int], category: Category | None
    ) -> Iterator[Entry]:
        path, lines = document.path, document.lines
        is_topic = path not in self.fixed_files
        for number in numbers:
            if text := fact_text(lines[number]):
                text = _TOPIC_MARKERS.sub("", text) if is_topic else text
                yield self._entry(
                    f"{os.path.basename(path)}\n{text}" if is_topic else text,
                    tier="archive" if category else "core",
                    category=category,
                    text=text,
                    path=path,
                    line=number,
                    source=lines[number],
                )

    def add(self, new: Entry) -> Entry:
        return self._insert(new, fact_line(new.text))

    def replace(self, old: Entry, new: Entry) -> Entry:
        if old.category != new.category or self.find_twin(new):
            return self._move(old, new)
        bullet = BULLET.match(old.source)
        return self._overwrite(old, f"{bullet[0]}{new.text} §" if bullet else fact_line(new.text))

    def remove(self, entry: Entry) -> Entry:
        self.put(entry.path, self._writable(entry).spliced(entry.line, entry.line + 1))
        return entry

    def archive(self, entry: Entry, category: Category, marks: Mapping[str, str]) -> Entry:
        return self._move(entry, replace(entry, tier="archive", category=category))

    def restore(self, entry: Entry) -> Entry:
        return self._move(entry, replace(entry, tier="core", category=None))

    def reinstate(self, version: Entry, current: Entry | None) -> Entry:
        line = version.source.rstrip("\r\n")
        is_in_place = current and (current.path, current.category) == (
            version.path,
            version.category,
        )
        if current and is_in_place and self.find_twin(version) in (None, current):
            return self._overwrite(current, line)
        if current:
            self.remove(current)
        return self.find_twin(version) or self._insert(version, line, version.line)

    def purge(self, entry: Entry) -> None:
        self.put(entry.path, self.document(entry.path).spliced(entry.line, entry.line + 1))

    def find_twin(self, fact: Entry) -> Entry | None:
        """The fact with the same text in the same tier."""
        path = self.place.core if fact.live else self.place.archive
        return next((twin for twin in self._with_key(fact.text) if twin.path == path), None)

    def _move(self, old: Entry, new: Entry) -> Entry:
        self.remove(old)
        return self.find_twin(new) or self.add(new)

    def _overwrite(self, old: Entry, line: str) -> Entry:
        self.put(old.path, self._writable(old).spliced(old.line, old.line + 1, [line]))
        return self._written(old.path, old.line)

    def _insert(self, fact: Entry, line: str, preferred: int | None = None) -> Entry:
        """Put `line` at the end of its file or section, or at `preferred` if that is inside."""
        if fact.live:
            document = self.document(self.place.core)
            room = range(len(document.lines) + 1)
        else:
            room = self._section(fact.category or "facts")
            document = self.document(self.place.archive)
        at = preferred if preferred is not None and preferred in room else room[-1]
        self.put(document.path, document.spliced(at, at, [line]))
        return self._written(document.path, at)

    def _section(self, category: Category) -> range:
        """The lines at which a fact of `category` can go, once the section has a heading."""
        document = self.document(self.place.archive)
        lines = document.lines
        sections = list(self._sections(document))
        for found, numbers in reversed(sections):
            if found == category and isinstance(numbers, range):
                last = next((n for n in reversed(numbers) if lines[n].strip()), numbers.start - 1)
                return range(numbers.start, last + 2)
        loose = self.by_file.get(document.path)
        if len(sections) == 1 and loose:
            # Above a first section, these facts would turn into an introduction.
            self.put(document.path, document.spliced(loose[0].line, loose[0].line, ["## Facts"]))
        else:
            gap = [""] if lines and lines[-1].strip() else []
            self.put(document.path, document.appended([*gap, f"## {category.title()}"]))
        return self._section(category)

    def _writable(self, entry: Entry) -> Document:
        if entry.path not in self.fixed_files:
            raise Refusal(
                "read-only",
                f"{entry.path} is in hme-plugin's archive directory, which is only read. "
                "Add the fact anew, or edit that file by hand.",
            )
        return self.document(entry.path)


def _is_marked(line: str) -> bool:
    return line.rstrip().endswith("§") or BULLET.match(line) is not None


def _headings(lines: list[str], part: range) -> _Headings:
    headings: _Headings = {}
    for number in [n for n in part if "#" in lines[n]]:
        heading = HEADING.match(lines[number])
        if heading and not lines[number].rstrip().endswith("§"):
            word = re.search(r"[a-z]+|$", (heading[2] or "").lower())
            named = [name for name in CATEGORIES if word and word[0] in (name, name[:-1])]
            if named or len(heading[1]) == 2:
                headings[number] = named[0] if named else None
    return headings
