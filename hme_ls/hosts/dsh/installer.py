"""Installing the DSH plugin: one row in the DSH home's patch file, which every profile applies."""

import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path

import yaml

import hme_ls
from hme_ls.dialects.contents import unreadable
from hme_ls.errors import InvalidParams
from hme_ls.hosts import settings_files
from hme_ls.hosts.dsh import patch_file, replaced_plugins
from hme_ls.hosts.host import executable
from hme_ls.storage import files
from hme_ls.storage.locks import refusing_failures
from hme_ls.storage.state import State
from hme_ls.text.document import Document

ROW_ID = "hme-ls"
_OLDEST_DSH = (0, 2)
_AGAIN = "Run `hme-ls install dsh` again."


def install(folder: str) -> list[str]:
    """Add the row, or point the one that is there at this installation."""
    patch = Path(folder, replaced_plugins.PATCH)
    plugin, command = str(plugin_file()), str(executable())
    document, row = _read(patch)
    text = document.text if document else ""
    if row is None:
        new = patch_file.with_row(text, ROW_ID, plugin, command)
    else:
        name_node, command_node = patch_file.child(row.node, "name"), _command_node(row)
        if name_node is None or command_node is None:
            raise InvalidParams(f"The {ROW_ID} row in {patch} is incomplete. Delete it and retry.")
        new = patch_file.with_values(text, {name_node: plugin, command_node: command})
    # Settings first: the plugin must never run without those that say where memory is.
    carried = replaced_plugins.carry_settings(patch.parent, State(str(Path.home())))
    _write(patch, document, new, has_row=True)
    done = (
        f"Installed in {patch}. Restart DSH." if new != text else f"Already installed in {patch}."
    )
    return [
        done,
        *carried,
        *(f"Warning: {old}" for old in replaced_plugins.leftovers(patch.parent)),
    ]


def uninstall(folder: str) -> list[str]:
    patch = Path(folder, replaced_plugins.PATCH)
    document, row = _read(patch)
    if document is None or row is None:
        return [f"Not installed in {patch}."]
    _write(patch, document, patch_file.without(document.text, row), has_row=False)
    return [f"Removed from {patch}. Memory and settings stay as they are."]


def inspect(folder: str) -> tuple[bool, list[str]]:
    """Whether the row is there, and what stands in its way. Refuses an unreadable patch file."""
    patch = Path(folder, replaced_plugins.PATCH)
    _, row = _read(patch)
    leftovers = list(map(str, replaced_plugins.leftovers(patch.parent)))
    if row is None:
        return False, leftovers
    plugin, command, problems = row.text("name"), patch_file.scalar(_command_node(row)), []
    if not os.path.isfile(plugin):
        problems.append(f"The plugin file {plugin} is missing. {_AGAIN}")
    if not _version(command).startswith("hme-ls "):
        problems.append(f"The executable {command} does not run. {_AGAIN}")
    if row.is_disabled:
        problems.append(f"The row is switched off. Delete its `disabled` in {patch}.")
    return True, problems + leftovers


def version_problems(program: str) -> list[str]:
    found = re.search(r"(\d+)\.(\d+)\.\S+", _version(program))
    if found is None or (int(found[1]), int(found[2])) >= _OLDEST_DSH:
        return []
    oldest = ".".join(map(str, _OLDEST_DSH))
    return [
        f"{program} is DSH {found[0]}, older than hme-ls supports. Upgrade it to {oldest} or later."
    ]


def plugin_file() -> Path:
    """Inside the package in a wheel, and beside it in a checkout."""
    package = Path(hme_ls.__file__).parent
    for base in (package, package.parent):
        if (file := base / "clients" / "dsh" / "index.js").is_file():
            return file
    raise InvalidParams("This installation lacks the DSH plugin. Install hme-ls again.")


def _read(patch: Path) -> tuple[Document | None, patch_file.Row | None]:
    try:
        document = files.read(str(patch))
        return document, _own_row(document.text if document else "")
    except (files.Unreadable, ValueError) as error:
        raise unreadable(str(patch), str(error)) from None


def _own_row(text: str) -> patch_file.Row | None:
    ours = (row for row in patch_file.rows(text) if row.is_inserted and row.text("id") == ROW_ID)
    return next(ours, None)


def _command_node(row: patch_file.Row) -> yaml.Node | None:
    return patch_file.child(patch_file.child(row.node, "config"), "command")


def _write(patch: Path, old: Document | None, text: str, *, has_row: bool) -> None:
    """A patch file that DSH cannot read would stop it from starting, so the result is checked."""
    is_right = False
    with suppress(ValueError):
        is_right = (_own_row(text) is not None) == has_row
    if not is_right:
        raise InvalidParams(f"{patch} cannot be changed safely. Edit its {ROW_ID} row by hand.")
    if old is None or text != old.text:
        with refusing_failures():
            settings_files.rewrite(str(patch), old, text, is_empty=not text)


def _version(program: str) -> str:
    """What a program prints for `--version`, or "" if it does not run."""
    quietly = os.environ | {"DSH_TELEMETRY_DISABLED": "1"}
    try:
        command = [program, "--version"]
        done = subprocess.run(command, input=b"", capture_output=True, timeout=10, env=quietly)
    except (OSError, subprocess.SubprocessError):
        return ""
    return done.stdout.decode(errors="replace")
