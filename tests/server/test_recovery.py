"""Clients carry on when the daemon ends under them."""

import asyncio
import os
import signal
import subprocess
import sys

import pytest

from hme_ls.server import endpoint
from hme_ls.server.client import CallError, Session
from tests.support import RpcError, eventually, frame, hme_ls
from tests.support.memory import put


async def test_an_editor_is_restored_unprompted(probe, connect):
    probe.start_daemon()
    editor = await connect(daemon=True, editor=True, options={"readOnly": True})
    for uri in ("untitled:kept", "untitled:closed"):
        document = {"uri": uri, "languageId": "markdown", "version": 0, "text": "old"}
        editor.notify("textDocument/didOpen", textDocument=document)
    for n in range(1, 41):
        version = {"uri": "untitled:kept", "version": n}
        changes = [{"text": f"新 {n}"}]
        editor.notify("textDocument/didChange", textDocument=version, contentChanges=changes)
    editor.notify("textDocument/didClose", textDocument={"uri": "untitled:closed"})
    hello = await editor.request("probe", show="hello")

    probe.crash_and_replace()
    await eventually(lambda: probe.events().count("connected") == 2)
    assert await editor.request("probe", show="documents") == {"untitled:kept": [40, "新 40"]}
    assert await editor.request("probe", show="hello") == hello


@pytest.mark.parametrize("text_comes_first", [False, True])
async def test_each_long_file_is_restored_as_it_was_last_typed(probe, connect, text_comes_first):
    probe.start_daemon()
    editor = await connect(daemon=True, editor=True)
    uris, typed = ["untitled:a", "untitled:b"], {}
    for uri in uris:
        document = {"uri": uri, "languageId": "markdown", "version": 0, "text": ""}
        editor.notify("textDocument/didOpen", textDocument=document)
    for n, uri in enumerate([*uris, *uris, uris[0]], 1):
        typed[uri] = [n, '{"uri":"untitled:b"}' + str(n) * 70_000 + ',"uri":"untitled:b"']
        params = [("textDocument", {"uri": uri, "version": n})]
        params.insert(0 if text_comes_first else 1, ("contentChanges", [{"text": typed[uri][1]}]))
        editor.notify("textDocument/didChange", **dict(params))
    assert await editor.request("probe", show="documents") == typed

    probe.crash_and_replace()
    await eventually(lambda: probe.events().count("connected") == 2)
    assert await editor.request("probe", show="documents") == typed


async def test_an_editor_catches_up_with_what_changed_between_daemons(connect, workspace):
    put(workspace / ".dsh" / "hme", {"MEMORY.md": "See [[gone]] §\n", "archive.md": "[[lost]] §\n"})
    capabilities = {"textDocument": {"publishDiagnostics": {}}}
    editor = await connect(daemon=True, editor=True, capabilities=capabilities)

    def flagged():
        published = [n["params"] for n in editor.notifications if "Diagnostics" in n["method"]]
        latest = {params["uri"].rpartition("/")[2]: params["diagnostics"] for params in published}
        return {name for name, diagnostics in latest.items() if diagnostics}

    await eventually(lambda: flagged() == {"MEMORY.md", "archive.md"})
    hme_ls("stop")
    put(workspace / ".dsh" / "hme", {"MEMORY.md": "Mended §\n"})
    await editor.request("server/status")
    assert await editor.notification("memory/didChange") == {
        "workspace": str(workspace),
        "paths": [],
    }
    await eventually(lambda: flagged() == {"archive.md"})


async def test_only_harmless_requests_are_repeated(probe, connect):
    probe.start_daemon()
    client = await connect(daemon=True)
    calls = [
        client.request("probe/depends", hold="add", harmless=True),
        client.request("probe/depends", hold="replace", harmless=False),
        client.request("probe/once", hold="remove"),
        client.request("probe", hold="read"),
    ]
    answers = asyncio.gather(*calls, return_exceptions=True)
    await eventually(lambda: "began add" in probe.events())
    daemon = probe.crash_and_replace()
    probe.release()
    add, replace, remove, read = await answers
    assert add == read == daemon.pid
    assert replace.reason == remove.reason == "interrupted"
    assert not {"began replace", "began remove"} & set(probe.events())


async def test_requests_that_share_an_id_each_get_their_answer(probe, connect):
    probe.start_daemon()
    client = await connect(daemon=True)
    quick = frame({"id": 1, "method": "probe", "params": {"n": 1}})
    held = frame({"id": 1, "method": "probe", "params": {"hold": "second"}})
    first, second = client.expect(1), client.expect(1)
    client.send_raw(quick + held)
    assert await first == {"n": 1}
    await eventually(lambda: "began second" in probe.events())
    daemon = probe.crash_and_replace()
    probe.release()
    assert await asyncio.wait_for(second, 30) == daemon.pid


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM")
async def test_an_orderly_end_finishes_one_request_and_passes_on_the_rest(probe, connect):
    daemon = probe.start_daemon()
    client = await connect(daemon=True)
    answers = asyncio.gather(
        client.request("probe/once", hold="first"),
        client.request("probe/once", hold="second"),
    )
    await eventually(lambda: "began first" in probe.events())
    changing = endpoint.lock(endpoint.CHANGING, 30)
    daemon.terminate()
    await eventually((probe.home / "closing").exists)
    probe.release()
    assert daemon.wait() == 0
    successor = probe.start_daemon()
    os.close(changing)
    assert await answers == [daemon.pid, successor.pid]
    assert probe.events()[2:4] == ["ended first", "service closed"]


async def test_the_forwarder_starts_the_next_daemon_itself(connect):
    client = await connect(daemon=True)
    first = (await client.request("server/status"))["pid"]
    os.kill(first, getattr(signal, "SIGKILL", signal.SIGTERM))
    assert (await client.request("server/status"))["pid"] not in (first, client.process.pid)


@pytest.mark.slow
async def test_a_request_that_keeps_killing_the_daemon_is_given_up(probe, connect):
    probe.start_daemon()
    client = await connect(daemon=True)
    answer = asyncio.ensure_future(client.request("probe", hold="poison"))
    for crashes in range(1, 6):
        await eventually(lambda n=crashes: probe.events().count("began poison") == n)
        daemon = probe.crash_and_replace()
    with pytest.raises(RpcError, match="keeps ending"):
        await answer
    assert (await client.request("server/status"))["pid"] == daemon.pid


async def test_a_refused_replay_is_explained_and_tried_again(probe, connect, home):
    probe.start_daemon()
    client = await connect(daemon=True)
    (home / "broken").touch()
    daemon = probe.crash_and_replace()
    with pytest.raises(RpcError, match="settings are broken"):
        await client.request("server/status")
    (home / "broken").unlink()
    assert (await client.request("server/status"))["pid"] == daemon.pid


async def test_a_session_uses_the_daemon_and_outlives_it(probe, workspace):
    probe.start_daemon()
    with Session(workspace, name="cli") as session:
        hello = session.call("probe", {"show": "hello"})
        assert (hello["name"], hello["roots"]) == ("cli", [str(workspace)])
        assert session.call("probe", {"flood": 1}) is None
        with pytest.raises(CallError) as refused:
            session.call("probe", {"refuse": "No."})
        assert (str(refused.value), refused.value.reason) == ("No.", "no-match")

        probe.crash_and_replace()
        write = {"hold": "remove"}
        answer = asyncio.ensure_future(asyncio.to_thread(session.call, "probe/once", write))
        await eventually(lambda: "began remove" in probe.events())
        daemon = probe.crash_and_replace()
        with pytest.raises(CallError, match="may or may not"):
            await answer
        assert session.call("server/status")["pid"] == daemon.pid


def test_a_session_can_serve_itself(home):
    script = """
import os
from hme_ls.server.client import Session
with Session(None, daemon=False) as session:
    print(session.call("server/status")["pid"] == os.getpid())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True\n"
    assert not (home / ".hme-ls" / "daemon").exists()
