"""Finding the three plugins that hme-ls replaces, and taking over their settings."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import tomlkit
import yaml

from hme_ls.hosts.dsh import patch_file
from hme_ls.settings import KEYS, Settings, parse_config
from hme_ls.storage import files
from hme_ls.storage.state import State
from hme_ls.text.document import Document

PATCH = "cordis.patch.yml"
_PLUGINS = {
    "hme-plugin": re.compile(r"^hme$|(?:^|[/\\])hme-plugin(?:$|[/\\])"),
    "dsh-layered-memory": re.compile(r"(?:^|[/\\])(?:dsh-)?layered-memory(?:$|[/\\])"),
    "dsh-hirame": re.compile(r"(?:^|[/\\])(?:dsh-)?hirame(?:$|[/\\])"),
}


class Leftover(NamedTuple):
    plugin: str
    path: str
    """The patch file or the profile's package.json that names it."""
    advice: str

    def __str__(self) -> str:
        return f"{self.plugin} is still configured in {self.path}. {self.advice}"


class _Mention(NamedTuple):
    plugin: str
    path: Path
    row: patch_file.Row | None = None


def leftovers(dsh_home: Path) -> list[Leftover]:
    """The replaced plugins that DSH would still load, or still has a row for."""
    mentions = list(_mentions(dsh_home))
    disabled = {(m.plugin, m.path.parent) for m in mentions if m.row and m.row.is_disabled}
    return list(
        dict.fromkeys(
            Leftover(plugin, str(path), "Delete its row." if row else _removal(plugin, path))
            for plugin, path, row in mentions
            if not {(plugin, path.parent), (plugin, dsh_home)} & disabled
        )
    )


def carry_settings(dsh_home: Path, state: State) -> list[str]:
    """Copy their settings to config.toml, where editors see them too. What is set there stays."""
    found = list(_settings(dsh_home))
    path, said = state.path("config.toml"), list[str]()

    def merged(document: Document | None) -> str | None:
        text = document.text if document else ""
        parse_config(text)
        config = tomlkit.parse(text)
        said.clear()
        for key, value, source in found:
            if not _is_valid(key, value):
                said.append(f"Warning: `{key}` in {source} is no usable setting, so it was left.")
            elif key in config and config[key] != value:
                said.append(f"Warning: `{key}` in {source} differs from {path}, which wins.")
            elif key not in config and value != msgspec.to_builtins(Settings())[key]:
                config[key] = value
                said.append(f"Carried {key} = {json.dumps(value, ensure_ascii=False)} into {path}.")
        return config.as_string() or (text if document else None)

    if found:
        state.rewrite(path, merged)
    return said + [
        f"Warning: any settings in {file} were left, as {rows}."
        for file, rows in _patches(dsh_home)
        if isinstance(rows, Exception)
    ]


def _patches(dsh_home: Path) -> Iterator[tuple[Path, list[patch_file.Row] | Exception]]:
    """The home's patch first, since it overrides a profile's."""
    for path in (dsh_home / PATCH, *sorted(dsh_home.glob(f"profiles/*/{PATCH}"))):
        try:
            document = files.read(str(path))
            yield path, list(patch_file.rows(document.text if document else ""))
        except (ValueError, files.Unreadable) as error:
            yield path, error


def _mentions(dsh_home: Path) -> Iterator[_Mention]:
    for path, rows in _patches(dsh_home):
        if isinstance(rows, Exception):
            continue
        for row in reversed(rows):
            if plugin := _plugin(row.text("id")) or _plugin(row.text("name")):
                yield _Mention(plugin, path, row)
    for path in sorted(dsh_home.glob("profiles/*/package.json")):
        with suppress(OSError, ValueError, AttributeError):
            packages = json.loads(path.read_bytes()).get("dependencies", ())
            yield from (_Mention(name, path) for name in packages if _plugin(name))


def _settings(dsh_home: Path) -> Iterator[tuple[str, Any, str]]:
    plugins, seen = set(), set()
    for plugin, path, row in _mentions(dsh_home):
        plugins.add(_plugin(plugin))
        config = patch_file.child(row.node, "config") if row else None
        # Within a file, the last `config` of a row replaces the earlier ones whole.
        if isinstance(config, yaml.MappingNode) and (plugin, path) not in seen:
            seen.add((plugin, path))
            for key, node in config.value:
                if key.value == "memoryAccess" and _value(node) in ("read", "write"):
                    yield "readOnly", _value(node) == "read", str(path)
                # Switching the old plugin off must not switch its successor off.
                elif key.value != "enabled":
                    yield str(key.value), _value(node), str(path)
    if "dsh-hirame" in plugins and (root := os.environ.get("DSH_HIRAME_MEMORY_ROOT")):
        yield "memoryRoot", root, "DSH_HIRAME_MEMORY_ROOT"


def _value(node: yaml.Node) -> object:
    """None for a value that only DSH can work out, such as a `!!js` expression."""
    with suppress(yaml.YAMLError):
        return yaml.safe_load(yaml.serialize(node))
    return None


def _is_valid(key: str, value: object) -> bool:
    try:
        msgspec.convert({key: value}, Settings)
    except msgspec.ValidationError:
        return False
    return key in KEYS


def _plugin(name: str) -> str | None:
    return next((plugin for plugin, pattern in _PLUGINS.items() if pattern.search(name)), None)


def _removal(package: str, manifest: Path) -> str:
    return f"Run: dsh plugin --profile {manifest.parent.name} remove {package}"
