"""Commands inside an agent's sandbox, and their neighbours outside it."""

import json
import subprocess
import sys

import pytest

from hme_ls.server import endpoint
from hme_ls.server.endpoint import Endpoint
from tests.support import HME_LS, hme_ls

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is for Linux")


@pytest.fixture
def sandboxed(require, workspace):
    """Runs a command that can write only to the workspace, and to the folders given."""

    def run(*arguments, writable=(), flags=()):
        binds = [word for folder in (workspace, *writable) for word in ("--bind", folder, folder)]
        sandbox = [require("bwrap"), "--ro-bind", "/", "/", "--dev", "/dev", *binds, *flags]
        command = [*sandbox, "--chdir", workspace, *HME_LS, *arguments]
        return subprocess.run(command, capture_output=True, text=True, timeout=60)

    return run


def server_pid(result):
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)["pid"]


@pytest.mark.parametrize("home_is_writable", [False, True])
def test_without_loopback_a_command_serves_itself(home, workspace, sandboxed, home_is_writable):
    daemon = server_pid(hme_ls("status", "--json", cwd=workspace))
    writable = [home] * home_is_writable
    inside = sandboxed("status", "--json", writable=writable, flags=["--unshare-net"])
    assert server_pid(inside) != daemon == Endpoint.read().pid


def test_a_sandbox_that_protects_the_home_folder_starts_no_daemon(home, sandboxed):
    (home / ".hme-ls").mkdir(0o700)
    server_pid(sandboxed("status", "--json", writable=[home / ".hme-ls"]))
    assert not endpoint.daemon_is_alive()


def test_nor_does_one_that_ends_with_its_last_process(home, sandboxed):
    flags = ["--unshare-pid", "--proc", "/proc"]
    server_pid(sandboxed("status", "--json", writable=[home], flags=flags))
    assert not (home / ".hme-ls" / "daemon" / "alive.lock").exists()


def test_a_daemon_in_a_sandbox_serves_nobody_outside(home, sandboxed, tmp_path):
    daemon = server_pid(sandboxed("status", "--json", writable=[home]))
    assert Endpoint.read().pid == daemon
    other = tmp_path / "other"
    other.mkdir()
    added = hme_ls("add", "Written from outside", cwd=other)
    assert added.returncode == 0, added.stderr
    assert "Written from outside" in (other / ".dsh" / "hme" / "MEMORY.md").read_text()


def test_a_daemon_that_lives_but_cannot_be_reached_is_not_waited_for(home, workspace, sandboxed):
    """One that does not say where it runs, as on systems without namespaces."""
    daemon = server_pid(hme_ls("status", "--json", cwd=workspace))
    card = home / ".hme-ls" / "daemon" / "endpoint"
    card.write_text(card.read_text().rpartition("\n")[0])
    inside = sandboxed("status", "--json", writable=[home], flags=["--unshare-net"])
    assert server_pid(inside) != daemon
