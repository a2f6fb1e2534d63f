"""Keeping a store's search index in step with its entries, at the moment it is needed."""

import threading
from operator import itemgetter
from typing import TYPE_CHECKING

from hme_ls.dialects.contents import Contents
from hme_ls.dialects.notes.pointers import parse_pointer
from hme_ls.model import Entry

if TYPE_CHECKING:
    from hme_ls.search.index import SearchIndex

_FEW = 8


class Indexer:
    """An editor that never searches never loads NumPy, nor pays for an index."""

    def __init__(self) -> None:
        self._index: SearchIndex | None = None
        self._contents: Contents | None = None
        self._behind: set[str] = set()
        self._noting = threading.Lock()
        self._building = threading.Lock()

    def note(self, contents: Contents) -> None:
        with self._noting:
            if self._index is not None and contents is not self._contents:
                self._behind |= contents.touched
            self._contents = contents

    def index(self) -> "SearchIndex":
        from hme_ls.search.index import Searchable, SearchIndex

        with self._building:
            with self._noting:
                entries = self._contents.entries if self._contents else {}
                ids = sorted(self._behind) if self._index is not None else list(entries)
                index = self._index = SearchIndex() if self._index is None else self._index
                self._behind = set()
            if ids:
                present = filter(None, map(entries.get, ids))
                items = (Searchable(e.id, e.text, e.name or "", _summary(e)) for e in present)
                index.update(items, [id for id in ids if id not in entries])
            return index

    def similar(self, text: str, threshold: float) -> list[tuple[str, float]]:
        """Comparing with the latest few entries is quicker than indexing each as it comes."""
        from hme_ls.search.similarity import similarity

        with self._building, self._noting:
            index, behind, contents = self._index, set(self._behind), self._contents
        if index is None or contents is None or len(behind) > _FEW:
            return self.index().similar(text, threshold)
        found = [pair for pair in index.similar(text, threshold) if pair[0] not in behind]
        for entry in filter(None, map(contents.entries.get, sorted(behind))):
            if (score := similarity(text, entry.text)) >= threshold:
                found.append((entry.id, score))
        return sorted(found, key=itemgetter(1), reverse=True)


def _summary(entry: Entry) -> str:
    """The description, and the hook too when someone has written it in other words."""
    if not entry.pointer or entry.pointer.endswith(entry.description or "\n"):
        return entry.description
    pointer = parse_pointer(entry.pointer)
    return f"{entry.description} {pointer.hook}" if pointer else entry.description
