"""Turning changes and entries into the lines that a history file holds, and back."""

import os
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import NamedTuple

from msgspec.structs import replace

from hme_ls.model import Change, Entry
from hme_ls.storage.history import records
from hme_ls.storage.history.records import Record, Seen, Step, Text, Version, WriteTime
from hme_ls.text.lines import changed_span, split_lines

_SHORTEST_BASE = 1000
"""From this length, a text's next version is stored as its difference."""
_SHORTEST_SHARED_LINE = 16


class Part(NamedTuple):
    """One store's part of a change, with the place that each of its entries has in the whole."""

    change: Change
    before_positions: list[int]
    after_positions: list[int]


class Sighting(NamedTuple):
    """An entry as its file now holds it, with the file's `bom` and `mode`."""

    entry: Entry
    written: WriteTime


def untagged(id: str) -> str:
    return id.partition("-")[2]


def relative(root: str, path: str) -> str:
    if path.startswith(root + os.sep):
        return path[len(root) + 1 :].replace(os.sep, "/")
    with suppress(ValueError):  # On Windows, no relative path leads to another drive.
        return os.path.relpath(path, root).replace(os.sep, "/")
    return os.path.basename(path)


class Packer:
    """Collects new lines for a history file that already holds the texts with digests `known`."""

    def __init__(self, root: str, known: Container[str] = ()) -> None:
        self.lines: list[Record] = []
        self._root = root
        self._known = known
        self._added: set[str] = set()

    def step(self, part: Part) -> Step:
        change = part.change
        before = self._versions(change.before, part.before_positions, None)
        after = self._versions(change.after, part.after_positions, next(iter(change.before), None))
        head = change.id, change.sequence, change.at, change.action, change.author
        return Step(*head, before, after, change.elsewhere)

    def seen(self, sighting: Sighting) -> Seen:
        entry, written = sighting
        version, fingerprint = (
            self.version(entry),
            records.fingerprint(entry, entry.bom, entry.mode),
        )
        return Seen(version.entry.id, fingerprint, records.wording(entry), written, version)

    def version(self, entry: Entry, earlier: Entry | None = None, position: int = 0) -> Version:
        """Adds the lines for the entry's texts, as differences from `earlier` if shorter."""
        source = self.text(entry.source, earlier.source if earlier else "")
        start = entry.source.rfind(entry.text)
        text: tuple[int, int] | str = start, start + len(entry.text)
        if start < 0:
            text = self.text(entry.text, earlier.text if earlier else "")
        path = relative(self._root, entry.path)
        bare = replace(entry, id=untagged(entry.id), path=path, source="", text="")
        return Version(bare, source, text, position)

    def text(self, text: str, earlier: str) -> str:
        """Adds the line for a text if there is none, and gives its digest."""
        digest = records.digest(text)
        if not self._has(digest):
            base = records.digest(earlier) if len(earlier) >= _SHORTEST_BASE else ""
            if self._has(base):
                self.lines.append(Text(digest, _pieces(text, earlier), base))
            else:
                self.lines.append(Text(digest, [text]))
            self._added.add(digest)
        return digest

    def _versions(
        self, entries: Sequence[Entry], positions: list[int], earlier: Entry | None
    ) -> list[Version]:
        return [self.version(e, earlier, at) for e, at in zip(entries, positions, strict=True)]

    def _has(self, digest: str) -> bool:
        return digest in self._known or digest in self._added


class Unpacker:
    """Makes whole entries for the store at `root`. `line_of` finds a text's line by its digest."""

    def __init__(self, root: str, tag: str, line_of: Callable[[str], Text]) -> None:
        self._root, self._tag, self._line_of = root, tag, line_of
        self._texts: dict[str, str] = {}

    def part(self, step: Step) -> Part:
        before, after = (tuple(map(self.entry, side)) for side in (step.before, step.after))
        head = step.id, step.at, step.action, step.author
        change = Change(*head, before, after, sequence=step.sequence, elsewhere=step.elsewhere)
        return Part(change, [v.position for v in step.before], [v.position for v in step.after])

    def entry(self, version: Version) -> Entry:
        """Raises KeyError if the line with one of its texts is damaged."""
        source, where = self.text(version.source), version.text
        return replace(
            version.entry,
            id=f"{self._tag}-{version.entry.id}",
            path=os.path.normpath(os.path.join(self._root, version.entry.path)),
            source=source,
            text=self.text(where) if isinstance(where, str) else source[slice(*where)],
        )

    def text(self, digest: str) -> str:
        differences: list[Text] = []
        wanted = digest
        while wanted and wanted not in self._texts:
            differences.append(self._line_of(wanted))
            wanted = differences[-1].base
        text = self._texts.get(wanted, "")
        for line in reversed(differences):
            text = "".join(p if isinstance(p, str) else text[slice(*p)] for p in line.pieces)
        self._texts[digest] = text
        return text


def _pieces(text: str, base: str) -> list[str | tuple[int, int]]:
    """`text` line by line, with each run of lines that `base` has too as its place there."""
    start, base_stop, stop = changed_span(base, text)
    lines = split_lines(base[start:base_stop])
    starts = dict(zip(lines, accumulate(map(len, lines), initial=start), strict=False))
    pieces: list[str | tuple[int, int]] = [(0, start)]
    for line in split_lines(text[start:stop]):
        last = pieces[-1]
        if isinstance(last, tuple) and base.startswith(line, last[1]):
            pieces[-1] = last[0], last[1] + len(line)
        elif line in starts and len(line) >= _SHORTEST_SHARED_LINE:
            pieces.append((starts[line], starts[line] + len(line)))
        else:
            pieces.append(line)
    return [*pieces, (base_stop, len(base))]
