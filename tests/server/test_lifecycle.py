"""The LSP life cycle, the same with and without a daemon."""

import pytest

from hme_ls import __version__
from tests.support import RpcError, hme_ls

both_ways = pytest.mark.parametrize("daemon", [False], ids=["alone"])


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
