"""Fixtures that run the real DSH runtime."""

import importlib.util
import os
import re
import shutil

import pytest

from hme_ls.hosts.dsh.installer import plugin_file
from hme_ls.server.client import Session


@pytest.fixture
def bare(home, workspace, tmp_path, require):
    """DSH without hme-ls."""
    if importlib.util.find_spec("deepseek_harness") is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the dsh-tests extra is missing")
    require("bwrap")
    from tests.dsh.rig import Rig

    with Rig(tmp_path) as rig:
        yield rig


@pytest.fixture
def other(bare):
    """Another client. It starts the daemon, so that no deadline has to allow for that."""
    with Session(bare.workspace, name="other") as session:
        session.call("server/status")
        yield lambda method, **params: session.call(method, params)


@pytest.fixture
def hasty(bare, other):
    """DSH with the plugin as it ships, for the tests of its deadlines."""
    bare.hme_ls("install", "dsh", "--no-model")
    return bare


@pytest.fixture
def dsh(hasty, tmp_path):
    """DSH with a copy of the plugin that waits a minute, as the machine may be busy."""
    shipped, copy = plugin_file().parent, tmp_path / "plugin"
    shutil.copytree(shipped, copy, ignore=shutil.ignore_patterns("node_modules"))
    sidecar, patch = copy / "sidecar.js", hasty.home / ".dsh" / "cordis.patch.yml"
    source, count = re.subn(r"(?<=_DEADLINE = )[\d_]+", "60_000", sidecar.read_text("utf-8"))
    assert count
    sidecar.write_text(source, "utf-8")
    patch.write_text(patch.read_text("utf-8").replace(str(shipped), str(copy)), "utf-8")
    return hasty


@pytest.fixture
def configure(home):
    def configure(text):
        (home / ".hme-ls").mkdir(exist_ok=True)
        (home / ".hme-ls" / "config.toml").write_text(text, "utf-8")

    return configure
