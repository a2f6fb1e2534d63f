"""Headless Neovim, set up as the docs say."""

import os
import re
import subprocess
import sysconfig
from pathlib import Path

import pytest

from tests.support.memory import put, read

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
FILES = {
    "MEMORY.md": "\ufeff部署😀 [[deploy-stps|步骤]] §\r\nThe legacy importer reads CSV §\r\n",
    "notes/MEMORY.md": "- [Deploy](deploy-steps.md) — how\n",
    "notes/deploy-steps.md": "---\nname: deploy-steps\n---\nMigrate first.\n",
}


def test_a_sitting(require, home, workspace):
    (workspace / ".git").mkdir()
    put(folder := workspace / ".dsh" / "hme", FILES)
    [setup] = re.findall(r"```lua\n(.*?)```", read(HERE.parents[1] / "docs/editors.md"), re.DOTALL)
    put(home, {"init.lua": setup})
    environment = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    environment["PATH"] = sysconfig.get_path("scripts") + os.pathsep + environment["PATH"]
    done = subprocess.run(
        [require("nvim"), "--headless", "-n", "-u", home / "init.lua", "-l", HERE / "neovim.lua"],
        cwd=workspace,
        env=environment,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    assert read(folder / "MEMORY.md") == (
        "\ufeff部署😀 [[release|步骤]] §\r\nBackups follow [[backup-plan]] §\r\n"
    )
    assert read(folder / "archive.md") == "## Lessons\nThe legacy importer reads CSV §\n"
    assert read(folder / "notes/MEMORY.md") == "- [Deploy](release.md) — how\n"
    assert read(folder / "notes/release.md") == "---\nname: release\n---\nMigrate first.\n"
    assert not (folder / "notes/deploy-steps.md").exists()
