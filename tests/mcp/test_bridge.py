"""`hme-ls mcp`, driven by the official client."""

import os
import sys

import pytest
from mcp import Client, MCPError, StdioServerParameters, types

from tests.support import hme_ls
from tests.support.memory import put

# On a slow machine, the client's answer about its roots may take any time.
PATIENT_HME_LS = (
    "from hme_ls.cli import bridge; bridge._ROOTS_SECONDS = 60;"
    "from hme_ls.__main__ import main; main()"
)


@pytest.fixture
def host(home, workspace):
    def host(*arguments, cwd=workspace, **options):
        server = StdioServerParameters(
            command=sys.executable,
            args=["-c", PATIENT_HME_LS, "mcp", *arguments],
            cwd=cwd,
            env=dict(os.environ),
        )
        return Client(server, **options)

    return host


async def call(client, tool, /, **arguments):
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


async def test_tools_say_what_they_do_and_everyday_ones_stay_in_view(host):
    async with host() as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert (await client.list_resource_templates()).resource_templates == []
    for tool in tools.values():
        assert tool.annotations.destructive_hint is tool.annotations.open_world_hint is False
    assert tools["recall"].annotations.read_only_hint is True
    assert tools["memory_write"].annotations.read_only_hint is False
    assert tools["recall"].meta == {"anthropic/alwaysLoad": True}
    assert tools["memory_rollback"].meta is None


async def test_instructions_that_are_cut_say_how_to_get_the_rest(host, workspace):
    facts = "".join(f"The pump in hall {n} is serviced by the night crew §\n" for n in range(45))
    put(workspace / ".dsh" / "hme", {"MEMORY.md": facts})
    async with host() as client:
        assert "`recall` before" in client.instructions.partition("\n")[0]
        assert len(client.instructions) > 2048
        assert b"memory://snapshot" in client.instructions.encode()[:2048]


def roots(*folders):
    async def list_roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=f.as_uri()) for f in folders])

    return {"list_roots_callback": list_roots, "mode": "legacy"}


async def save(client):
    return await call(client, "memory", action="add", target="memory", content="Bakers pay late")


def has_fact(folder):
    return (folder / ".dsh" / "hme" / "MEMORY.md").exists()


async def test_the_project_is_the_first_root_that_can_be_one(host, home, workspace):
    async with host(cwd=home, **roots(home, workspace)) as client:
        await save(client)
    assert (has_fact(workspace), has_fact(home)) == (True, False)


async def test_the_working_folder_stays_if_it_is_among_the_roots(host, workspace, tmp_path):
    (tmp_path / "other").mkdir()
    async with host(**roots(tmp_path / "other", workspace)) as client:
        await save(client)
    assert (has_fact(workspace), has_fact(tmp_path / "other")) == (True, False)


async def test_a_chosen_folder_outranks_the_roots(host, home, workspace, tmp_path):
    (tmp_path / "other").mkdir()
    async with host("-C", str(workspace), cwd=home, **roots(tmp_path / "other")) as client:
        await save(client)
    assert (has_fact(workspace), has_fact(tmp_path / "other")) == (True, False)


async def test_a_hosts_variable_names_the_project(host, home, workspace, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(workspace))
    async with host(cwd=home) as client:
        await save(client)
    assert (has_fact(workspace), has_fact(home)) == (True, False)


async def test_the_home_folder_is_no_project_by_accident(host, home):
    async with host(cwd=home) as client:
        is_error, text = await save(client)
        assert is_error
        assert "hme-ls mcp -C" in text
        assert "`workspace`" not in text
        assert not (await call(client, "memory", action="add", target="user", content="Terse"))[0]
    assert not has_fact(home)


async def test_with_everyday_one_tool_stands_for_the_others(host):
    async with host("--everyday") as client:
        names = [tool.name for tool in (await client.list_tools()).tools]
        everyday = {"recall", "memory", "archive", "memory_write", "memory_edit", "memory_read"}
        assert set(names) == everyday | {"memory_more"}
        assert "memory_rollback: Undo" in (await call(client, "memory_more"))[1]

        await call(client, "memory", action="add", content="The port is 8080")
        more = {"tool": "memory_promote", "arguments": {"topic": "port is 8080"}}
        is_error, text = await call(client, "memory_more", **more)
        assert not is_error, text
        assert "8080" in (await call(client, "memory_more", tool="memory_search", query="port"))[1]
    assert "8080" in hme_ls("list", "--global").stdout
