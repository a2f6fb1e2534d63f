"""Upgrading while the daemon of 0.1 runs, and a client of 0.1 is connected to it."""

import subprocess
from pathlib import Path

import pytest

from hme_ls import __version__
from tests.support.installation import install
from tests.support.memory import Memory

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
RELEASE = "4fd4d93fc3e8a69cc5b933d59a05487a3974faf9"


@pytest.fixture
def old_package(require, tmp_path):
    command = [require("git"), "archive", RELEASE, "hme_ls"]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("this copy of the repository lacks the commit of 0.1")
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=tmp_path, check=True)
    return tmp_path / "hme_ls"


@pytest.mark.parametrize("folder", ["old", "new"], ids=["in place", "beside it"])
async def test_the_daemon_hands_over_with_all_that_it_held(
    old_package, folder, connect, home, workspace, tmp_path
):
    async def start(command):
        return Memory(await connect(daemon=True, command=command), "hme", home, workspace)

    old = await start(install(tmp_path / "old", old_package)[0])
    entry = await old.replace(await old.add("", "The port is 8080"), "The port is 9090")
    await old.call("memory/read", id=entry["id"])
    assert (await old.call("server/status"))["version"] == "0.1.0"

    new = await start(install(tmp_path / folder)[0])

    statuses = [await client.call("server/status") for client in (new, old)]
    assert {(s["version"], s["pid"]) for s in statuses} == {(__version__, statuses[0]["pid"])}
    assert (await new.call("memory/read", id=entry["id"], peek=True))["uses"] == 1
    await old.call("memory/rollback", id=entry["id"])
    assert await new.texts() == ["The port is 8080"]
    assert [change["action"] for change in await new.changes()] == ["rollback", "replace", "add"]
    assert not (home / ".hme-ls" / "errors.log").exists()
