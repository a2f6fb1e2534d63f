"""One daemon per user: how it starts, whom it admits and when it leaves."""

import asyncio
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from hme_ls.server import endpoint
from hme_ls.server.endpoint import Endpoint
from tests.support import eventually, frame, hme_ls
from tests.support.installation import install


async def pid(client):
    return (await client.request("server/status"))["pid"]


async def test_sixteen_clients_start_one_daemon(connect, home):
    clients = await asyncio.gather(*(connect(daemon=True) for _ in range(16)))
    assert {await pid(client) for client in clients} == {Endpoint.read().pid}
    state = [home / ".hme-ls", *(home / ".hme-ls" / "daemon").iterdir()]
    assert os.name == "nt" or not [path for path in state if path.stat().st_mode & 0o077]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
async def test_the_daemon_owes_nothing_to_its_first_client(connect, home, workspace):
    for name in ("msgspec", "socket", "subprocess"):
        (workspace / f"{name}.py").write_text("raise SystemExit('shadowed')")
    environment = {"DSH_HOME": workspace}
    first = await connect(
        daemon=True, cwd=workspace, stderr=subprocess.PIPE, environment=environment
    )
    daemon = await pid(first)
    assert daemon != first.process.pid

    process = Path(f"/proc/{daemon}")
    parent, group, session = map(
        int, (process / "stat").read_text().rpartition(")")[2].split()[1:4]
    )
    assert first.process.pid != parent
    assert (group, session) != (os.getpgrp(), os.getsid(0))
    assert (process / "cwd").resolve() == home / ".hme-ls"
    assert b"DSH_HOME" not in (process / "environ").read_bytes()

    first.process.kill()
    assert await asyncio.wait_for(first.process.stderr.read(), 30) == b""
    assert await pid(await connect(daemon=True)) == daemon


async def test_the_forwarder_loads_almost_nothing(probe, connect):
    probe.start_daemon()
    command = [sys.executable, "-X", "importtime", "-c"]

    def loaded(report):
        return {line.rpartition("|")[2].strip() for line in report.decode().splitlines()}

    script = "from hme_ls.__main__ import main; main()"
    client = await connect(daemon=True, command=[*command, script], stderr=subprocess.PIPE)
    client.process.kill()
    extra = loaded(await client.process.stderr.read())
    extra -= loaded(subprocess.run([*command, "pass"], capture_output=True).stderr)
    assert "hme_ls.server.forwarder" in extra
    packages = {name.partition(".")[0] for name in extra}
    assert packages - sys.stdlib_module_names == {"hme_ls"}
    assert not packages & {"argparse", "json", "pathlib", "subprocess", "typing"}


@pytest.mark.parametrize("greeting", [b"", b"n" * 32 + b"wrong".ljust(32) + frame(b"stop")])
async def test_a_caller_without_the_token_gets_nothing(probe, connect, greeting):
    daemon = probe.start_daemon()
    received = b""
    with socket.create_connection(("127.0.0.1", Endpoint.read().port), timeout=30) as stranger:
        stranger.sendall(greeting + frame({"id": 1, "method": "initialize", "params": {}}))
        try:
            while chunk := stranger.recv(4096):
                received += chunk
        except ConnectionResetError:
            pass
    assert len(received) <= 64  # The challenge, and no more.
    assert probe.events() == []
    assert await pid(await connect(daemon=True)) == daemon.pid


async def test_a_listener_without_the_token_learns_nothing():
    ours, impostor = socket.socketpair()
    with ours, impostor:
        impostor.sendall(bytes(64))
        with pytest.raises(ConnectionError, match="token"):
            Endpoint.describe(0).greet(ours)
        assert len(impostor.recv(4096)) == 32  # Our nonce.


async def test_a_dead_daemons_port_is_not_dialled(connect):
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        endpoint.prepare_folders()
        Endpoint.describe(squatter.getsockname()[1]).publish()
        assert await pid(await connect(daemon=True)) == Endpoint.read().pid != os.getpid()
        squatter.setblocking(False)
        with pytest.raises(BlockingIOError):
            squatter.accept()


async def test_it_leaves_when_idle_but_not_before(probe, connect):
    daemon = probe.start_daemon(idle=0.2)
    client = await connect(daemon=True)
    await asyncio.sleep(0.5)
    assert await pid(client) == daemon.pid
    await client.close()
    await eventually(lambda: daemon.poll() == 0)
    assert probe.events() == ["connected", "service closed"]


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot delete a locked file")
async def test_it_leaves_when_its_folder_is_deleted(probe, home):
    daemon = probe.start_daemon(idle=3600)
    shutil.rmtree(home / ".hme-ls")
    await eventually(lambda: daemon.poll() == 0)


async def test_stop(probe, connect, home):
    assert hme_ls("stop").stdout == "No daemon is running.\n"
    assert not list(home.iterdir())
    daemon = probe.start_daemon()
    staying, leaving = await connect(daemon=True), await connect(daemon=True)
    await pid(staying), await pid(leaving)

    assert str(daemon.pid) in hme_ls("stop").stdout
    assert probe.events()[-1] == "service closed"
    assert await leaving.request("shutdown") is None
    leaving.notify("exit")
    assert await leaving.process.wait() == 0
    await asyncio.sleep(0.5)
    assert Endpoint.read().pid == daemon.pid
    assert not endpoint.daemon_is_alive()

    assert await pid(staying) == Endpoint.read().pid != daemon.pid


async def test_a_client_hears_of_a_stop_and_joins_the_next_daemon(connect, workspace):
    client = await connect(daemon=True)
    hme_ls("stop")
    await client.notification("server/didStop")
    hme_ls("status", cwd=workspace)
    assert (await client.notification("memory/didChange"))["workspace"] == str(workspace)


async def test_without_a_daemon_the_forwarder_serves(connect, home):
    (home / ".hme-ls").mkdir()
    (home / ".hme-ls" / "daemon").touch()
    client = await connect(daemon=True, stderr=subprocess.PIPE)
    assert await pid(client) == client.process.pid
    assert await client.close() == 0
    assert b"serving without the daemon" in await client.process.stderr.read()


async def test_a_client_that_stops_reading_is_dropped_alone(probe, connect):
    daemon = probe.start_daemon()
    stalled, other = await connect(daemon=True), await connect(daemon=True)
    pipe = stalled.process._transport.get_pipe_transport(1)
    pipe.pause_reading()
    stalled.notify("probe", flood=100)
    await eventually(lambda: "flooded" in probe.events())
    assert await pid(other) == daemon.pid

    pipe.resume_reading()
    assert await pid(stalled) == daemon.pid
    assert len(stalled.notifications) < 100
    assert probe.events().count("connected") == 3


async def test_a_long_request_holds_up_only_its_client(probe, connect):
    daemon = probe.start_daemon()
    busy, other = await connect(daemon=True), await connect(daemon=True)
    busy.notify("probe", hold="write")
    await eventually(lambda: "began write" in probe.events())
    busy.process.kill()
    assert await pid(other) == daemon.pid
    probe.release()
    await eventually(lambda: "ended write" in probe.events())


async def test_a_newer_version_takes_over_and_stays(probe, connect, tmp_path):
    probe.start_daemon()
    old = await connect(daemon=True)
    command, code = install(tmp_path / "newer")
    (code / "__init__.py").write_text("__version__ = '10.0.0'\n")
    new = await connect(daemon=True, command=command)
    status = await new.request("server/status")
    assert status["version"] == "10.0.0"
    assert probe.events()[-1] == "service closed"
    assert await pid(old) == await pid(await connect(daemon=True)) == status["pid"]

    # Going back, in place: a daemon that has lost its code gives way, and `new` soon accepts that.
    (code / "__init__.py").write_text("__version__ = '9.0'\n")
    status = await (await connect(daemon=True, command=command)).request("server/status")
    assert status["version"] == "9.0"
    settled = await pid(new)
    assert await pid(old) == await pid(new) == Endpoint.read().pid == settled


async def test_a_daemon_that_cannot_start_is_not_waited_for(connect, tmp_path):
    command, code = install(tmp_path / "broken")
    (code / "server" / "daemon.py").write_text("raise SystemExit(1)")
    client = await connect(daemon=True, command=command, stderr=subprocess.PIPE)
    await client.request("server/status")
    assert b"it did not start" in await client.process.stderr.readline()
