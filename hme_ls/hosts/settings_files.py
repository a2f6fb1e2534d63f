"""A host's settings file, changed in memory and then saved. All that is not ours stays as it is."""

import os
import re
import tomllib
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar

from hme_ls.dialects.contents import unreadable
from hme_ls.hosts import json_edits
from hme_ls.hosts.json_edits import Path
from hme_ls.real_paths import real_path
from hme_ls.storage import files
from hme_ls.storage.locks import refusing_failures
from hme_ls.text.document import Document

Container = TypeVar("Container", dict[str, Any], list[Any])


def rewrite(path: str, old: Document | None, text: str, *, is_empty: bool) -> None:
    """Save someone's settings, or delete the file if none is left. A symbolic link stays one."""
    if is_empty and not os.path.islink(path):
        files.discard(path)
    else:
        files.write(real_path(path), ((old.bom if old else "") + text).encode())


class SettingsFile(ABC):
    _EMPTY: ClassVar[str]
    """The text that says as much as no file."""

    def __init__(self, path: str) -> None:
        """Refuses a file that cannot be read or parsed."""
        self.path = path
        try:
            self._saved = files.read(path)
            self._text = self._as_read = (
                self._saved.text if self._saved and self._saved.text.strip() else self._EMPTY
            )
            self.get((), dict)
        except (files.Unreadable, ValueError, RecursionError) as error:
            raise unreadable(path, str(error)) from None

    def get(self, path: tuple[str, ...], kind: type[Container]) -> Container:
        """The table or list at `path`, which is empty if there is none. Refuses anything else."""
        value = self._parsed()
        for key in path:
            if not isinstance(value, dict):
                break
            if key not in value:
                return kind()
            value = value[key]
        else:
            if isinstance(value, kind):
                return value
        expected = "a list" if kind is list else "a table of settings"
        raise unreadable(self.path, f"{'.'.join(path) or 'it'} is not {expected}")

    @abstractmethod
    def update(self, path: Path, values: Mapping[str, object]) -> None:
        """Set these keys of the table at `path`, and keep its others."""

    @abstractmethod
    def remove(self, path: Path) -> None:
        """Remove a value, and the tables that held nothing else."""

    def save(self) -> bool:
        """Return whether anything had changed."""
        if self._text == self._as_read:
            return False
        try:
            self._parsed()
        except ValueError:
            raise unreadable(self.path, "hme-ls cannot change it safely; edit it by hand") from None
        is_empty = self._text.strip() == self._EMPTY.strip()
        with refusing_failures():
            rewrite(self.path, self._saved, self._text, is_empty=is_empty)
            if self._saved is None:
                os.chmod(self.path, 0o600)  # The host may come to keep credentials in it.
        return True

    @abstractmethod
    def _parsed(self) -> Any:
        """Raises ValueError."""


class JsonFile(SettingsFile):
    _EMPTY = "{}\n"

    def update(self, path: Path, values: Mapping[str, object]) -> None:
        for key, value in values.items():
            self._text = json_edits.with_value(self._text, (*path, key), value)

    def remove(self, path: Path) -> None:
        self._text = json_edits.without(self._text, path)

    def _parsed(self) -> Any:
        return json_edits.parse(self._text)


class TomlFile(SettingsFile):
    """It changes tables of tables, such as `[mcp_servers.hme]`."""

    _EMPTY = ""

    def update(self, path: Path, values: Mapping[str, object]) -> None:
        import tomlkit

        group, name = map(str, path)
        document = tomlkit.parse(self._text)
        if name in document.get(group, ()):
            table = document[group][name]
            table.update({key: value for key, value in values.items() if table.get(key) != value})
        elif isinstance(document.get(group), tomlkit.items.InlineTable):
            document[group][name] = values
        else:
            self._text += self._section(group, name, values)
            return
        self._text = document.as_string()

    def remove(self, path: Path) -> None:
        import tomlkit

        group, name = map(str, path)
        section = self._section(group, name, self.get((group, name), dict))
        for as_added in (section, section.lstrip()):
            rest = self._text.replace(as_added, "", 1)
            if rest != self._text:
                self._text = rest
                return
        document = tomlkit.parse(self._text)
        del document[group][name]
        self._text = document.as_string()

    def add_default(self, line: str) -> None:
        """Put a line such as `key = 1` before all tables, unless the user has set that key."""
        if not tomllib.loads(line).keys() & self._parsed().keys():
            comments = re.match(r"(?:#.*\n)*", self._text)
            at = comments.end() if comments else 0
            self._text = self._text[:at] + self._with_its_newlines(line) + self._text[at:]

    def remove_default(self, line: str) -> None:
        self._text = self._text.replace(self._with_its_newlines(line), "", 1)

    def _with_its_newlines(self, text: str) -> str:
        return text.replace("\n", "\r\n") if "\r\n" in self._text else text

    def _section(self, group: str, name: str, values: Mapping[str, object]) -> str:
        """Text for the end of the file, which `remove` can take away without a trace."""
        import tomlkit

        gap = "\n" if self._text else ""
        return self._with_its_newlines(gap + tomlkit.dumps({group: {name: values}}))

    def _parsed(self) -> Any:
        return tomllib.loads(self._text)
