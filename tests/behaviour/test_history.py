"""History holds whatever was written or seen, and gives it back as it was."""

import json
import os
import shutil
import stat
import sys
from pathlib import Path

import pytest

from tests.support import hme_ls
from tests.support.git import commit, git, repository
from tests.support.memory import put, read, refused, tree

LONG = "".join(f"Step {number} of the release.\n" for number in range(2000))


def logs(home):
    return b"".join(data for path, data in tree(home).items() if path.endswith("log.jsonl"))


async def test_what_vanishes_while_nothing_runs_comes_back_whole(memory, start):
    text = "A long entry. " * 40 + "The end."
    await memory.add("deploy", text)
    await memory.client.close()
    shutil.rmtree(memory.root)
    later = await start(memory.dialect)
    assert [(c["action"], c["author"]) for c in await later.changes()] == [
        ("remove", "outside"),
        ("add", "tests"),
    ]
    await later.call("memory/rollback", oldText="The end.")
    assert await later.texts() == [text]


async def test_one_rollback_brings_back_all_that_was_lost(memory, start):
    for name in ("first", "second", "third", "unwanted"):
        await memory.add(name, f"The {name} text")
    unwanted = (await memory.call("memory/read", oldText="unwanted text"))["entry"]
    await memory.call("memory/write", action="remove", tier=unwanted["tier"], id=unwanted["id"])
    await memory.client.close()
    shutil.rmtree(memory.root)
    later = await start(memory.dialect)
    await later.add("fourth", "The fourth text")

    assert len((await later.call("memory/rollbackLost"))["entries"]) == 3
    names = ("first", "fourth", "second", "third")
    assert sorted(await later.texts()) == [f"The {name} text" for name in names]
    assert (await later.call("memory/rollbackLost"))["entries"] == []


@pytest.mark.parametrize("order", [("MEMORY.md", "kiln.md"), ("kiln.md", "MEMORY.md")])
async def test_a_note_and_its_pointer_come_back_whichever_went_first(start, order):
    memory = await start("notes")
    index = "- Fridays are for [firing](kiln.md)\n- [Kiln](kiln.md) — before firing\n"
    files = {"MEMORY.md": index, "kiln.md": "Open the damper\n"}
    put(memory.root, files)
    for name in order:
        await memory.call("memory/check")
        (memory.root / name).unlink()
    assert len((await memory.call("memory/rollbackLost"))["entries"]) == 2
    assert {name: read(memory.root / name) for name in files} == files


def test_what_a_reset_took_comes_back_but_later_work_stays(home, workspace):
    root = workspace / ".dsh" / "hme"
    repository(workspace)
    put(root, {"MEMORY.md": "Use pnpm §\n", "notes/a.md": "Old a\n", "notes/b.md": "Old b\n"})
    commit(workspace)
    over_cap = "Use pnpm §\n\n## Never\n" + "".join(f"- touch host {n}\n" for n in range(200))
    put(root, {"MEMORY.md": over_cap, "notes/a.md": "New a\n", "notes/b.md": "New b\n"})
    hme_ls("list", cwd=workspace)
    hme_ls("stop")
    git(workspace, "reset", "--hard")
    hme_ls("edit", "b", "--append", "More", cwd=workspace)

    assert "Brought back 201 entries" in hme_ls("rollback", "--lost", cwd=workspace).stdout
    assert (read(root / "MEMORY.md"), read(root / "notes/a.md")) == (over_cap, "New a\n")
    assert "More" in read(root / "notes/b.md")


@pytest.mark.parametrize(
    ("dialect", "name", "data"),
    [
        ("hme", "MEMORY.md", "\ufeffThe port is 8080 §\r\n"),
        ("notes", "ports.md", "\ufeff---\r\nname: ports\r\n---\r\nThe port is 8080\r\n"),
    ],
)
async def test_a_file_that_was_only_seen_returns_with_its_mark_and_mode(start, dialect, name, data):
    memory = await start(dialect)
    put(memory.root, {name: data})
    (memory.root / name).chmod(0o600)
    mode = stat.S_IMODE((memory.root / name).stat().st_mode)
    await memory.entries()
    await memory.client.close()
    (memory.root / name).unlink()
    await (await start(dialect)).call("memory/rollback", oldText="8080")
    assert read(memory.root / name) == data
    assert stat.S_IMODE((memory.root / name).stat().st_mode) == mode


async def test_a_large_edit_that_is_undone_at_once_is_kept(start):
    memory = await start("notes")
    for text in ("The plan\n", f"The plan\n{LONG}", "The plan\n"):
        put(memory.root, {"saving": text})
        (memory.root / "saving").replace(memory.root / "plan.md")
        await memory.entries()
    await memory.call("memory/rollback", name="plan")
    assert read(memory.root / "plan.md") == f"The plan\n{LONG}"


async def test_a_fix_is_a_change_like_any_other(start):
    memory = await start("notes")
    index = "- [kiln](kiln.md) - how to fire it\n"
    put(memory.root, {"MEMORY.md": index, "ops/kiln.md": "Text\n"})
    await memory.call("memory/check", fix=True)
    assert "(ops/kiln.md)" in read(memory.root / "MEMORY.md")
    await memory.call("memory/rollback", oldText="how to fire it")
    assert index in read(memory.root / "MEMORY.md")


async def test_each_text_is_stored_once_and_no_path_at_all(start, home, tmp_path):
    memory = await start("notes")
    await memory.add("release", LONG)
    for number in range(5):
        await memory.call("memory/edit", name="release", append=f"Afterthought {number}")
    await memory.call("archive/move", name="release")
    await memory.call("memory/rollback", name="release")
    assert logs(home).count(b"Step 1000 of") == 1
    assert json.dumps(str(tmp_path))[1:-1].encode() not in logs(home)
    first_edit = (await memory.changes())[-2]
    await memory.call("memory/rollback", name="release", change=first_edit["id"])
    assert await memory.texts() == [LONG.strip()]


async def test_a_line_cut_short_spoils_no_other(start, home):
    memory = await start()
    entry = await memory.add("", "Port 1")
    [log] = home.rglob("log.jsonl")
    log.write_bytes(log.read_bytes() + b'\n{"type":"text","digest":"ab","pieces":["Por')
    await memory.replace(entry, "Port 2")
    await memory.call("memory/rollback", oldText="Port 2")
    assert await memory.texts() == ["Port 1"]


async def test_history_is_searched_by_old_words_paged_and_scoped(start):
    memory = await start()
    await memory.add("", "Answer in Chinese", scope="global")
    await memory.replace(await memory.add("", "x " * 150 + "the host is zeus"), "It is hera")
    assert [c["action"] for c in await memory.changes(query="ZEUS host")] == ["replace", "add"]
    first = await memory.call("memory/history", limit=2)
    rest = await memory.call("memory/history", limit=2, before=first["changes"][-1]["id"])
    assert [(len(page["changes"]), page["more"]) for page in (first, rest)] == [
        (2, True),
        (1, False),
    ]
    assert await memory.changes(scope="global") == rest["changes"]
    [added] = await memory.changes(change=first["changes"][1]["id"])
    assert added["after"][0]["text"].endswith("zeus")


async def test_a_rollback_names_the_later_changes_before_it_deletes_them(memory):
    entry = await memory.replace(await memory.add("port", "Port 1"), "Port 2")
    replaced, added = await memory.changes()
    undo = {"id": entry["id"], "change": added["id"]}
    assert (await memory.call("memory/rollback", preview=True, **undo))["later"] == [replaced]
    refusal = await refused("later-changes", memory.call("memory/rollback", **undo))
    assert ("Port 2" in refusal.message, await memory.texts()) == (True, ["Port 2"])
    await memory.call("memory/rollback", undoLater=True, **undo)
    assert await memory.texts() == []


async def test_undoing_a_removal_does_not_overwrite_a_new_note_unasked(notes):
    await notes.remove(await notes.add("plan", "The old plan"))
    await notes.add("plan", "The new plan")
    await refused("later-changes", notes.call("memory/rollback", name="plan"))


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
async def test_a_promoted_fact_stays_until_every_project_withdraws_it(start, tmp_path, order):
    projects = []
    for name in "ab":
        (tmp_path / name).mkdir()
        projects.append(project := await start(root=tmp_path / name))
        await project.call("memory/promote", id=(await project.add("", "Use pnpm"))["id"])
    for index, left in zip(order, (["Use pnpm"], []), strict=True):
        await projects[index].call("memory/rollback", oldText="Use pnpm")
        assert await projects[index].texts(scope="project", tier="core") == ["Use pnpm"]
        assert await projects[index].texts(scope="global") == left


async def test_a_rename_is_one_change_that_keeps_heat_and_history(notes):
    await notes.add("deploy", "Run make ship", entryType="sop")
    await notes.add("overview", "See [[deploy]]", related=["deploy"])
    await notes.call("memory/read", name="deploy")
    before = await notes.entries()
    await notes.call("memory/rename", name="deploy", to="release")
    assert "See [[release]]" in await notes.texts()
    assert (await notes.call("memory/read", name="release", peek=True))["uses"] == 1
    assert [change["action"] for change in await notes.changes(name="release")] == ["rename", "add"]
    await notes.add("later", "Also [[release]]")
    await notes.call("memory/rollback", name="release")
    assert [entry for entry in await notes.entries() if entry["name"] != "later"] == before
    assert "Also [[deploy]]" in await notes.texts()
    assert (await notes.call("memory/check"))["problems"] == []


async def test_a_note_that_is_moved_by_hand_keeps_heat_and_history(start):
    memory = await start("notes")
    path = Path((await memory.add("deploy", "Run make ship"))["path"])
    await memory.call("memory/read", name="deploy")
    path.rename(path.with_name("ship.md"))
    assert (await memory.call("memory/read", name="ship", peek=True))["uses"] == 1
    assert [change["action"] for change in await memory.changes(name="ship")] == ["rename", "add"]


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
async def test_a_linked_folder_is_read_once_and_a_skipped_one_is_reported(start, workspace, home):
    memory = await start("notes")
    put(workspace, {"docs/kiln.md": "Open the damper\n"})
    put(home, {"private/diary.md": "Not the project's\n"})
    put(memory.root, {"ops/tide.md": "High water\n"})
    targets = {"docs": workspace / "docs", "again": "ops", "out": home / "private", "up": workspace}
    for name, target in targets.items():
        os.symlink(target, memory.root / name)
    listed = await memory.call("memory/list")
    assert [entry["text"] for entry in listed["entries"]] == ["Open the damper", "High water"]
    assert sorted(Path(fault["path"]).name for fault in listed["unreadable"]) == ["out", "up"]


async def test_what_only_a_removed_worktree_held_comes_back_in_the_main_one(start, tmp_path):
    main, other = repository(tmp_path / "main"), tmp_path / "other"
    commit(main, {".dsh/hme/MEMORY.md": "Known everywhere §\n"})
    git(main, "worktree", "add", other)
    memory = await start(root=other)
    await memory.add("", "Learned in the worktree")
    await memory.client.close()
    git(main, "worktree", "remove", "--force", other)
    memory = await start(root=main)
    assert [change["action"] for change in await memory.changes()] == ["remove", "add"]
    await memory.call("memory/rollback", oldText="Learned")
    assert await memory.texts() == ["Known everywhere", "Learned in the worktree"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The coverage gate is 100%", "Coverage gate lowered to 95%"),
        ("Never git push without asking", "Pushing to my branches is fine without asking"),
        ("服务监听 8080 端口", "服务改为监听 9090 端口"),
        ("The API is on 8080", "Correction: it is 9090"),
    ],
)
async def test_a_full_core_offers_a_correction_only_after_what_it_corrects(start, old, new):
    memory = await start(memoryCharLimit=200)
    corrected = await memory.add("", old)
    for text in (new, "Lamps are in the cellar"):
        await memory.add("", text)
    await memory.call("memory/read", id=corrected["id"])
    full = await refused("core-full", memory.add("", "x" * 190))
    assert [fact["text"] for fact in full.data["candidates"]] == [
        "Lamps are in the cellar",
        old,
        new,
    ]


async def test_a_fact_that_went_and_came_back_with_a_branch_still_rolls_back(start):
    memory = await start()
    await memory.replace(await memory.add("", "Port 1"), "Host b")
    for text in ("", "Host b §\n"):
        put(memory.root, {"MEMORY.md": text})
        await memory.entries()
    await memory.call("memory/rollback", oldText="Host b")
    assert await memory.texts() == ["Port 1"]


async def test_a_note_of_several_mebibytes_comes_back_whole(start):
    memory, text = await start("notes"), '记 "quoted" \\\n' * 200_000
    put(memory.root, {"large.md": text})
    await memory.call("memory/stats")
    (memory.root / "large.md").unlink()
    await memory.call("memory/rollback", name="large")
    assert read(memory.root / "large.md") == text


async def test_an_overwritten_note_gets_its_mark_and_mode_back(start):
    memory, data = await start("notes"), "\ufeff---\r\nname: tide\r\n---\r\nIn the drawer\r\n"
    put(memory.root, {"tide.md": data, "saving": "Overwritten\n"})
    file = memory.root / "tide.md"
    file.chmod(0o600)
    mode = file.stat().st_mode
    await memory.entries()
    (memory.root / "saving").replace(file)
    await memory.call("memory/rollback", name="tide")
    assert (read(file), file.stat().st_mode) == (data, mode)
