"""A word index as bytes. Analysing every entry is most of the first search in a large store."""

import io
import zipfile
from collections.abc import Iterable
from typing import Any

import numpy as np
import Stemmer

from hme_ls.search.index import Searchable, SearchIndex

STEMMER_VERSION: str = Stemmer.version()


class _Parts(io.RawIOBase):
    """Collects what is written. Growing one buffer would hold up every thread while it moves."""

    def __init__(self) -> None:
        self.parts: list[bytes] = []

    def write(self, data: Any) -> int:
        self.parts.append(bytes(data))
        return len(self.parts[-1])


def dumped(index: SearchIndex) -> list[bytes]:
    written = _Parts()
    np.savez(written, **index.arrays())  # type: ignore[arg-type]
    return written.parts


def loaded(path: str, entries: Iterable[Searchable]) -> SearchIndex:
    """An index of those `entries` that have not changed since. Of none, if the file is damaged."""
    try:
        with open(path, "rb") as file, np.load(file) as arrays:
            return SearchIndex.restored(arrays, entries)
    except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile):
        return SearchIndex()
