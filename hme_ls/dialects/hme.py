"""The `hme` dialect: facts in a capped core file, and in an archive with four sections."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate

from msgspec.structs import replace

from hme_ls.dialects import facts, origin
from hme_ls.dialects.budget import Line, Shortlist
from hme_ls.dialects.contents import Contents, Folder
from hme_ls.dialects.fact_files import FactFiles
from hme_ls.dialects.facts import Shape
from hme_ls.dialects.origin import Origin
from hme_ls.dialects.placement import Spot
from hme_ls.dialects.usage_formats import HME_USAGE
from hme_ls.errors import Refusal
from hme_ls.model import CATEGORIES, Category, Entry, Gauge, Place, Tier
from hme_ls.settings import Settings
from hme_ls.text.blocks import LEAD_IN, SIGN, Heading
from hme_ls.text.document import Document
from hme_ls.text.lines import count_lines, one_line, with_line_feeds
from hme_ls.text.outline import Outline

_TOPIC_MARKERS = re.compile(r"(?:\[(?:v:\d|expires:\d+|ttl:\w+)\] *)")
_NOT_TOPICS = ("index.md", "rules.md")


class Hme(FactFiles):
    holds_facts = True
    style = facts.CORE_STYLE
    _address = ""

    def __init__(self, place: Place, tag: str) -> None:
        super().__init__(place, tag)
        beside = os.path.dirname(place.archive)
        self.usage_file = os.path.join(beside, "archive.meta.json"), HME_USAGE
        self._topics = os.path.join(beside, "archive")
        self._outlines: Mapping[str, Outline] = {}

    @property
    def fixed_files(self) -> tuple[str, ...]:
        return self.place.core, self.place.archive

    @property
    def folders(self) -> tuple[Folder, ...]:
        return (Folder(self._topics),)

    @property
    def _live_file(self) -> str:
        return self.place.core

    def owns(self, path: str) -> bool:
        is_topic = os.path.basename(path).lower() not in _NOT_TOPICS
        return path in self.fixed_files or (is_topic and super().owns(path))

    def could_hold(self, path: str, tiers: Sequence[Tier], name: str | None) -> bool:
        return not name and ("core" if path == self.place.core else "archive") in tiers

    def usage_key(self, entry: Entry) -> str | None:
        return entry.source.strip() if entry.path == self.place.archive else None

    # Reading.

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
        over = next((n for n, size in enumerate(sizes) if size > gauge.limit), len(lines))
        outline = self._outline(gauge.path)
        position = outline.at(over)
        return over if position is None else outline.starts[position]

    def view(self, settings: Settings, shortlist: Shortlist) -> list[Line]:
        core, lines = self.place.core, []
        outline, end = self._outline(core), self.first_line_over(self.gauges(settings)[0])
        for start, block in zip(outline.starts, outline.blocks, strict=True):
            if start >= end:
                break
            if block.heading and block.heading.level:
                lines.append(Line.of_heading(block))
            elif fact := self._entry_at(core, start):
                is_bare = block.size == 1 and not block.context
                text = fact.text if is_bare else facts.shown(fact.source, fact.text)
                text = text if is_bare else text.removesuffix(SIGN).rstrip()
                lines.append(Line(text, (fact,), len(block.context)))
        return lines

    def find_twin(self, fact: Entry) -> Entry | None:
        path = self.place.core if fact.live else self.place.archive
        wanted = path, fact.home, _without_categories(fact.context)
        for twin in self._with_key(fact.text):
            if (twin.path, twin.home, _without_categories(twin.context)) == wanted:
                return twin
        return None

    def _outline(self, path: str) -> Outline:
        return self._outlines.get(path) or Outline(Document(path))

    def _absorb(self, path: str, old: Document) -> None:
        core, archive = self.place.core, self.place.archive
        outline, splice = self._outline(path).following(self.document(path))
        self._outlines = {**self._outlines, path: outline}
        if path != core:
            self._derive(path, splice, self.by_file.get(core, ()))
            return
        before = {(fact.id, fact.text) for fact in self.by_file.get(core, ())}
        self._derive(core)
        # A fact keeps its id when it moves, so one with the same text in the archive needs another.
        after = {(fact.id, fact.text) for fact in self.by_file.get(core, ())}
        changed = {text for _, text in before ^ after}
        if any(fact.text in changed for fact in self.by_file.get(archive, ())):
            self._derive(archive, None, self.by_file.get(core, ()))

    def _parse(self, document: Document, part: range | None) -> list[Entry]:
        outline = self._outline(document.path)
        parsed = (self._fact(outline, position) for position in outline.entries(part))
        return [fact for fact in parsed if fact.text]

    def _fact(self, outline: Outline, position: int) -> Entry:
        path, block, source = (
            outline.document.path,
            outline.blocks[position],
            outline.source(position),
        )
        stated, record = (source, None) if path == self.place.core else origin.split(source)
        text = facts.read(stated, self.style)[0]
        category, context, stray_titles = None, block.titles, outline.stray_titles(position)
        if path != self.place.core:
            category, context = _section(block.context)
        if path not in self.fixed_files:
            text = _TOPIC_MARKERS.sub("", text)
        return self._entry(
            self._key(path, text) if "\n" in text else self._line_key(path, stated),
            tier="archive" if category else "core",
            category=category,
            text=text,
            path=path,
            line=outline.starts[position],
            source=source,
            context=record.spot.under if record else context,
            home=record.file if record else "",
            stray_titles=tuple(t for t in stray_titles if t.lower() not in CATEGORIES),
        )

    def _line_key(self, path: str, line: str) -> str:
        closed = line if line.rstrip().endswith(SIGN) else f"{line.rstrip()} {SIGN}"
        return self._key(path, facts.read(closed, self.style)[0])

    def _key(self, path: str, text: str) -> str:
        if path in self.fixed_files:
            return text
        return f"{os.path.basename(path)}\n{_TOPIC_MARKERS.sub('', text)}"

    # Writing.

    def add(self, new: Entry) -> Entry:
        if new.live:
            return self._put_in(new.text, Spot(under=new.context))
        return self._shelve(new, self._archived_source(new))

    def replace(self, old: Entry, new: Entry) -> Entry:
        self._check_writable(old)
        twin = self.find_twin(new)
        if old.category != new.category or (twin and twin.id != old.id):
            self._take_out(old)
            return self.find_twin(new) or self.add(new)
        if old.live:
            return self._rewrite(old, new.text)
        return self._overwrite(old, origin.archived(new.text, origin.split(old.source)[1]))

    def remove(self, entry: Entry) -> Entry:
        self._check_writable(entry)
        self._take_out(entry)
        return entry

    def purge(self, entry: Entry) -> None:
        self._take_out(entry)

    def archive(self, entry: Entry, category: Category, marks: Mapping[str, str]) -> Entry:
        return self.archive_fact(entry, category, self)

    def archive_fact(self, fact: Entry, category: Category, into: Contents) -> Entry:
        if fact.live:
            return super().archive_fact(fact, category, into)
        return self.replace(fact, replace(fact, category=category))

    def restore(self, entry: Entry) -> Entry:
        return self.restore_fact(entry, self)

    def restore_fact(self, fact: Entry, into: Contents, earlier: Entry | None = None) -> Entry:
        self._check_writable(fact)
        restored = super().restore_fact(fact, into, earlier)
        self._drop_empty_section()
        return restored

    def reinstate(self, version: Entry, current: Entry | None) -> Entry:
        source = with_line_feeds(version.source).removesuffix("\n")
        if current:
            self._check_writable(current)
            is_in_place = (current.path, current.category) == (version.path, version.category)
            if is_in_place and self.find_twin(version) in (None, current):
                if current.live:
                    return self._rewrite(current, version.text, source)
                return self._overwrite(current, source)
            self._take_out(current)
        if twin := self.find_twin(version):
            return twin
        if version.live:
            return self._put_back(version)
        return self._shelve(version, source, version.line)

    def _sources(self, text: str, shape: Shape) -> list[str]:
        return [shape.around(text), shape._replace(end=f" {SIGN}").around(text), facts.closed(text)]

    def _archived_source(self, fact: Entry) -> str:
        record = origin.split(fact.source)[1]
        if record is None and (under := _without_categories(fact.context)):
            record = Origin(under=under)
        return origin.archived(fact.text, record)

    def _overwrite(self, old: Entry, source: str) -> Entry:
        stop = old.line + count_lines(old.source)
        self.put(old.path, self.document(old.path).spliced(old.line, stop, [source]))
        return self._read_back(old.line, source)

    def _shelve(self, fact: Entry, source: str, preferred: int | None = None) -> Entry:
        """Put `source` at the end of the fact's section, or at `preferred` if that suits it."""
        archive, at = self.place.archive, self._section_end(fact.category or "facts")
        outline = self._outline(archive)
        if preferred is not None and (position := outline.at(preferred - 1)) is not None:
            section = _section(outline.blocks[position].chain)
            if section in ((fact.category, ()), (fact.category, fact.context)):
                at = outline.lines(position).stop
        self.put(archive, outline.document.spliced(at, at, [source]))
        return self._read_back(at, source)

    def _read_back(self, line: int, source: str) -> Entry:
        """The fact just written to the archive. If its lines came apart, they become one line."""
        archive, size = self.place.archive, count_lines(source)
        fact = self._entry_at(archive, line)
        if size > 1 and (fact is None or count_lines(fact.source) != size):
            stated, record = origin.split(source)
            source = origin.archived(one_line(facts.read(stated, self.style)[0]), record)
            self.put(archive, self.document(archive).spliced(line, line + size, [source]))
        return self._written(archive, line)

    def _section_end(self, category: Category) -> int:
        """The line at which a new fact of `category` goes. Its section is added if need be."""
        outline = self._outline(self.place.archive)
        document, stop = outline.document, len(outline.blocks)
        for position in reversed(outline.headings):
            named = [_category(heading.title) for heading in outline.blocks[position].chain]
            if named[-1:] == [category] and all(named[1:]):
                return outline.lines(stop - 1).stop
            stop = position
        loose = self.by_file.get(document.path)
        if loose and not outline.headings:
            # hme-plugin drops whatever stands above the first section.
            self.put(document.path, document.spliced(loose[0].line, loose[0].line, ["## Facts"]))
        else:
            gap = [""] if document.lines and document.lines[-1].strip() else []
            self.put(document.path, document.appended([*gap, f"## {category.title()}"]))
            return len(self.document(document.path).lines)
        return self._section_end(category)

    def _drop_empty_section(self) -> None:
        """Undo `_section_end` once the last section has nothing left in it."""
        document = self.document(self.place.archive)
        lines = document.lines
        if lines and lines[-1].rstrip() in (f"## {name.title()}" for name in CATEGORIES):
            has_gap = len(lines) > 1 and lines[-2].isspace()
            self.put(document.path, document.spliced(len(lines) - 1 - has_gap, len(lines)) or None)

    def _check_writable(self, entry: Entry) -> None:
        if entry.path not in self.fixed_files:
            raise Refusal(
                "read-only",
                f"{entry.path} is in hme-plugin's archive directory, which is only read. "
                "Add the fact anew, or edit that file by hand.",
            )


@lru_cache(maxsize=64)
def _category(title: str) -> Category | None:
    """The category that a heading starts with, as `Lessons learned` does."""
    word = re.search(r"[a-z]+|$", title.lower())
    return next((name for name in CATEGORIES if word and word[0] in (name, name[:-1])), None)


def _without_categories(context: Sequence[str]) -> tuple[str, ...]:
    return tuple(title for title in context if not _category(title))


@lru_cache(maxsize=64)
def _section(context: tuple[Heading, ...]) -> tuple[Category, tuple[str, ...]]:
    """The category of the archived facts under these headings, and the titles that say more."""
    named = (_category(title) for level, title in reversed(context) if level < LEAD_IN)
    titles = tuple(title for _, title in context if title.lower() not in CATEGORIES)
    return next(filter(None, named), "facts"), titles
