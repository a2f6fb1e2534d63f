"""One suite for every dialect: write, archive, restore, promote, history and rollback."""

from pathlib import Path

from tests.support import eventually
from tests.support.memory import put, read, refused, tree


async def test_an_entry_is_written_shown_and_found(memory):
    entry = await memory.add("deploy", "Releases go out with make ship", session="s1", events=[3])
    assert (entry["dialect"], entry["scope"], entry["tier"]) == (
        memory.dialect,
        "project",
        memory.tier,
    )
    assert Path(entry["path"]).is_relative_to(memory.root)
    assert await memory.shows(entry)
    [hit] = (await memory.call("recall", query="shipping a release"))["hits"]
    assert (hit["id"], hit["path"], hit["line"], hit["age"]) == (
        entry["id"],
        entry["path"],
        entry["line"],
        0,
    )
    found = await memory.act("memory/read", id=entry["id"])
    assert (found["session"], found["events"]) == ("s1", [3])
    assert found["created"]
    assert await memory.recall("kangaroo") == []


async def test_adding_again_changes_nothing(memory):
    first = await memory.add("deploy", "Use make ship")
    before = tree(memory.root)
    assert (await memory.add("deploy", "Use make ship"))["id"] == first["id"]
    assert tree(memory.root) == before


async def test_an_id_survives_changes_around_it_and_a_move(memory):
    first, second = await memory.add("a", "Alpha comes first"), await memory.add("b", "Then beta")
    await memory.remove(first)
    archived = await memory.act("archive/move", id=second["id"], category="lessons")
    assert (archived["id"], archived["tier"], archived["category"]) == (
        second["id"],
        "archive",
        "lessons",
    )


async def test_archive_hides_and_restore_brings_back(memory):
    entry = await memory.add("deploy", "Use make ship")
    await memory.act("archive/move", oldText="make ship")
    assert not await memory.shows(entry)
    assert "1 in the archive" in await memory.snapshot()
    assert await memory.recall("ship") == ["Use make ship"]
    assert await memory.recall("ship", includeArchived=False) == []
    await refused("no-match", memory.call("archive/move", oldText="make ship"))
    assert (await memory.act("archive/restore", oldText="make ship"))["tier"] == memory.tier
    assert await memory.shows(entry)


async def test_rollback_undoes_a_replace_and_is_undoable(memory):
    old = await memory.add("port", "The port is 8080")
    new = await memory.replace(old, "The port is 9090")
    back = await memory.act("memory/rollback", id=new["id"])
    assert await memory.texts() == ["The port is 8080"]
    await memory.act("memory/rollback", id=back["id"])
    assert await memory.texts() == ["The port is 9090"]
    changes = await memory.changes(id=old["id"])
    assert [change["action"] for change in changes] == ["rollback", "rollback", "replace", "add"]
    assert {change["author"] for change in changes} == {"tests"}


async def test_rollback_reaches_any_earlier_version(memory):
    entry = await memory.add("port", "version one")
    for text in ("version two", "version three"):
        entry = await memory.replace(entry, text)
    first_replace = (await memory.changes(id=entry["id"]))[-2]
    await memory.act("memory/rollback", id=entry["id"], change=first_replace["id"])
    assert await memory.texts() == ["version one"]


async def test_a_removed_entry_comes_back_after_a_restart(memory, start):
    entry = await memory.add("port", "The port is 8080")
    await memory.remove(entry)
    assert await memory.texts() == []
    later = await start(memory.dialect)
    await later.act("memory/rollback", oldText="8080")
    assert await later.texts() == ["The port is 8080"]
    assert await later.shows(entry)


async def test_rollback_undoes_archiving_and_needs_history(memory):
    entry = await memory.add("port", "The port is 8080")
    await refused("no-match", memory.call("memory/rollback", id=entry["id"]))
    await memory.act("archive/move", id=entry["id"])
    await memory.act("memory/rollback", id=entry["id"])
    assert [e["tier"] for e in await memory.entries()] == [memory.tier]
    assert await memory.shows(entry)


async def test_promotion_archives_the_source_and_rollback_withdraws_the_copy(memory):
    entry = await memory.add("style", "Prefers tabs")
    copy = await memory.act("memory/promote", id=entry["id"])

    async def state():
        return [(e["scope"], e["tier"], e["dialect"]) for e in await memory.entries()]

    promoted = [("project", "archive", memory.dialect), ("global", memory.tier, memory.dialect)]
    assert await state() == promoted
    assert read(Path(copy["path"])).count("ran it") == (memory.dialect != "hme")
    await memory.act("memory/rollback", id=copy["id"])
    assert await state() == [("project", memory.tier, memory.dialect)]
    await memory.act("memory/rollback", id=entry["id"])
    assert await state() == promoted


async def test_withdrawing_a_promotion_spares_a_global_fact_that_was_there(start):
    memory = await start()
    await memory.add("", "Prefers tabs", scope="global")
    entry = await memory.add("", "Prefers tabs")
    await memory.act("memory/promote", id=entry["id"])
    await memory.act("memory/rollback", id=entry["id"])
    assert await memory.texts(tier="core") == ["Prefers tabs"] * 2


async def test_an_outside_overwrite_loses_nothing(memory):
    entry = await memory.add("port", "The port is 8080")
    path = Path(entry["path"])
    put(path.parent, {path.name: read(path).replace("8080", "9090")})
    assert await memory.texts() == ["The port is 9090"]
    assert (await memory.changes(oldText="9090"))[0]["author"] == "outside"
    await memory.act("memory/rollback", oldText="9090")
    assert await memory.texts() == ["The port is 8080"]


async def test_an_outside_deletion_is_announced_and_can_be_undone(memory):
    entry = await memory.add("port", "The port is 8080")
    Path(entry["path"]).unlink()
    await memory.client.notification("memory/didChange", lambda p: entry["path"] in p["paths"])
    await memory.act("memory/rollback", id=entry["id"])
    assert await memory.texts() == ["The port is 8080"]
    assert await memory.shows(entry)


async def test_a_burst_of_saves_is_one_change(memory):
    entry = await memory.add("plan", "The plan so far: step 0")
    path = Path(entry["path"])
    for step in range(1, 25):
        put(path.parent, {"saving": read(path).replace(f"step {step - 1}", f"step {step}")})
        (path.parent / "saving").replace(path)
        assert await memory.texts() == [f"The plan so far: step {step}"]
    assert [change["action"] for change in await memory.changes()] == ["replace", "add"]
    await memory.act("memory/rollback", oldText="step 24")
    assert await memory.texts() == ["The plan so far: step 0"]


async def test_another_process_is_not_taken_for_an_outside_program(memory, start):
    entry = await memory.add("port", "The port is 8080")
    await (await start(memory.dialect)).replace(entry, "The port is 9090")
    assert await memory.texts() == ["The port is 9090"]
    assert [change["author"] for change in await memory.changes()] == ["tests", "tests"]


async def test_since_gives_only_what_others_changed(memory, start):
    kept, gone = await memory.add("kept", "Kept as it is"), await memory.add("gone", "Soon gone")
    revision = (await memory.call("memory/snapshot"))["revision"]
    assert (await memory.call("memory/snapshot", since=revision))["text"] == ""
    await memory.add("mine", "Written by mine", session="me")
    await memory.add("fresh", "A fresh thing", session="other")
    await memory.remove(gone)
    resumed = await start(memory.dialect)
    changes = await resumed.call("memory/snapshot", since=revision, session="me")
    assert not changes["complete"]
    assert ["gone" in changes["text"], "fresh" in changes["text"]] == [True, True]
    assert "mine" not in changes["text"]
    assert (kept["name"] or kept["text"]) not in changes["text"]
    assert (await resumed.call("memory/snapshot", since="../../x"))["complete"]


async def test_other_clients_hear_of_a_change(start):
    writer, reader = await start(daemon=True), await start(daemon=True)
    await reader.snapshot()
    entry = await writer.add("", "Shared at once")
    heard = await reader.client.notification("memory/didChange")
    assert heard["paths"] == [entry["path"]]
    assert writer.client.notifications == []


async def test_purge_leaves_no_copy_anywhere(memory, tmp_path):
    await memory.add("other", "Stays here")
    entry = await memory.add("leak", "the first xyzzy")
    await memory.snapshot()
    entry = await memory.replace(entry, "the second xyzzy")
    await memory.act("memory/promote", id=entry["id"])
    await memory.recall("xyzzy")
    await eventually(lambda: any("usage.json" in p or "stats" in p for p in tree(tmp_path)))
    preview = await memory.call("memory/purge", id=entry["id"], preview=True)
    assert len(preview["entries"]) == len(await memory.recall("xyzzy")) == 2
    await memory.call("memory/purge", id=entry["id"])
    assert await memory.texts() == ["Stays here"]
    await memory.client.close()
    assert [path for path, data in tree(tmp_path).items() if b"xyzzy" in data] == []
