"""What a core and an index share: replacing, removing, archiving and restoring a fact."""

import re
from abc import abstractmethod
from collections.abc import Iterator

from msgspec.structs import replace

from hme_ls.dialects import facts, origin, placement
from hme_ls.dialects.contents import Contents
from hme_ls.dialects.facts import Shape, Style
from hme_ls.dialects.origin import Origin
from hme_ls.dialects.placement import Spot
from hme_ls.errors import Refusal
from hme_ls.model import Category, Entry
from hme_ls.text.lines import count_lines, one_line, split_lines, with_line_feeds
from hme_ls.text.outline import Outline


class FactFiles(Contents):
    style: Style

    @property
    @abstractmethod
    def _live_file(self) -> str:
        """The file of the facts that a model sees: the core, or the index."""

    @property
    @abstractmethod
    def _address(self) -> str:
        """How an `Origin` names that file."""

    @abstractmethod
    def _outline(self, path: str) -> Outline: ...

    @abstractmethod
    def _line_key(self, path: str, line: str) -> str:
        """What the id of a fact on one line is made from."""

    @abstractmethod
    def _sources(self, text: str, shape: Shape) -> list[str]:
        """Ways to write a live fact, the one nearest to `shape` first."""

    def former_ids(self, entry: Entry) -> list[str]:
        block = entry.source if entry.name is None else f"{entry.pointer}\n{entry.hooks}"
        if entry.name is None and count_lines(block) == 1:
            return []
        lines = filter(str.strip, split_lines(block))
        return [self._id(self._line_key(entry.path, line)) for line in lines]

    def is_home_of(self, fact: Entry) -> bool:
        is_in_scope = fact.scope == self.place.scope
        return is_in_scope and bool(fact.home) and fact.home == self._address

    def archive_fact(self, fact: Entry, category: Category, into: Contents) -> Entry:
        spot = self._take_out(fact)
        block = _block(fact)
        shape = facts.read(block, self.style)[1]
        was = "" if shape.around(fact.text) == block else block
        # A plain line of the core means the same wherever it stands, so it needs no record.
        has_margin = spot.before or spot.after or spot.left_blank
        is_plain = not (self._address or fact.context or was or has_margin or "\n" in block)
        record = None if is_plain else Origin.of(self._address, spot, shape, was)
        source = origin.archived(fact.text, record)
        new = replace(fact, tier="archive", category=category, home=self._address, source=source)
        return into.find_twin(new) or into.add(new)

    def restore_fact(self, fact: Entry, into: Contents, earlier: Entry | None = None) -> Entry:
        assert isinstance(into, FactFiles)
        self._take_out(fact)
        new = replace(fact, tier="core", category=None, home="")
        if twin := into.find_twin(new):
            return twin
        if record := origin.split(fact.source)[1]:
            shape = Shape(record.lead, record.end)
            return into._put_in(fact.text, record.spot, shape, record.was)
        if earlier and (earlier.text, earlier.path) == (fact.text, into._live_file):
            return into._put_back(earlier)
        return into._put_in(fact.text, Spot(under=fact.context))

    def _take_out(self, fact: Entry) -> Spot:
        text, spot = placement.take_out(self._outline(fact.path), _lines(fact))
        self.put(fact.path, text)
        return spot

    def _put_back(self, version: Entry) -> Entry:
        """Put an earlier version of a live fact where it stood."""
        outline, line = self._outline(self._live_file), version.line
        spot = Spot(
            under=version.context if version.knows_context else outline.headings_above(line),
            line=line,
            is_unended=not version.source.endswith(("\n", "\r")),
            is_crlf=version.source.endswith("\r\n"),
        )
        return self._put_in(version.text, spot, None, _block(version))

    def _put_in(self, text: str, spot: Spot, shape: Shape | None = None, was: str = "") -> Entry:
        """Add a live fact. It is written as it `was` if that still says `text`."""
        path = self._live_file
        sources = list(self._faithful_sources(text, shape, was))
        if found := placement.put_in(self._outline(path), sources, spot):
            self.put(path, found[0])
            return self._written(path, found[1])
        message = f"The entry would not read back under its headings in {path}. Add it by hand."
        raise Refusal("unreadable", message, path=path)

    def _rewrite(self, old: Entry, text: str, was: str = "") -> Entry:
        """Give a live fact another text, in its place and as far as possible in its shape."""
        outline, lines = self._outline(old.path), _lines(old)
        for source in self._faithful_sources(text, facts.read(old.source, self.style)[1], was):
            changed = outline.document.spliced(lines.start, lines.stop, [source])
            if placement.reads_back(outline, changed, old.line, source, old.context):
                self.put(old.path, changed)
                return self._written(old.path, old.line)
        return self._put_in(text, self._take_out(old), None, was)

    def _faithful_sources(self, text: str, shape: Shape | None, was: str) -> Iterator[str]:
        """The ways to write `text` that read as `text`. The last resort is one line."""
        text = re.sub(r"(?<![ \t])[ \t]++\n", "\n", text)
        for source in (was, *self._sources(text, shape or Shape("", " §" * self.style.drops_sign))):
            if source and self._text_of(source) == text:
                yield source
        yield self._sources(one_line(text), Shape())[-1]

    def _text_of(self, source: str) -> str:
        return facts.read(source, self.style)[0]


def _lines(fact: Entry) -> range:
    return range(fact.line, fact.line + count_lines(fact.source))


def _block(fact: Entry) -> str:
    return with_line_feeds(fact.source).removesuffix("\n")
