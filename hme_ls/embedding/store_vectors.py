"""Keeping one store's vectors in step with its entries, a short step at a time."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile

from hme_ls.background import Background
from hme_ls.embedding.encoder import Encoder
from hme_ls.embedding.model_files import ModelError
from hme_ls.embedding.models import Model
from hme_ls.embedding.vector_cache import VectorCache, text_hash
from hme_ls.embedding.weights import Array
from hme_ls.search.vectors import VectorIndex
from hme_ls.storage.derived import Derived

MOST_TOKENS = 256
_ENTRIES_LOOKED_UP = 1500
_CHARACTERS_ENCODED = 500
_SMALL_CHANGE = 8
"""Up to this many changed entries are finished before anything that was already waiting."""
_SAVING_SECONDS = 1.0


@dataclass
class _Unfinished:
    key: str
    texts: list[str]
    vectors: list[Array | None]


_Text = tuple[_Unfinished, int]
"""An entry, and the position of one of its texts."""


class StoreVectors:
    """`texts_of` gives the texts to encode for a key as they are now, head first, or none.

    `note` may be called from any thread. All other work is done by the background queue.
    """

    def __init__(
        self,
        model: Model,
        encoder: Encoder,
        files: Derived,
        texts_of: Callable[[str], list[str]],
        background: Background,
    ) -> None:
        self.model, self.encoder = model, encoder
        self.index = VectorIndex(encoder.width)
        self._files = files
        self._cache = VectorCache(files, encoder.checksum, encoder.width)
        self._texts_of, self._background = texts_of, background
        self._lock = threading.Lock()
        self._changed: dict[str, None] = {}
        """Keys that have yet to be looked at. `_lock` guards this and `_looking_at`."""
        self._looking_at = 0
        self._unfinished: dict[str, _Unfinished] = {}
        self._queue: deque[_Text] = deque()
        self._hashes: dict[str, list[int]] = {}
        self._unsaved: list[tuple[str, str, Array]] = []
        self._saved_at = time.monotonic()

    @property
    def waiting(self) -> int:
        """About how many entries lack some of their vectors. 0 is exact."""
        with self._lock:
            return len(self._changed) + self._looking_at + len(self._unfinished)

    def note(self, keys: Iterable[str]) -> None:
        """These entries have come, changed or gone."""
        with self._lock:
            self._changed.update(dict.fromkeys(keys))
        self._background.submit(self, self._work())

    def _work(self) -> Iterator[None]:
        while self.model.encoder and (self._changed or self._queue):
            try:
                if self._changed:
                    self._look_up()
                else:
                    self._encode()
            except ModelError as error:
                self.model.fail(error)
            yield
        self._background.submit(self._cache, self._tidy(), delay=_SAVING_SECONDS)

    def _tidy(self) -> Iterator[None]:
        if self.model.encoder:
            self._save()
            if self._cache.is_fragmented():
                self._cache.merge({one for hashes in self._hashes.values() for one in hashes})
        yield

    def _look_up(self) -> None:
        """Give changed entries the vectors that are on disk, and queue the texts that have none."""
        with self._lock:
            keys = list(islice(self._changed, _ENTRIES_LOOKED_UP))
            for key in keys:
                del self._changed[key]
            self._looking_at = len(keys)
        self._save()
        texts = {key: self._texts_of(key) for key in keys}
        self._hashes.update({key: list(map(text_hash, texts[key])) for key in keys})
        found = self._cache.find([hashed for key in keys for hashed in self._hashes[key]])
        heads: list[_Text] = []
        passages: list[_Text] = []
        for key in keys:
            entry = _Unfinished(key, texts[key], list(map(found.get, self._hashes[key])))
            self._unfinished[key] = entry
            self._publish(entry)
            for row, vector in enumerate(entry.vectors):
                if vector is None:
                    (passages if row else heads).append((entry, row))
        is_small = len(keys) <= _SMALL_CHANGE
        self._queue.extendleft(reversed(heads + passages if is_small else heads))
        self._queue.extend(() if is_small else passages)
        self._looking_at = 0

    def _encode(self) -> None:
        batch, size = [], 0
        while self._queue and size < _CHARACTERS_ENCODED:
            entry, row = self._queue.popleft()
            if self._unfinished.get(entry.key) is entry:
                batch.append((entry, row))
                size += len(entry.texts[row].encode("utf-8", "ignore"))
        if batch:
            texts = [entry.texts[row] for entry, row in batch]
            layers = self.encoder.encode_in_steps(texts, MOST_TOKENS)
            *_, vectors = self._background.giving_way(layers, after=0)
            for (entry, row), vector in zip(batch, vectors, strict=True):
                entry.vectors[row] = vector
                self._unsaved.append((entry.key, entry.texts[row], vector))
        if not self._queue or time.monotonic() > self._saved_at + _SAVING_SECONDS:
            self._save()
        for entry in {entry.key: entry for entry, _ in batch}.values():
            self._publish(entry)

    def _publish(self, entry: _Unfinished) -> None:
        """Let searches see an entry's vectors, as far as they have no gap."""
        ready = [v for v in takewhile(lambda v: v is not None, entry.vectors) if v is not None]
        self.index.put(entry.key, ready)
        if len(ready) == len(entry.vectors):
            del self._unfinished[entry.key]
        if not entry.texts:
            del self._hashes[entry.key]

    def _save(self) -> None:
        """Nothing is written for an entry that has gone meanwhile, as it may have been purged."""
        last_purge = self._files.last_purge()
        texts = {key: self._texts_of(key) for key in {key for key, _, _ in self._unsaved}}
        vectors = {text_hash(t): vector for key, t, vector in self._unsaved if t in texts[key]}
        if self._cache.was_emptied():
            for key, hashes in self._hashes.items():
                if hashes == list(map(text_hash, self._texts_of(key))):
                    vectors.update(zip(hashes, self.index.vectors(key), strict=False))
        self._cache.add(vectors, last_purge)
        self._unsaved, self._saved_at = [], time.monotonic()
