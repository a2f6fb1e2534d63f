"""A purge leaves the text in no file of the home folder or of any project, and harms no other."""

import shutil
from pathlib import Path

import pytest

from tests.support.memory import put, read, refused, tree

SECRET = "The gate opens with xyzzy"


@pytest.fixture
def copies(tmp_path):
    return lambda: [path for path, data in tree(tmp_path).items() if b"xyzzy" in data]


async def test_after_a_deletion_by_hand(memory, start, copies):
    await memory.add("other", "Stays here", entryType="sop")
    entry = await memory.add("gate", SECRET)
    await memory.client.close()
    path = Path(entry["path"])
    path.write_text("Stays here §\n", "utf-8") if memory.dialect == "hme" else path.unlink()
    later = await start(memory.dialect)
    await later.call("memory/purge", entry=entry["name"] or "xyzzy")
    assert (copies(), await later.texts()) == ([], ["Stays here"])


@pytest.mark.parametrize("by_hand", [True, False])
async def test_after_a_rename(start, copies, by_hand):
    memory = await start("notes")
    await memory.replace(await memory.add("gate", f"{SECRET} at first"), SECRET)
    if by_hand:
        (memory.root / "gate.md").rename(memory.root / "door.md")
    else:
        await memory.call("memory/rename", name="gate", to="door")
    await memory.call("memory/purge", name="door")
    assert copies() == []


async def test_after_a_promotion_from_another_project(memory, start, tmp_path, copies):
    copy = await memory.act("memory/promote", id=(await memory.add("gate", SECRET))["id"])
    (tmp_path / "other").mkdir()
    other = await start(memory.dialect, root=tmp_path / "other")
    await other.call("memory/purge", id=copy["id"])
    assert (await memory.texts(), copies()) == ([], [])


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree], ids=["moved", "stranded"])
async def test_after_the_project_has_moved(start, workspace, tmp_path, copies, move):
    memory = await start()
    await memory.replace(await memory.add("", f"{SECRET} at first"), SECRET)
    await memory.client.close()
    move(workspace, tmp_path / "moved")
    shutil.rmtree(workspace, ignore_errors=True)
    await (await start(root=tmp_path / "moved")).call("memory/purge", oldText="xyzzy")
    assert copies() == []


async def test_in_snapshots_digests_and_candidates(memory, copies):
    entry = await memory.add("gate", SECRET)
    await memory.snapshot()
    await memory.recall("gate")
    await memory.call("memory/remind", session="s", text=f"Is it true that {SECRET}?")
    for command, ok in [("./open", False), (f"./open --hint '{SECRET}'", True)]:
        call = {"tool": "bash", "shell": True, "input": command, "ok": ok}
        await memory.call("candidate/observe", session="s", output="permission denied", **call)
    await memory.call("memory/purge", id=entry["id"])
    await memory.client.close()
    assert copies() == []


async def test_a_like_name_is_not_the_name(notes):
    await notes.add("project_gate", "Stays here")
    await refused("no-match", notes.call("memory/purge", entry="gate"))
    await notes.remove(await notes.add("gate", SECRET))
    await notes.call("memory/purge", entry="Gate")
    assert await notes.texts() == ["Stays here"]


async def test_a_like_fact_that_was_typed_in_its_place_stays(start, copies):
    memory = await start()
    await memory.add("", SECRET)
    put(memory.root, {"MEMORY.md": read(memory.root / "MEMORY.md").replace("xyzzy", "a key")})
    await memory.call("memory/purge", oldText="xyzzy")
    assert (await memory.texts(), copies()) == (["The gate opens with a key"], [])


async def test_words_that_fit_a_live_fact_and_a_removed_one_are_ambiguous(start):
    memory = await start()
    await memory.remove(await memory.add("", SECRET))
    await memory.add("", "The gate is green")
    await refused("ambiguous", memory.call("memory/purge", oldText="The gate"))


async def test_a_note_that_took_a_renamed_ones_name_is_another_note(notes, copies):
    await notes.add("gate", SECRET, entryType="sop")
    await notes.call("memory/rename", name="gate", to="door")
    await notes.add("gate", "Stays here", entryType="sop")
    await refused("name-taken", notes.call("memory/rollback", name="door"))
    await notes.call("memory/purge", name="door")
    assert (await notes.texts(), copies()) == (["Stays here"], [])
    assert [change["action"] for change in await notes.changes()] == ["add"]


async def test_a_repeated_purge_spares_a_fact_that_starts_alike(start):
    memory = await start()
    for text in ("The port is 80", "The port is 8080"):
        await memory.add("", text)
    await memory.call("memory/purge", entry="The port is 80")
    await refused("no-match", memory.call("memory/purge", entry="The port is 80"))
    assert await memory.texts() == ["The port is 8080"]


@pytest.mark.parametrize("words", ["xyzzy7", "with xyzzy7"])
async def test_words_that_were_edited_out_go_and_their_entry_stays(memory, copies, words):
    await memory.replace(await memory.add("gate", f"{SECRET}7"), "The gate opens")
    await memory.call("memory/purge", entry=words)
    await memory.client.close()
    assert copies() == []
    assert any(b"The gate opens" in data for data in tree(memory.root).values())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("MEMORY.md", "## Host xyzzy7\n- Port 22\n"),
        ("gate.md", "---\nname: gate\ndescription: Host xyzzy7\n---\nPort 22\n"),
    ],
)
async def test_so_do_those_of_a_heading_or_a_description(start, copies, name, text):
    memory = await start("notes")
    for version in (text, text.replace(" xyzzy7", "")):
        put(memory.root, {name: version})
        await memory.entries()
    await memory.call("memory/purge", entry="xyzzy7")
    assert (await memory.texts(), copies()) == (["Port 22"], [])
