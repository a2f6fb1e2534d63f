"""The LSP life cycle, the same with and without a daemon."""

import os

import pytest

from hme_ls import __version__
from hme_ls.server.log import SIZE_LIMIT
from tests.support import RpcError, frame, hme_ls

both_ways = pytest.mark.parametrize("daemon", [False, True], ids=["alone", "daemon"])


async def code_of(answer):
    with pytest.raises(RpcError) as caught:
        await answer
    return caught.value.code


@both_ways
@pytest.mark.parametrize("editor", [False, True], ids=["harness", "editor"])
async def test_every_request_is_answered_at_every_stage(connect, daemon, editor):
    client = await connect(daemon=daemon, initialize=False)
    assert await code_of(client.request("server/status")) == -32002
    assert await code_of(client.request("initialize", rootUri=7)) == -32602
    assert await code_of(client.request("initialize", rootUri="/not/a/uri")) == -32602

    capabilities = {"experimental": {"hme": {"editor": editor}}}
    result = await client.request("initialize", capabilities=capabilities, initializationOptions=[])
    assert result["serverInfo"] == {"name": "hme-ls", "version": __version__}
    assert await code_of(client.request("initialize", capabilities={})) == -32600
    assert await code_of(client.request("no/such")) == -32601
    client.notify("no/such")
    client.notify("$/cancelRequest", id=1)
    client.notify("server/status")
    status = await client.request("server/status")
    assert (status["pid"] != client.process.pid) == daemon

    assert await client.request("shutdown") is None
    assert await code_of(client.request("server/status")) == -32600
    client.notify("exit")
    assert await client.process.wait() == 0


@both_ways
async def test_exit_without_shutdown_is_a_failure(connect, daemon):
    client = await connect(daemon=daemon)
    client.notify("exit")
    assert await client.process.wait() == 1


def test_version(home):
    assert hme_ls("--version").stdout == f"hme-ls {__version__}\n"


async def test_hello_belongs_to_the_connection(probe, connect, tmp_path, monkeypatch):
    monkeypatch.setenv("DSH_HOME", str(tmp_path / "the daemon's"))
    probe.start_daemon()
    monkeypatch.delenv("DSH_HOME")
    first, second = tmp_path / "记忆 #1", tmp_path / "second"
    environment = {"DSH_HIRAME_MEMORY_ROOT": str(tmp_path / "a=记")}
    client = await connect(daemon=True, initialize=False, environment=environment)
    uris = [second.as_uri(), first.as_uri() + "/", "untitled:x"]
    await client.request(
        "initialize",
        clientInfo={"name": "me"},
        rootUri=first.as_uri(),
        workspaceFolders=[{"uri": uri, "name": ""} for uri in uris],
        initializationOptions={"readOnly": True},
    )
    assert await client.request("probe", show="hello") == {
        "name": "me",
        "roots": [str(first), str(second)],
        "options": {"readOnly": True},
        "environment": environment,
    }
    hello = await (await connect(None, daemon=True)).request("probe", show="hello")
    assert (hello["roots"], hello["environment"]) == ([], {})


async def test_a_harness_never_loads_the_lsp_libraries(probed):
    assert not {"pygls", "lsprotocol"} & set(await probed.request("probe", show="modules"))


async def test_an_editor_syncs_whole_documents(probe, connect):
    capabilities = {"general": {"positionEncodings": ["utf-8"]}}
    editor = await connect(command=probe.command, editor=True, capabilities=capabilities)
    offered = editor.initialize_result["capabilities"]
    assert (offered["positionEncoding"], offered["textDocumentSync"]["change"]) == ("utf-8", 1)
    uri = "untitled:a"
    document = {"uri": uri, "languageId": "markdown", "version": 0, "text": ""}
    editor.notify("textDocument/didOpen", textDocument=document)
    for n in range(1, 21):
        version = {"uri": uri, "version": n}
        changes = [{"text": f"a\u2028b{n}"}]
        editor.notify("textDocument/didChange", textDocument=version, contentChanges=changes)
    editor.notify("textDocument/didChange", nonsense=True)
    in_latin_1 = b'{"method":"textDocument/didChange","params":{"text":"caf\xe9"}}'
    assert await code_of(editor.exchange(frame(in_latin_1), None)) == -32700
    assert await editor.request("probe", show="documents") == {uri: [20, "a\u2028b20"]}
    assert await editor.request("probe", show="futures") == 0
    assert (
        await code_of(editor.request("workspace/executeCommand", command=None, arguments=3))
        == -32602
    )


async def test_a_refusal_keeps_its_data(probed):
    with pytest.raises(RpcError) as caught:
        await probed.request("probe", refuse="Try again.")
    assert (caught.value.code, caught.value.message) == (-32803, "Try again.")
    assert caught.value.data == {"reason": "no-match", "closest": ["a"]}


async def test_a_failure_is_logged_without_its_text(probed, home):
    with pytest.raises(RpcError) as caught:
        await probed.request("probe", fail="hunter2")
    log = home / ".hme-ls" / "errors.log"
    assert caught.value.code == -32603
    assert str(log) in caught.value.message
    assert "ValueError" in log.read_text()
    assert "hunter2" not in log.read_text() + caught.value.message
    assert os.name == "nt" or log.stat().st_mode & 0o077 == 0

    for _ in range(1500):
        probed.notify("probe", fail="again")
    await probed.request("probe")
    sizes = [file.stat().st_size for file in log.parent.glob("errors.log*")]
    assert len(sizes) == 2
    assert max(sizes) <= SIZE_LIMIT


@pytest.mark.parametrize("ending", ["eof", "exit", "terminate"])
async def test_the_service_is_closed_on_the_way_out(probe, connect, ending):
    if ending == "terminate" and os.name == "nt":
        pytest.skip("Windows has no SIGTERM")
    client = await connect(command=probe.command)
    if ending == "eof":
        client.process.stdin.close()
    elif ending == "exit":
        client.notify("exit")
    else:
        client.process.terminate()
    await client.process.wait()
    assert probe.events() == ["connected", "service closed"]
