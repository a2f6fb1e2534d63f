"""The vectors that were made for one store, on disk, by model and by the hash of their text.

A file is a run of (hash, vector) records and is never changed. Its name holds the model's checksum
and its own, so two processes can add files at once, and a damaged file is told and dropped.
"""

from collections.abc import Collection, Mapping

import numpy as np
import xxhash
from numpy.typing import NDArray

from hme_ls.embedding.weights import Array
from hme_ls.search.cutting import utf8
from hme_ls.storage.derived import Derived

_MOST_FILES = 48
_FEWEST_SPARE = 2000
"""Vectors of texts that are gone are kept, since a branch switch may bring them back."""

Records = NDArray[np.void]


def text_hash(text: str) -> int:
    return xxhash.xxh3_64_intdigest(utf8(text))


class VectorCache:
    """For one thread at a time."""

    def __init__(self, files: Derived, model_checksum: str, width: int) -> None:
        self._files = files
        self._prefix = f"{model_checksum}-"
        self._record = np.dtype([("hash", "<u8"), ("vector", "<f2", width)])
        self._hashes: dict[str, NDArray[np.uint64]] = {}
        """Those in each file that has been read or written."""

    def find(self, hashes: Collection[int]) -> dict[int, Array]:
        """The vectors that are on disk for these texts."""
        wanted = np.fromiter(hashes, np.uint64, len(hashes))
        found: dict[int, Array] = {}
        for name in self._names():
            if name not in self._hashes or np.isin(wanted, self._hashes[name]).any():
                records = self._read(name)
                records = records[np.isin(records["hash"], wanted)]
                found.update(zip(records["hash"].tolist(), records["vector"], strict=True))
        return found

    def add(self, vectors: Mapping[int, Array], last_purge: bytes) -> None:
        if vectors:
            self._write(np.array(list(vectors.items()), self._record), last_purge)

    def was_emptied(self) -> bool:
        """Whether our files have gone, as they do in a purge."""
        return bool(self._hashes) and not self._names()

    def is_fragmented(self) -> bool:
        return len(self._names()) > _MOST_FILES

    def merge(self, in_use: Collection[int]) -> None:
        """Make one file of all: the vectors `in_use`, and at most as many others."""
        last_purge, names = self._files.last_purge(), self._names()
        records = np.concatenate([np.empty(0, self._record), *map(self._read, names)])
        records = records[np.unique(records["hash"], return_index=True)[1]]
        is_used = np.isin(records["hash"], np.fromiter(in_use, np.uint64, len(in_use)))
        spare = records[~is_used][: max(len(in_use), _FEWEST_SPARE)]
        if merged := self._write(np.concatenate([records[is_used], spare]), last_purge):
            for name in set(names) - {merged}:
                self._files.discard(name)

    def _names(self) -> list[str]:
        return [name for name in self._files.names() if name.startswith(self._prefix)]

    def _name(self, data: bytes) -> str:
        return self._prefix + xxhash.xxh3_64_hexdigest(data)

    def _read(self, name: str) -> Records:
        data = self._files.read(name) or b""
        if name != self._name(data):
            self._files.discard(name)
            data = b""
        records = np.frombuffer(data, self._record)
        self._hashes[name] = records["hash"].copy()
        return records

    def _write(self, records: Records, last_purge: bytes) -> str | None:
        data = records.tobytes()
        if not self._files.write(name := self._name(data), data, last_purge=last_purge):
            return None
        self._hashes[name] = records["hash"].copy()
        return name
