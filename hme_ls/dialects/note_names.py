"""The names that a store's notes answer to, and how closely a given name fits one."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from hme_ls.text.markdown import normal_target
from hme_ls.text.names import bare_name, composed, fold_name


class NameMatch(IntEnum):
    """How a name fits a note. The lower, the closer."""

    NAME = 0
    FILE = 1
    """The file's name without `.md`, with or without the folders that lead to it."""
    FOLDED = 2
    """Either of those, ignoring case and the difference between spaces, `_` and `-`."""
    UNPREFIXED = 3
    """The same without a type prefix such as `feedback_`."""
    ALIAS = 4
    """Its title, or one of its `aliases`."""


class Spellings(NamedTuple):
    """What one note is called. `file` is its path in the store without `.md`, if it has its own."""

    name: str
    file: str
    aliases: tuple[str, ...]

    def keys(self) -> set[str]:
        """Where the note is filed in a `NameTable`."""
        return set(map(name_key, filter(None, {self.name, self.file, *self.aliases})))

    def match(self, asked: str) -> NameMatch | None:
        asked = composed(asked.strip())
        if asked == self.name:
            return NameMatch.NAME
        path = normal_target(asked).lstrip("./") if "/" in asked or "\\" in asked else asked
        # `ops/deploy` is compared with the last two parts of the file's path.
        file = "/".join(composed(self.file).split("/")[-1 - path.count("/") :])
        if path == file:
            return NameMatch.FILE
        for match, fold in ((NameMatch.FOLDED, fold_name), (NameMatch.UNPREFIXED, bare_name)):
            if fold(asked) == fold(self.name) or (file and fold(path) == fold(file)):
                return match
        return NameMatch.ALIAS if fold_name(asked) in map(fold_name, self.aliases) else None


def name_key(name: str) -> str:
    """What all spellings of a name share: `ops/Feedback_Deploy.md` gives `deploy`."""
    return bare_name(name.replace("\\", "/").rpartition("/")[2])


class NameTable:
    """The ids of the notes under each key. A copy shares its lists until it changes one."""

    def __init__(self, ids_by_key: dict[str, list[str]]) -> None:
        self.ids_by_key = ids_by_key
        self._unshared: set[str] = set()

    def copy(self) -> "NameTable":
        self._unshared = set()
        return NameTable(self.ids_by_key.copy())

    def ids(self, key: str) -> Sequence[str]:
        return self.ids_by_key.get(key, ())

    def refile(self, id: str, old_keys: set[str], new_keys: set[str]) -> None:
        for key in new_keys - old_keys:
            self._own(key).append(id)
        for key in old_keys - new_keys:
            self._own(key).remove(id)
            if not self.ids_by_key[key]:
                del self.ids_by_key[key]
                self._unshared.remove(key)

    def _own(self, key: str) -> list[str]:
        if key not in self._unshared:
            self.ids_by_key[key] = list(self.ids_by_key.get(key, ()))
            self._unshared.add(key)
        return self.ids_by_key[key]
