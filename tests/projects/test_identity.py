"""A project keeps what is its own through moves, clones and copies, and passes none of it on."""

import json
import os
import shutil
import stat
import sys
import time

import pytest

from hme_ls.engine.stores.identity.birth import birth_mark
from hme_ls.engine.stores.identity.records import path_key
from hme_ls.engine.stores.sources.zcode import bucket_name
from hme_ls.model import Place
from hme_ls.storage import files
from tests.support import samples
from tests.support.git import commit, git, repository
from tests.support.memory import put, tree


def plain(folder):
    folder.mkdir(parents=True)
    return folder


def uncommitted(folder):
    git(plain(folder), "init")
    return folder


KINDS = [repository, uncommitted, plain]


def remove(folder):
    for path in folder.rglob("*"):
        path.chmod(stat.S_IRWXU)  # Windows does not delete git's read-only objects.
    shutil.rmtree(folder)
    time.sleep(0.02)  # The next folder's birth must fall on another tick of the clock.


def live_in(visit, home, project):
    """Leave history, a candidate, a setting and a note outside the project."""
    (home / ".zcode").mkdir(exist_ok=True)
    config = f"[projects.{json.dumps(str(project))}]\nmemoryCharLimit = 777\n"
    put(home, {".hme-ls/config.toml": config})
    with visit(project) as memory:
        old = memory.add("ACME rate is 150")
        new = memory.add("ACME rate is 180", action="replace", id=old["id"])
        note = memory.add("ACME ships with make", "deploy")
        for command, ok in (("make acme", False), ("make acme ENV=prod", True)):
            call = {"tool": "bash", "shell": True, "input": command, "ok": ok, "session": "s"}
            memory.call("candidate/observe", **call, output="make: *** ENV is not set. Stop.")
        assert kept(memory) == EVERYTHING
    return {new["id"], note["id"]}


EVERYTHING = {"history", "candidate", "setting", "note"}


def kept(memory):
    signs = {
        "history": "rate is 150" in memory.history(),
        "candidate": memory.call("candidate/list")["candidates"],
        "setting": memory.status()["settings"]["memoryCharLimit"] == 777,
        "note": "deploy" in memory.snapshot(),
    }
    return {name for name, is_there in signs.items() if is_there}


@pytest.mark.parametrize("make", KINDS)
@pytest.mark.parametrize("newcomer_first", [False, True])
def test_a_moved_project_keeps_all_and_leaves_none(visit, home, disk, make, newcomer_first):
    ids = live_in(visit, home, make(disk / "app"))
    (disk / "app").rename(disk / "acme")
    make(disk / "app")
    for name in ("app", "acme", "app") if newcomer_first else ("acme", "app", "acme"):
        with visit(disk / name) as memory:
            assert kept(memory) == (EVERYTHING if name == "acme" else set())
            assert {e["id"] for e in memory.entries()} == (ids if name == "acme" else set())


@pytest.mark.parametrize("make", KINDS)
def test_an_unrelated_project_inherits_nothing_until_it_is_told_to(visit, home, disk, make):
    live_in(visit, home, make(disk / "app"))
    remove(disk / "app")
    with visit(make(disk / "app")) as memory:
        assert kept(memory) == set()
        assert ".zcode" not in memory.add("Mine", "mine")["path"]
        bucket, stranded = memory.offered()
        assert ".zcode" in bucket.parts
        assert "earlier project" in memory.status()["notices"][0]
        memory.use(stranded)
        assert (kept(memory), memory.offered()) == (EVERYTHING, [])
        assert "Mine" in memory.texts()
        memory.use(stranded, undo=True)
        assert kept(memory) == set()


@pytest.mark.parametrize("options", [[], ["--depth=1"]])
def test_a_new_clone_in_the_same_place_is_the_same_project(visit, home, disk, options):
    origin = repository(disk / "origin")
    commit(origin)
    git(disk, "clone", origin.as_uri(), "app")
    commit(disk / "app", {"unpushed": ""})
    live_in(visit, home, disk / "app")
    remove(disk / "app")
    with visit(uncommitted(disk / "app")) as while_cloning:
        assert kept(while_cloning) == set()
    remove(disk / "app")
    git(disk, "clone", *options, origin.as_uri(), "app")
    with visit(disk / "app") as memory:
        assert kept(memory) == EVERYTHING


def test_a_new_clone_elsewhere_is_offered_what_the_old_one_left(visit, home, disk):
    git(disk, "clone", repository(disk / "template"), "app")
    live_in(visit, home, disk / "app")
    remove(disk / "app")
    git(disk, "clone", "template", "other")
    with visit(disk / "other") as memory:
        assert (kept(memory), len(memory.offered())) == (set(), 2)
        memory.use(disk / "app")
        assert kept(memory) == EVERYTHING


@pytest.mark.parametrize("make", KINDS)
def test_a_copy_beside_its_original_is_another_project(visit, home, disk, make):
    live_in(visit, home, make(disk / "app"))
    shutil.copytree(disk / "app", disk / "copy")
    with visit(disk / "copy") as memory:
        assert kept(memory) == set()
        memory.add("Only in the copy")
    with visit(disk / "app") as memory:
        assert kept(memory) == EVERYTHING
        assert "Only in the copy" not in memory.history()


@pytest.mark.parametrize("make", KINDS)
def test_everything_is_there_on_a_new_laptop(visit, home, disk, make, monkeypatch):
    ids = live_in(visit, home, make(disk / "app"))
    with visit(disk / "app") as memory:
        old = memory.add("Tabs", scope="global")
        ids.add(memory.add("Spaces", scope="global", action="replace", id=old["id"])["id"])
    assert json.dumps(str(disk))[1:-1].encode() not in tree(home)[".hme-ls/projects.json"]
    shutil.copytree(home, disk / "Users" / "me")
    shutil.copytree(disk / "app", disk / "Users" / "me" / "src" / "acme")
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(disk / "Users" / "me"))
    with visit(disk / "Users" / "me" / "src" / "acme") as memory:
        assert (kept(memory), {e["id"] for e in memory.entries()}) == (EVERYTHING, ids)
        assert "Tabs" in memory.history()


def test_a_new_history_in_the_same_folder_is_the_same_project(visit, home, disk):
    if not birth_mark(str(disk)):
        pytest.skip("this file system keeps no times of birth")
    live_in(visit, home, repository(disk / "app"))
    remove(disk / "app" / ".git")
    with visit(repository(disk / "app")) as memory:
        assert kept(memory) == EVERYTHING


def test_a_project_that_was_only_read_keeps_its_notes_when_it_moves(visit, home, disk):
    bucket = home / ".zcode/cli/memories/projects" / bucket_name(str(disk / "app")) / "memory"
    put(bucket, {"deploy.md": "From ZCode"})
    put(home / ".dsh" / "memory" / "app__main", samples.LAYERED)
    with visit(repository(disk / "app")) as memory:
        texts = memory.texts()
        assert len(texts) == 5
    before = tree(disk / "app")
    (disk / "app").rename(disk / "acme")
    for _ in range(2):
        with visit(disk / "acme") as moved, visit(repository(disk / "app")) as newcomer:
            assert (moved.texts(), newcomer.texts()) == (texts, [])
    assert tree(disk / "acme") == before


def test_a_client_that_stays_open_does_not_mix_two_projects(visit, home, disk):
    live_in(visit, home, repository(disk / "app"))
    with visit(disk / "app") as memory:
        assert kept(memory) == EVERYTHING
        (disk / "app").rename(disk / "acme")
        put(repository(disk / "app"), {".dsh/hme/MEMORY.md": "A stranger's fact §\n"})
        assert (kept(memory), memory.texts()) == (set(), ["A stranger's fact"])
    with visit(disk / "acme") as memory:
        assert kept(memory) == EVERYTHING
        assert "stranger" not in memory.history()


def test_memory_that_was_switched_off_at_a_path_stays_off(visit, home, disk):
    put(home, {".hme-ls/config.toml": f"[projects.{json.dumps(str(disk / 'a'))}]\nenabled = false"})
    with visit(repository(disk / "a")) as memory:
        assert not memory.status()["settings"]["enabled"]
    (disk / "a").rename(disk / "b")
    for folder in (disk / "b", repository(disk / "a")):
        with visit(folder) as memory:
            assert not memory.status()["settings"]["enabled"]


def test_a_table_that_is_changed_for_the_newcomer_is_the_newcomers(visit, home, disk):
    live_in(visit, home, repository(disk / "app"))
    remove(disk / "app")
    with visit(repository(disk / "app")) as memory:
        assert memory.status()["notices"]
        config = home / ".hme-ls" / "config.toml"
        config.write_text(config.read_text().replace("777", "7777"))
        status = memory.status()
        assert (status["settings"]["memoryCharLimit"], status["notices"]) == (7777, [])


def bare(disk):
    git(disk, "clone", "--bare", repository(disk / "origin"), "shop.git")
    git(disk / "shop.git", "worktree", "add", disk / "one")
    return disk / "one"


def bare_beside(disk):
    git(disk, "clone", "--bare", repository(disk / "origin"), "shop/.bare")
    put(disk / "shop", {".git": "gitdir: ./.bare\n"})
    return disk / "shop"


def submodule(disk):
    git(repository(disk / "top"), "submodule", "add", repository(disk / "origin"), "lib")
    return disk / "top" / "lib"


def separate(disk):
    return repository(disk / "shop", "--separate-git-dir", disk / "apart")


@pytest.mark.parametrize("make", [bare, bare_beside, submodule, separate])
@pytest.mark.parametrize("linked_first", [False, True])
def test_worktrees_of_any_layout_share_memory(visit, disk, make, linked_first):
    folders = [make(disk), disk / "linked"]
    git(folders[0], "worktree", "add", folders[1])
    for folder in reversed(folders) if linked_first else folders:
        with visit(folder) as memory:
            memory.add(f"From {folder == folders[1]}")
    for folder in folders:
        with visit(folder) as memory:
            assert memory.texts() == ["From False", "From True"]
    assert not (folders[1] / ".dsh").exists()


@pytest.mark.parametrize("make", [bare, separate])
def test_a_git_file_does_not_get_the_memory_of_the_repository_it_names(visit, home, disk, make):
    (home / ".zcode").mkdir()
    with visit(make(disk)) as memory:
        memory.add("Private"), memory.add("Private", "note")
    put(disk / "download", {".git": f"gitdir: ../{'shop.git' if make is bare else 'apart'}\n"})
    with visit(disk / "download") as memory:
        assert (memory.texts(), memory.history()) == ([], "[]")


def as_0_1_left_it(home, project):
    core = project / ".dsh" / "hme" / "MEMORY.md"
    key = path_key(Place("hme", "project", str(core.parent)))
    entry = {"id": f"{key[:8]}-0123456789ab", "tier": "core", "text": "rate is 150"}
    change = {"id": "1", "at": 1, "action": "remove", "author": {"name": "a"}, "after": []}
    line = json.dumps(change | {"before": [entry | {"path": str(core)}]})
    put(home / ".hme-ls", {f"stores/{key}/history.jsonl": f"\n{line}"})
    put(core.parent, {core.name: ""})
    bucket = home / ".zcode/cli/memories/projects" / bucket_name(str(project)) / "memory"
    put(bucket, {"deploy.md": "From ZCode"})


def test_a_project_of_0_1_is_known_from_the_first_run_anywhere(visit, home, disk):
    as_0_1_left_it(home, repository(disk / "app"))
    with visit(plain(disk / "other")) as memory:
        assert memory.offered() == []
    with visit((disk / "app").rename(disk / "acme")) as memory:
        assert kept(memory) == {"history", "note"}


def test_a_project_that_was_renamed_under_0_1_is_offered_what_it_left(visit, home, disk):
    as_0_1_left_it(home, repository(disk / "app"))
    with visit((disk / "app").rename(disk / "acme")) as memory:
        assert kept(memory) == set()
        memory.use(*memory.offered())
        assert kept(memory) == {"history", "note"}


def test_a_namespace_that_0_1_gave_to_a_project_stays_its_own(visit, home, disk):
    put(home / ".dsh" / "memory" / "team__main", samples.LAYERED)
    put(home / ".hme-ls", {"namespaces.json": {"team": str(repository(disk / "a" / "team"))}})
    with visit(repository(disk / "b" / "team")) as namesake, visit(disk / "a" / "team") as owner:
        assert (len(namesake.texts()), len(owner.texts())) == (0, 4)
    assert "namespaces.json" not in os.listdir(home / ".hme-ls")


def test_unusable_records_stop_nothing_and_are_left_for_repair(visit, home, disk):
    put(home, {".hme-ls/projects.json": "{"})
    with visit(plain(disk / "app")) as memory:
        memory.add("Still works")
        assert "projects.json" in memory.status()["notices"][0]
    assert tree(home)[".hme-ls/projects.json"] == b"{"


def test_a_renamed_project_keeps_the_namespace_that_it_wrote_to(visit, home, disk):
    for name in ("app__main", "api__main"):
        put(home / ".dsh" / "memory" / name, samples.LAYERED)
    with visit(repository(disk / "app")) as memory:
        memory.add("Mine", "mine")
    with visit((disk / "app").rename(disk / "api")) as memory:
        assert "Mine" in memory.texts()


@pytest.mark.skipif(sys.platform != "linux", reason="stands in for statx")
@pytest.mark.parametrize("make", KINDS)
@pytest.mark.parametrize("births", ["none", "changed by the first write"])
def test_other_file_systems_keep_a_project_by_its_token(
    visit, home, disk, make, births, monkeypatch
):
    def born(folder):
        return 0 if births == "none" else 1 + os.path.exists(os.path.join(folder, ".dsh"))

    monkeypatch.setattr(sys.modules[birth_mark.__module__], "_born_on_linux", born)
    live_in(visit, home, make(disk / "app"))
    (disk / "app").rename(disk / "acme")
    with visit(make(disk / "app")) as newcomer, visit(disk / "acme") as moved:
        assert (kept(moved), kept(newcomer)) == (EVERYTHING, set())


def test_what_a_removed_worktree_held_can_be_rolled_back_at_once(visit, disk):
    commit(repository(disk / "shop"), {".dsh/hme/MEMORY.md": "Committed §\n"})
    git(disk / "shop", "worktree", "add", disk / "linked")
    with visit(disk / "linked") as linked:
        linked.add("Learned in the worktree")
    with visit(disk / "shop") as main:
        time.sleep(0.1)  # So that what it finds next is trusted, and kept.
        assert "Learned" not in main.history()
        git(disk / "shop", "worktree", "remove", "--force", disk / "linked")
        main.call("memory/rollback", oldText="Learned in the worktree")
        assert main.texts() == ["Committed", "Learned in the worktree"]


def test_a_repository_is_known_in_a_new_home_by_its_files_alone(visit, home, disk, monkeypatch):
    live_in(visit, home, repository(disk / "app"))
    put(disk / "new-home", tree(home))
    put(disk / "acme", tree(disk / "app"))
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(disk / "new-home"))
    with visit(disk / "acme") as memory:
        assert kept(memory) == EVERYTHING


@pytest.mark.parametrize("left", ["", '{"projects": {"a', "\0\0"])
def test_records_that_a_power_cut_spoiled_come_back_from_their_copy(visit, home, disk, left):
    live_in(visit, home, plain(disk / "app"))
    put(home, {".hme-ls/projects.json": left})
    with visit((disk / "app").rename(disk / "acme")) as memory:
        assert (kept(memory), memory.status()["notices"]) == (EVERYTHING, [])


def test_a_first_read_does_not_wait_for_the_disk(visit, disk, monkeypatch):
    synced = []
    monkeypatch.setattr(files, "sync", synced.append)
    with visit(plain(disk / "app")) as memory:
        assert (memory.texts(), synced) == ([], [])
