"""`hme-ls mcp`, driven by the official client."""

import os
import subprocess
import sys

import pytest
from mcp import Client, MCPError, StdioServerParameters

from tests.support import HME_LS, hme_ls


@pytest.fixture
def host(home, workspace):
    def host(*arguments, **options):
        server = StdioServerParameters(
            command=HME_LS[0],
            args=[*HME_LS[1:], "mcp", *arguments],
            cwd=workspace,
            env=dict(os.environ),
        )
        return Client(server, **options)

    return host


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    return result.is_error, result.content[0].text


async def read(client, uri):
    return (await client.read_resource(uri)).contents[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_host_shares_memory_with_the_harness(host, connect, mode):
    harness = await connect(daemon=True, options={"progressive": False})
    await harness.request("memory/write", tier="core", content="The port is 8080")
    described = await harness.request("harness/describe")

    async with host(mode=mode) as client:
        assert client.instructions.startswith(described["contract"])
        assert "> The port is 8080" in client.instructions
        tools = (await client.list_tools()).tools
        assert [(tool.name, tool.description, tool.input_schema) for tool in tools] == [
            (tool["name"], tool["description"], tool["parameters"]) for tool in described["tools"]
        ]
        assert "mcp" in [c["name"] for c in (await harness.request("server/status"))["clients"]]

        note = {
            "topic": "部署",
            "entry_type": "sop",
            "content": "Run make release",
            "evidence": "ran it",
        }
        is_error, text = await call(client, "memory_write", **note)
        assert not is_error, text
        entry = (await harness.request("memory/read", name="部署"))["entry"]
        assert entry["text"] == "Run make release"
        assert entry["session"].startswith("mcp-")

        uris = [resource.uri for resource in (await client.list_resources()).resources]
        assert uris == ["memory://snapshot", "memory://guide"]
        assert "Run make release" in await read(client, "memory://snapshot")
        assert await read(client, "memory://guide") == described["skill"]["content"]


async def test_mistakes_and_a_stopped_daemon_do_not_end_the_conversation(host, workspace):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    (workspace / ".dsh" / "hme").mkdir(parents=True)
    (workspace / ".dsh" / "hme" / "MEMORY.md").write_text(f"The deploy token is {token}\n")

    async with host("--no-snapshot") as client:
        assert "deploy token" not in client.instructions
        is_error, text = await call(client, "recall", quarry="token")
        assert is_error
        assert "query" in text
        assert (await call(client, "memory_purge"))[0]
        with pytest.raises(MCPError, match="memory://snapshot"):
            await read(client, "memory://other")

        assert hme_ls("stop").stdout.startswith("Stopped")
        text = (await call(client, "recall", query="deploy token"))[1]
        for shown in (text, await read(client, "memory://snapshot")):
            assert "The deploy token is" in shown
            assert token not in shown


def test_without_the_extra_it_says_what_to_install(home):
    script = (
        "import sys; sys.modules['mcp'] = None; from hme_ls.__main__ import main; sys.exit(main())"
    )
    done = subprocess.run([sys.executable, "-c", script, "mcp"], capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.endswith("pip install '.[mcp]'\n")
