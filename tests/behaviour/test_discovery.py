"""Where memory lives, and the settings that move it."""

import json
import os

import pytest

from hme_ls.engine.stores.sources.zcode import bucket_name
from tests.support import samples
from tests.support.git import git
from tests.support.memory import put, refused, tree


def checkout(folder, branch="main"):
    put(folder, {".git/HEAD": f"ref: refs/heads/{branch}\n"})
    return folder


async def note_folder(memory, **params):
    params |= {"tier": "note", "name": "where", "content": "Here", "evidence": "looked"}
    return os.path.dirname((await memory.act("memory/write", **params))["path"])


async def test_reading_creates_nothing_and_names_the_notes_folder(start, home, workspace):
    memory = await start()
    assert str(workspace / ".dsh" / "hme" / "notes") in await memory.snapshot()
    assert (await memory.recall("x"), (await memory.call("memory/maintain"))["skipped"]) == ([], [])
    await memory.call("memory/endTurn")
    assert (os.listdir(workspace), os.listdir(home)) == ([], [".hme-ls"])


async def test_the_project_is_the_nearest_store_or_else_the_git_root(start, workspace):
    deep = checkout(workspace) / "packages" / "api" / "src"
    deep.mkdir(parents=True)
    memory = await start(root=deep)
    assert (await memory.call("server/status"))["project"] == str(workspace)
    (deep.parent / ".dsh" / "hme").mkdir(parents=True)
    assert (await memory.call("server/status"))["project"] == str(deep.parent)


async def test_a_worktree_shares_memory_and_git_sees_none_of_our_files(start, workspace):
    git(workspace, "init")
    git(workspace, "commit", "--allow-empty", "-m", "Start")
    git(workspace, "worktree", "add", workspace.parent / "linked")
    memory = await start(root=workspace.parent / "linked")
    await memory.call("memory/write", tier="archive", content="Shared")
    await memory.recall("shared")
    await memory.client.close()
    assert (workspace / ".dsh" / "hme" / "archive.meta.json").exists()
    assert git(workspace, "status", "--short", "-uall") == "?? .dsh/hme/archive.md"


async def test_home_is_neither_a_git_root_nor_the_global_store(start, home):
    (checkout(home) / "scratch").mkdir()
    assert (await (await start(root=home / "scratch")).call("server/status"))["project"] == str(
        home / "scratch"
    )
    memory = await start(root=home)
    await memory.call("memory/write", tier="archive", content="Only here")
    assert await memory.texts(scope="global") == []
    assert (await memory.entries())[0]["path"].startswith(str(home / ".dsh" / "hme" / "projects"))


async def test_without_a_workspace_only_global_memory_is_there(connect, workspace):
    client = await connect(None)
    await refused(-32602, client.request("memory/write", tier="core", content="x"))
    await client.request("memory/write", tier="core", content="Global", scope="global")
    await client.request("memory/write", tier="core", content="Local", workspace=str(workspace))
    snapshot = (await client.request("memory/snapshot", workspace=str(workspace)))["text"]
    assert snapshot.index("> Global") < snapshot.index("> Local")
    assert "Local" not in (await client.request("memory/snapshot"))["text"]
    await refused(-32602, client.request("memory/list", workspace="relative"))


@pytest.mark.skipif(os.name == "nt", reason="the examples are POSIX paths")
def test_the_zcode_bucket_is_the_one_zcode_computes():
    assert bucket_name("/srv/code/My App") == "my-app-0fc614ca8d6cb071"
    assert bucket_name("/srv/code/记忆") == "project-3dfb7414dc560246"


async def test_new_notes_go_to_the_first_rule_that_applies(start, home, workspace, tmp_path):
    memory = await start()

    async def chosen(memory):
        stores = (await memory.call("server/status"))["stores"]
        return [store["root"] for store in stores if store["takesNotes"]]

    own, shared = workspace / ".dsh" / "hme" / "notes", home / ".dsh" / "hme" / "notes"
    assert await chosen(memory) == [str(own), str(shared)]
    (home / ".zcode").mkdir()
    bucket = home / ".zcode/cli/memories/projects" / bucket_name(str(workspace)) / "memory"
    assert await note_folder(memory) == str(bucket)
    assert "outside the workspace, so use `memory_write`" in await memory.snapshot()
    layered = home / ".dsh" / "memory"
    put(layered / "workspace__other-branch", samples.LAYERED)
    checkout(workspace, "feat/X")
    assert await chosen(memory) == [str(layered / "workspace__feat-x"), str(layered)]
    own.mkdir(parents=True)
    assert (await chosen(memory))[0] == str(own)
    by_variable = await start(environment={"DSH_HIRAME_MEMORY_ROOT": tmp_path / "env"})
    assert (await chosen(by_variable))[0] == str(tmp_path / "env")
    assert (await chosen(await start(memoryRoot="~/mine")))[0] == str(home / "mine")
    assert await memory.texts() == ["Here"]


async def test_an_automatic_namespace_belongs_to_the_project_that_writes_to_it(
    start, home, tmp_path
):
    put(home / ".dsh" / "memory" / "app__main", samples.LAYERED)
    first, second = (checkout(tmp_path / parent / "app") for parent in "ab")
    owner, other = await start(root=first), await start(root=second)
    assert len(await other.entries()) == len(await owner.entries()) == 4
    await note_folder(owner)
    assert await other.entries() == []
    assert await note_folder(other) == str(second / ".dsh" / "hme" / "notes")
    assert len(await other.recall("8080", allNamespaces=True)) == 1
    assert len(await other.entries(namespace="app__main")) == 5


@pytest.mark.parametrize("name", ["记忆", "default"])
async def test_a_nameless_project_never_writes_to_the_global_namespace(start, tmp_path, name):
    memory = await start(root=checkout(tmp_path / name), memoryDir=str(tmp_path / "layers"))
    assert await note_folder(memory) == str(tmp_path / name / ".dsh" / "hme" / "notes")
    assert await note_folder(memory, scope="global") == str(tmp_path / "layers")


async def test_namespaces_are_named_and_promoted_between(start, home):
    memory = await start()
    assert await note_folder(memory, namespace="My Team") == str(
        home / ".dsh" / "memory" / "my-team"
    )
    copy = await memory.act(
        "memory/promote", name="where", namespace="my-team", toNamespace="ops", archiveSource=False
    )
    assert os.path.dirname(copy["path"]) == str(home / ".dsh" / "memory" / "ops")
    assert await memory.texts(allNamespaces=True, tier="note") == ["Here", "Here"]
    await refused(-32602, note_folder(memory, namespace="sops"))


async def test_another_plugins_folder_is_not_a_layered_store(start, home):
    put(home / ".dsh" / "memory", {"facts.md": "## Someone else's\nText\n"})
    assert await (await start()).entries() == []


async def test_the_environment_belongs_to_the_connection(start, tmp_path):
    for name in ("one", "two"):
        memory = await start(daemon=True, environment={"DSH_HOME": tmp_path / name})
        assert (await memory.add("", name, scope="global"))["path"] == str(
            tmp_path / name / "hme" / "USER.md"
        )


async def test_settings_come_from_config_then_project_then_connection(start, home, workspace):
    table = (
        f"[projects.{json.dumps(str(workspace))}]\r\nuserCharLimit = 20\r\nmaxIndexLines = 21\r\n"
    )
    config = "\ufeffmemoryCharLimit = 10\r\nuserCharLimit = 10\r\nreadonly = true\r\n" + table
    put(home / ".hme-ls", {"config.toml": config})
    put(workspace, {".hme-ls/config.toml": "memoryCharLimit = 1", ".env": "DSH_HOME=elsewhere"})
    status = await (await start(maxIndexLines=30, toolz=False)).call("server/status")
    limits = [
        status["settings"][key] for key in ("memoryCharLimit", "userCharLimit", "maxIndexLines")
    ]
    assert limits == [10, 20, 30]
    assert ["`readOnly`" in status["notices"][0], "`tools`" in status["notices"][1]] == [True, True]


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("readOnly = yes", "line 1"),
        ('memoryCharLimit = "x"', "memoryCharLimit"),
        ("memoryCharLimit = 2020-01-01", "memoryCharLimit"),
        ('memoryRoot = "a\\u0000"', "memoryRoot"),
        ("[projects]\nreadOnly = true", "must hold tables"),
        ("# 记忆".encode("gbk"), "UTF-8"),
    ],
)
async def test_a_broken_config_stops_writes_but_not_reads(start, home, config, cause):
    put(home, {".hme-ls/config.toml": config, ".dsh/hme/USER.md": "Still here §\n"})
    memory = await start()
    assert cause in (await refused("unreadable", memory.add("", "x"))).message
    snapshot = await memory.snapshot()
    assert ["Still here" in snapshot, "config.toml" in snapshot] == [True, True]


async def test_the_files_can_be_moved(start, workspace, tmp_path):
    memory = await start(
        workspaceMemoryFile="docs/AGENT.md", archiveMemoryFile=str(tmp_path / "old.md")
    )
    assert (await memory.add("", "Moved"))["path"] == str(workspace / "docs" / "AGENT.md")
    assert (await memory.act("archive/move", oldText="Moved"))["path"] == str(tmp_path / "old.md")


async def test_read_only_and_disabled(start):
    memory = await start(readOnly=True)
    put(memory.root, samples.HME)
    await refused("read-only", memory.add("", "x"))
    assert await memory.recall("8080")
    await memory.client.close()
    assert set(tree(memory.root)) == set(samples.HME)
    off = await start(enabled=False)
    assert (await off.snapshot(), await off.recall("8080")) == ("", [])
    await refused("read-only", off.add("", "x"))
