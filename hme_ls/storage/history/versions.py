"""Turning entries into the versions that a history file holds, and back."""

import os
from collections.abc import Callable, Container
from contextlib import suppress

from msgspec.structs import replace

from hme_ls.model import Entry
from hme_ls.storage.history import records
from hme_ls.storage.history.records import Record, Text, Version
from hme_ls.text.lines import changed_span

_LEAST_SHARED = 1000
"""A text that shares this many characters with the one before it is stored as the difference."""


def untagged(id: str) -> str:
    return id.partition("-")[2]


class Packer:
    """Collects new lines for a history file that already holds the texts with digests `known`."""

    def __init__(self, root: str, known: Container[str] = ()) -> None:
        self.lines: list[Record] = []
        self._root = root
        self._known = known
        self._added: set[str] = set()

    def version(self, entry: Entry, earlier: Entry | None = None, position: int = 0) -> Version:
        """Adds the lines for the entry's texts, as differences from `earlier` if shorter."""
        source = self._text(entry.source, earlier.source if earlier else "")
        start = entry.source.rfind(entry.text)
        text: tuple[int, int] | str = start, start + len(entry.text)
        if start < 0:
            text = self._text(entry.text, earlier.text if earlier else "")
        path = self._relative(entry.path)
        bare = replace(entry, id=untagged(entry.id), path=path, source="", text="")
        return Version(bare, source, text, position)

    def _text(self, text: str, earlier: str) -> str:
        digest = records.digest(text)
        if not self._has(digest):
            self.lines.append(self._difference(digest, text, earlier) or Text(digest, text))
            self._added.add(digest)
        return digest

    def _difference(self, digest: str, text: str, earlier: str) -> Text | None:
        if len(earlier) < _LEAST_SHARED or not self._has(base := records.digest(earlier)):
            return None
        start, old_stop, stop = changed_span(earlier, text)
        is_shorter = len(text) - (stop - start) >= _LEAST_SHARED
        return Text(digest, text[start:stop], base, start, old_stop) if is_shorter else None

    def _has(self, digest: str) -> bool:
        return digest in self._known or digest in self._added

    def _relative(self, path: str) -> str:
        if path.startswith(self._root + os.sep):
            return path[len(self._root) + 1 :].replace(os.sep, "/")
        with suppress(ValueError):  # On Windows, no relative path leads to another drive.
            return os.path.relpath(path, self._root).replace(os.sep, "/")
        return os.path.basename(path)


class Unpacker:
    """Makes whole entries for the store at `root`. `line_of` finds a text's line by its digest."""

    def __init__(self, root: str, tag: str, line_of: Callable[[str], Text]) -> None:
        self._root, self._tag, self._line_of = root, tag, line_of
        self._texts: dict[str, str] = {}

    def entry(self, version: Version) -> Entry:
        """Raises KeyError if the line with one of its texts is damaged."""
        source, where = self._text(version.source), version.text
        return replace(
            version.entry,
            id=f"{self._tag}-{version.entry.id}",
            path=os.path.normpath(os.path.join(self._root, version.entry.path)),
            source=source,
            text=self._text(where) if isinstance(where, str) else source[slice(*where)],
        )

    def _text(self, digest: str) -> str:
        differences: list[Text] = []
        wanted = digest
        while wanted and wanted not in self._texts:
            differences.append(self._line_of(wanted))
            wanted = differences[-1].base
        text = self._texts.get(wanted, "")
        for line in reversed(differences):
            text = text[: line.start] + line.text + text[line.stop :]
        self._texts[digest] = text
        return text
