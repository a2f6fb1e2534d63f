"""Fixtures that run the real DSH runtime."""

import importlib.util
import os

import pytest

from hme_ls.server.client import Session
from tests.dsh import patient_plugin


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
    """Another client of the daemon."""
    with Session(bare.workspace, name="other") as session:
        session.call("server/status")
        yield lambda method, **params: session.call(method, params)


@pytest.fixture
def plugin(tmp_path):
    return patient_plugin.copy_to(tmp_path / "plugin")


@pytest.fixture
def dsh(bare, other, plugin):
    patient_plugin.install(bare, plugin)
    return bare


@pytest.fixture
def configure(home):
    def configure(text):
        (home / ".hme-ls").mkdir(exist_ok=True)
        (home / ".hme-ls" / "config.toml").write_text(text, "utf-8")

    return configure
