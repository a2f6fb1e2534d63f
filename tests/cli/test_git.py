"""Memory that is committed with a project."""

import os
import subprocess

import pytest

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the Windows run has no git")


@pytest.fixture
def git(cli, require):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]

    def git(*arguments, check=True):
        command = [require("git"), *identity, *arguments]
        done = subprocess.run(command, cwd=cli.folder, capture_output=True, text=True, check=check)
        return done.stdout

    git("init", "-b", "main")
    return git


def test_git_status_shows_memory_and_none_of_our_state(cli, git):
    cli("add", "The port is 8080")
    cli("add", "--name", "deploy", "Run make release")
    cli("archive", "8080")
    cli("recall", "port")
    cli("maintain")
    cli("stop")
    assert (cli.folder / ".dsh" / "hme" / "archive.meta.json").exists()
    assert git("status", "--porcelain", "--untracked-files=all").splitlines() == [
        "?? .dsh/hme/MEMORY.md",
        "?? .dsh/hme/archive.md",
        "?? .dsh/hme/notes/MEMORY.md",
        "?? .dsh/hme/notes/deploy.md",
    ]


def test_a_merge_conflict_is_named_and_its_markers_are_not_memory(cli, git):
    def commit(fact):
        cli("add", fact)
        git("add", "--all")
        git("commit", "-m", fact)

    commit("Both branches agree")
    git("switch", "-c", "other")
    commit("The port is 9090")
    git("switch", "main")
    commit("The port is 8080")
    git("-c", "merge.conflictStyle=diff3", "merge", "other", check=False)

    assert cli("check", code=1).stdout.startswith(".dsh/hme/MEMORY.md:2:1: error merge-conflict ")
    snapshot = cli("snapshot").stdout
    assert "Both branches agree" in snapshot
    assert f"merge conflict in {cli.folder}/.dsh/hme/MEMORY.md" in snapshot
    for marker in ("<<<<<<<", "|||||||", "=======", ">>>>>>>"):
        assert marker not in snapshot + cli("list").stdout


@pytest.fixture
def branches(cli, git):
    """`branches(ours, theirs)` runs each list of commands on a branch, and merges the two."""

    def commit(*commands):
        for command in commands:
            cli(*command)
        git("add", "--all")
        git("commit", "-m", "Change memory")

    def branches(ours, theirs):
        commit(*(["add", fact] for fact in ["Uses npm", "Deploys on Fridays", "The port is 80"]))
        git("switch", "-c", "other")
        commit(*theirs)
        git("switch", "main")
        commit(*ours)
        git("merge", "--no-edit", "other", check=False)
        return git("diff", "--name-only", "--diff-filter=U").split()

    return branches


OURS = [["archive", "Uses npm"], ["add", "--name", "lint", "Run ruff"]]
THEIRS = [["archive", "Fridays"], ["add", "--name", "test", "Run pytest"]]


def test_the_driver_brings_no_retired_fact_back(cli, branches):
    cli.write(".gitattributes", ".dsh/hme/MEMORY.md merge=union\n")
    assert "Delete `merge=union`" in cli("install", "git").stdout
    assert branches(OURS, THEIRS) == []
    assert cli.texts("--tier", "core") == ["The port is 80"]
    assert cli.texts("--tier", "archive") == ["Uses npm", "Deploys on Fridays"]
    cli("check")
    assert "[test](test.md)" in (cli.folder / ".dsh/hme/notes/MEMORY.md").read_text("utf-8")


@pytest.mark.slow
def test_the_driver_covers_a_core_with_another_name(cli, home, branches):
    (home / ".hme-ls").mkdir()
    (home / ".hme-ls/config.toml").write_text('workspaceMemoryFile = "our docs/[core].md"\n')
    cli("install", "git")
    assert branches(OURS, THEIRS) == []


@pytest.mark.slow
def test_two_edits_of_one_fact_conflict(cli, branches):
    cli("install", "git")
    ours, theirs = ([["remove", "port"], ["add", f"The port is {port}"]] for port in (81, 82))
    assert branches(ours, theirs) == [".dsh/hme/MEMORY.md"]
    assert "merge-conflict" in cli("check", code=1).stdout


@pytest.mark.slow
@pytest.mark.parametrize("how", ["uninstalled", "moved away"])
def test_without_the_driver_git_reports_its_ordinary_conflict(cli, git, branches, how):
    cli("install", "git")
    cli("install", "git")
    if how == "uninstalled":
        cli("uninstall", "git")
        assert git("check-attr", "merge", "MEMORY.md") == "MEMORY.md: merge: unspecified\n"
    else:
        driver = git("config", "merge.hme-ls.driver").strip()
        git("config", "merge.hme-ls.driver", driver.replace("hme-ls", "gone"))
    assert ".dsh/hme/MEMORY.md" in branches(OURS, THEIRS)
    assert "<<<<<<<" in (cli.folder / ".dsh/hme/MEMORY.md").read_text("utf-8")


def test_the_driver_needs_a_repository(cli):
    assert "not in a git repository" in cli("install", "git", code=1).stderr
