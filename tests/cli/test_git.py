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
