"""The plugin with long deadlines, so that no test depends on the speed of the machine."""

import re
import shutil
from contextlib import contextmanager

from hme_ls.hosts.dsh.installer import plugin_file

_SWITCHABLE = r"""let \1 = 60_000;
(globalThis.useShipped ??= {}).\1 = (isOn) => { \1 = isOn ? \2 : 60_000; };"""


def copy_to(folder):
    shutil.copytree(plugin_file().parent, folder, ignore=shutil.ignore_patterns("node_modules"))
    _replace(folder / "sidecar.js", r"const (\w+_DEADLINE) = ([\d_]+);", _SWITCHABLE)
    _replace(folder / "connection.js", r"(?<=LONGEST_SILENCE = )[\d_]+", "20_000")
    return folder


def install(rig, copy):
    """Run `hme-ls install dsh`, and point its row at the copy."""
    rig.hme_ls("install", "dsh", "--no-model")
    row = rig.home / ".dsh" / "cordis.patch.yml"
    _replace(row, re.escape(str(plugin_file().parent)), str(copy))


@contextmanager
def as_shipped(rig, deadline):
    """Give one deadline its real length, for turns in which nothing can meet it."""
    assert rig.remote("useShipped", deadline, True) == "done"
    yield
    assert rig.remote("useShipped", deadline, False) == "done"


def _replace(file, pattern, replacement):
    text, count = re.subn(pattern, replacement, file.read_text("utf-8"))
    assert count, f"{file} lacks {pattern}"
    file.write_text(text, "utf-8")
