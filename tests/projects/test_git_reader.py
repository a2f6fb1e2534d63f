"""The git reader, against repositories that git made."""

import shutil
from pathlib import Path

import pytest

from hme_ls.storage.git import find_checkout, reftable
from hme_ls.storage.git.repository import Repository, UnreadableRepository
from tests.support.git import commit, git, repository
from tests.support.memory import put, tree

TABLES = Path(__file__).parent / "reftable"
"""Written by git 2.56 in blocks of 256 bytes: branch-10 to branch-29, less the deleted 12."""
COMMIT = "377427d3927a167c925d33e32c023e4b9e597fdd"


def opened(folder):
    return Repository(find_checkout(str(folder), ""))


@pytest.mark.parametrize("options", [[], ["--object-format=sha256"]])
def test_the_versions_of_a_file_follow_the_side_that_changed_it(workspace, options):
    repository(workspace, *options)
    commit(workspace, {"docs/记忆.md": "one"}, "1700000000 +0000")
    git(workspace, "switch", "-c", "side")
    commit(workspace, {"docs/记忆.md": "two"}, "1700000100 +0000")
    git(workspace, "switch", "main")
    commit(workspace, {"other": "x"})
    git(workspace, "merge", "--no-ff", "side", "-m", "Merge")
    git(workspace, "gc")
    with opened(workspace) as read:
        assert list(read.versions("docs/记忆.md")) == [
            (1700000100, b"two", False),
            (1700000000, b"one", False),
        ]
        assert list(read.versions("other/absent")) == []


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_a_clone_that_lacks_the_past_gives_what_it_has(workspace, tmp_path, option):
    git(repository(workspace), "config", "uploadpack.allowFilter", "true")
    commit(workspace, {"a": "one"})
    commit(workspace, {"a": "two"})
    git(tmp_path, "clone", option, workspace.as_uri(), "clone")
    with opened(tmp_path / "clone") as read:
        is_shallow = option == "--depth=1"
        assert [version[1:] for version in read.versions("a")] == [(b"two", is_shallow)]
        assert len(list(read.first_parents())) == (1 if is_shallow else 3)


def test_a_damaged_repository_says_so(workspace):
    repository(workspace)
    put(workspace, {".git/refs/heads/main": COMMIT})
    with pytest.raises(UnreadableRepository), opened(workspace) as read:
        list(read.first_parents())


def test_a_reftable_repository_has_its_real_branch_and_is_left_alone(workspace, tmp_path):
    common, linked = workspace / ".git", tmp_path.resolve() / "linked"
    shutil.copytree(TABLES / "main", common / "reftable")
    shutil.copytree(TABLES / "linked", common / "worktrees" / "linked" / "reftable")
    put(common, dict.fromkeys(["HEAD", "worktrees/linked/HEAD"], "ref: refs/heads/.invalid\n"))
    put(common, {"config": "[extensions]\nrefStorage = reftable\n"})
    put(common, {"worktrees/linked/gitdir": str(linked / ".git")})
    put(linked, {".git": f"gitdir: {common / 'worktrees' / 'linked'}\n"})
    before = tree(workspace)
    branches = {workspace: "topic/a-branch-whose-name-is-long-enough-for-two-bytes"}
    for folder, branch in (branches | {linked: "z-linked"}).items():
        with opened(folder) as read:
            assert (read.checkout.branch(), read.head()) == (branch, COMMIT.encode())
    found = [reftable.read_ref(str(common), f"refs/heads/branch-{n}") for n in (10, 12, 29, 30)]
    assert found == [COMMIT, None, COMMIT, None]
    assert tree(workspace) == before
