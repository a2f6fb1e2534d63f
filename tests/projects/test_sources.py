"""Other tools' memory: searched when it is in the repository, and only offered when it is not."""

import json
import os
import re

import pytest

from hme_ls.api.shapes import Params
from hme_ls.engine.stores.model_namespace import resolve_namespace
from hme_ls.engine.stores.sharing import set_shared
from hme_ls.errors import InvalidParams, Refusal
from hme_ls.storage.state import State
from tests.support import hme_ls, samples
from tests.support.git import commit, git, repository
from tests.support.memory import put, read, tree

NOTES = {"MEMORY.md": "- [Kiln](kiln.md) — firing\n", "kiln.md": "The kiln needs two hours"}


def claude_folder(config, project):
    return config / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project)) / "memory"


def recalled(memory, **params):
    return [hit["text"] for hit in memory.call("recall", query="kiln hours", **params)["hits"]]


@pytest.mark.parametrize(
    ("folder", "index"),
    [
        (".claude/memory", None),
        (".claude/agent-memory/reviewer", None),
        (".serena/memories/ops", None),
        ("memory-bank", None),
        ("memory", "memory/MEMORY.md"),
        ("memory", "MEMORY.md"),
        ("docs/agents/memory", "docs/agents/memory/MEMORY.md"),
    ],
)
def test_memory_in_the_repository_is_searched_and_takes_nothing_new(visit, disk, folder, index):
    project = repository(disk / "shop")
    put(project, {f"{folder}/kiln.md": NOTES["kiln.md"], "src/a": ""})
    put(project, {index: "Glaze is in the shed\n"} if index else {})
    with visit(project / "src") as memory:
        assert recalled(memory) == [NOTES["kiln.md"]]
        assert ("Glaze is in the shed" in memory.texts()) == bool(index)
        assert [store["policy"] for store in memory.status()["stores"]].count("beside") == 1
        assert ".dsh" in memory.add("New", "new")["path"]


@pytest.mark.parametrize(
    "folder", ["tests/memory", "node_modules/a/memory", "nested/memory", "docs/memory-notes"]
)
def test_what_is_not_the_projects_own_memory_is_left_alone(visit, disk, folder):
    project = repository(disk / "shop")
    put(project, {"nested/.git/HEAD": "", "src/memory/README.md": "The kiln needs two hours"})
    put(project / folder, NOTES)
    with visit(project) as memory:
        memory.call("memory/check", folder=str(project))
        assert memory.texts() == []


def test_a_worktree_searches_its_own_copy(visit, disk):
    commit(repository(disk / "shop"), {"memory-bank/kiln.md": "The kiln needs two hours"})
    git(disk / "shop", "worktree", "add", disk / "linked")
    put(disk / "linked", {"memory-bank/kiln.md": "The kiln needs three hours"})
    with visit(disk / "linked") as linked, visit(disk / "shop") as main:
        assert recalled(linked) + recalled(main) == [
            "The kiln needs three hours",
            "The kiln needs two hours",
        ]


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege there")
def test_a_link_in_the_repository_does_not_bring_in_an_outside_folder(visit, disk):
    put(disk / "private", NOTES)
    (repository(disk / "shop") / "memory-bank").symlink_to(disk / "private")
    with visit(disk / "shop") as memory:
        assert memory.texts() == []


def claude(home, project):
    return claude_folder(home / ".claude", project), {}


def claude_elsewhere(home, project):
    return claude_folder(home / "other", project), {"CLAUDE_CONFIG_DIR": str(home / "other")}


def claude_by_name(home, project):
    variables = {"CLAUDE_CONFIG_DIR": str(home / "c"), "CLAUDE_CODE_PROJECT_DIR_NAME": "x"}
    return home / "c" / "projects" / "x" / "memory", variables


def claude_by_setting(home, project):
    put(home, {".claude/settings.json": {"autoMemoryDirectory": "~/mine"}})
    return home / "mine", {}


def gemini(home, project):
    put(home / "g", {".gemini/projects.json": {"projects": {os.path.normcase(project): "shop-1"}}})
    return home / "g" / ".gemini" / "tmp" / "shop-1" / "memory", {
        "GEMINI_CLI_HOME": str(home / "g")
    }


@pytest.mark.parametrize(
    "host", [claude, claude_elsewhere, claude_by_name, claude_by_setting, gemini]
)
def test_an_agents_own_folder_is_offered_then_used_moved_with_and_given_up(visit, home, disk, host):
    folder, environment = host(home, repository(disk / "shop"))
    put(folder, NOTES)
    before = tree(folder)
    with visit(disk / "shop", environment) as memory:
        assert (memory.offered(), recalled(memory, allNamespaces=True)) == ([folder], [])
        assert "kiln" not in memory.snapshot()
        assert memory.use(folder) == {
            "root": str(folder),
            "takesNotes": True,
            "entries": 1,
            "warnings": [],
        }
        assert (memory.offered(), tree(folder)) == ([], before)
    (disk / "shop").rename(disk / "store")
    with visit(disk / "store", environment) as memory:
        assert "kiln" in memory.snapshot()
        assert memory.add("New", "new")["path"] == str(folder / "new.md")
        memory.use("", undo=True)
        assert (memory.offered(), memory.texts()) == ([folder], [])
        with pytest.raises(Refusal, match="has taken no folder"):
            memory.use("", undo=True)


def test_sharing_a_host_shows_its_memory_and_sends_nothing_there(visit, home, disk):
    folder, _ = claude(home, repository(disk / "shop"))
    put(folder, NOTES)
    put(home, {"private/diary.md": "Private", ".hme-ls/config.toml": "# Mine\ntools = true\n"})
    put(disk / "shop", {".claude/settings.json": {"autoMemoryDirectory": "~/private"}})
    set_shared(State(str(home)), "claude", True)
    with visit(disk / "shop") as memory:
        assert (memory.texts(), memory.offered()) == ([NOTES["kiln.md"]], [home / "private"])
        assert memory.client.workspace(Params()).loaded_by("claude") == {str(folder)}
        assert ".dsh" in memory.add("New", "new")["path"]
        set_shared(State(str(home)), "claude", False)
        assert memory.texts() == ["New"]
    assert read(home / ".hme-ls" / "config.toml") == "# Mine\ntools = true\n"


def test_a_client_without_the_hosts_variables_finds_the_folder_that_another_saw(visit, home, disk):
    folder, environment = claude_elsewhere(home, repository(disk / "shop"))
    put(folder, NOTES)
    for variables in (environment, {}):
        with visit(disk / "shop", variables, sharedHosts=["claude"]) as memory:
            assert memory.texts() == [NOTES["kiln.md"]]


def test_two_projects_on_one_folder_get_a_warning(visit, home, disk):
    first, second = repository(disk / "记忆"), repository(disk / "项目")
    put(claude(home, first)[0], NOTES)
    put(disk / "shared", NOTES)
    with visit(first) as one, visit(second) as other:
        assert str(second) in one.use(claude(home, first)[0])["warnings"][0]
        assert one.use(disk / "shared")["warnings"] == []
        assert str(first) in other.use(disk / "shared")["warnings"][0]


def test_a_folder_that_is_not_one_of_notes_is_refused(visit, home, disk):
    put(home, {".dsh/hme/notes/a.md": "Global"})
    with visit(repository(disk / "shop")) as memory:
        for folder in (disk / "absent", disk / "shop", disk, home, home / ".dsh/hme/notes", "\0"):
            with pytest.raises(InvalidParams):
                memory.use(folder)


def test_the_command_lists_takes_and_undoes(home, disk):
    project = repository(disk / "shop")
    put(claude(home, project)[0], NOTES)
    put(project / "docs" / "notes", NOTES)
    for command in ("use", "status"):
        assert str(claude(home, project)[0]) in hme_ls(command, cwd=project).stdout
    assert "with 1 entry" in hme_ls("use", "notes", cwd=project / "docs").stdout
    project.rename(disk / "store")
    assert "kiln" in hme_ls("snapshot", cwd=disk / "store").stdout
    assert hme_ls("use", "--undo", cwd=disk / "store").returncode == 0
    assert json.loads(hme_ls("list", "--json", cwd=disk / "store").stdout)["entries"] == []


def test_all_projects_are_those_still_there_and_switched_on(visit, home, disk):
    for name in ("here", "there", "gone", "off"):
        (disk / name).mkdir()
        with visit(disk / name) as memory:
            memory.add(name)
    (disk / "gone").rename(disk / "unknown")
    put(home, {".hme-ls/config.toml": f"[projects.{json.dumps(str(disk / 'off'))}]\nenabled=false"})
    with visit(disk / "here") as memory:
        workspace = memory.client.workspace(Params())
        assert [e.text for e in workspace.with_all_projects().entries()] == ["here", "there"]
        assert len(list(workspace.with_all_projects(switched_off=True).entries())) == 3


@pytest.mark.parametrize(
    ("word", "meaning"),
    [
        *((word, None) for word in (None, " ", "null", "None", "project", "My Shop", "my_shop")),
        ("my-shop__main", None),
        *((word, "default") for word in ("user", "Global", "default")),
        ("Team", "team"),
    ],
)
def test_a_models_namespace_means_what_was_intended(visit, home, disk, word, meaning):
    put(home / ".dsh" / "memory" / "team", samples.LAYERED)
    with visit(repository(disk / "My Shop")) as memory:
        assert resolve_namespace(memory.client.workspace(Params()), word) == meaning


def test_only_the_agent_of_someone_who_chose_layered_stores_creates_a_namespace(visit, home, disk):
    put(home / ".dsh" / "memory" / "team", samples.LAYERED)
    with visit(disk) as memory, visit(disk, defaultNamespace="team") as layered:
        for visitor, word in ((memory, "ops"), (layered, "运维")):
            with pytest.raises(InvalidParams, match="global, team"):
                resolve_namespace(visitor.client.workspace(Params()), word)
        assert resolve_namespace(layered.client.workspace(Params()), "ops") == "ops"
