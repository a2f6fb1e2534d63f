"""Keeping a store's word index and vectors in step with its entries, once something needs them.

An editor that never searches never loads NumPy, nor pays for either.
"""

import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING

from hme_ls import __version__
from hme_ls.background import Background
from hme_ls.dialects.contents import Contents
from hme_ls.embedding.entry_texts import texts_to_encode
from hme_ls.embedding.models import Model
from hme_ls.storage import derived
from hme_ls.storage.state import State

if TYPE_CHECKING:
    from hme_ls.embedding.encoder import Encoder
    from hme_ls.embedding.store_vectors import StoreVectors
    from hme_ls.search.index import Searchable, SearchIndex

_WORTH_SAVING = 500_000
"""Characters that had to be analysed, which takes about a tenth of a second."""
_SLOW_TO_ANALYSE = 4 * _WORTH_SAVING


class Indexer:
    def __init__(self, background: Background) -> None:
        self._background = background
        self._building = threading.Lock()
        """Held while the word index is brought up to date."""
        self._noting = threading.Lock()
        """Guards the fields below."""
        self._contents: Contents | None = None
        self._index: SearchIndex | None = None
        self._behind: set[str] | None = None
        """The ids that have changed since the word index was updated. None until there is one."""
        self._vectors: StoreVectors | None = None

    def note(self, contents: Contents) -> None:
        """The store has new contents."""
        with self._noting:
            if contents is self._contents:
                return
            self._contents = contents
            if self._behind is not None:
                self._behind |= contents.touched
            if self._vectors and contents.touched:
                self._vectors.note(contents.touched)

    def words(self, state: State, state_folder: str, last_purge: bytes) -> "SearchIndex":
        """The word index, up to date. That of a large store is kept on disk between runs."""
        with self._building:
            with self._noting:
                contents, behind, self._behind = self._contents, self._behind, set()
            if self._index is None:
                files = derived.Derived(state, derived.WORD_INDEX, state_folder)
                self._index = self._built(list(self._searchables(contents)), files, last_purge)
            elif contents and behind:
                gone = [id for id in behind if id not in contents.entries]
                self._index.update(self._searchables(contents, sorted(behind)), gone)
            return self._index

    def is_slow_to_build(self) -> bool:
        """Whether `words` may take more than a moment, as the first time in a large store."""
        entries = self._contents.entries if self._contents and self._index is None else {}
        return sum(len(entry.text) for entry in entries.values()) > _SLOW_TO_ANALYSE

    def vectors(self, model: Model) -> "StoreVectors | None":
        """The vectors that `model` has made or is making, if `start_vectors` was called for it."""
        vectors = self._vectors
        return vectors if vectors and vectors.model is model else None

    def start_vectors(
        self, model: Model, encoder: "Encoder", files: derived.Derived
    ) -> "StoreVectors":
        from hme_ls.embedding.store_vectors import StoreVectors

        with self._noting:
            if (vectors := self.vectors(model)) is None:
                vectors = StoreVectors(model, encoder, files, self._texts_of, self._background)
                vectors.note(self._contents.entries if self._contents else ())
                self._vectors = vectors
            return vectors

    def save_vectors(self) -> None:
        """Write those of the remaining entries again, after a purge has deleted all."""
        if self._vectors:
            self._vectors.note(())

    def _built(
        self, entries: list["Searchable"], files: derived.Derived, last_purge: bytes
    ) -> "SearchIndex":
        from hme_ls.search import saved_index

        # Another version of either may cut text into other terms.
        name = f"{__version__}-{saved_index.STEMMER_VERSION}.npz"
        index = saved_index.loaded(files.path(name), entries)
        missing = [entry for entry in entries if entry.key not in index.slots]
        index.update(self._background.giving_way(missing))
        if sum(len(entry.text) for entry in missing) >= _WORTH_SAVING:
            parts = saved_index.dumped(index)
            for old in files.names():
                files.discard(old)
            files.write(name, *parts, last_purge=last_purge)
        return index

    def _texts_of(self, id: str) -> list[str]:
        entry = self._contents.entries.get(id) if self._contents else None
        return texts_to_encode(entry) if entry else []

    def _searchables(
        self, contents: Contents | None, ids: list[str] | None = None
    ) -> Iterator["Searchable"]:
        """The words of all entries, or of those among `ids` that still exist."""
        from hme_ls.search.analysis import Searchable

        if contents is None:
            return
        entries = contents.entries.values() if ids is None else map(contents.entries.get, ids)
        for entry in self._background.giving_way(filter(None, entries)):
            title, summary, body = contents.searchable(entry)
            if entry.name is None:  # A heading says no more about a fact than its own words do.
                title, summary, body = "", "", "\n".join(filter(None, (body, summary, title)))
            elif entry.evidence:  # Many notes share theirs: "the tests passed".
                body = entry.text + body[len(entry.text) :].replace(entry.evidence, "", 1)
            yield Searchable(entry.id, body, title, summary, entry.evidence)
