"""A word index as bytes. Analysing every entry is most of the first search in a large store."""

import io
import zipfile
from collections.abc import Iterable

import numpy as np
import Stemmer

from hme_ls.search.index import Searchable, SearchIndex

STEMMER_VERSION: str = Stemmer.version()


def dumped(index: SearchIndex) -> bytes:
    written = io.BytesIO()
    np.savez(written, **index.arrays())  # type: ignore[arg-type]
    return written.getvalue()


def loaded(path: str, entries: Iterable[Searchable]) -> SearchIndex:
    """An index of those `entries` that have not changed since. Of none, if the file is damaged."""
    try:
        with open(path, "rb") as file, np.load(file) as arrays:
            return SearchIndex.restored(arrays, entries)
    except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile):
        return SearchIndex()
