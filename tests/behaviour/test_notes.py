"""Notes: names, evidence, links between them, and their index."""

import json
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.support import eventually, samples
from tests.support.memory import put, read, refused, tree


async def test_a_note_needs_evidence_and_a_free_name(notes):
    await refused("evidence-required", notes.add("deploy", "Use make", evidence=" "))
    assert not notes.root.exists()
    await notes.add("deploy", "Use make")
    await refused("name-taken", notes.add("deploy", "Use just"))
    await notes.add("deploy", "Use just", scope="global")
    await refused("name-taken", notes.call("memory/promote", name="deploy"))
    assert (await notes.act("memory/read", name="deploy"))["text"] == "Use make"
    await notes.act("archive/move", name="deploy")
    assert (await notes.act("memory/read", name="deploy"))["text"] == "Use just"


async def test_names_that_slug_alike_keep_their_texts(notes):
    names = ["C++", "C#", "c", "Memory", "CON", "../../up", "readme", "index"]
    paths = [(await notes.add(name, f"About {name}", entryType="sop"))["path"] for name in names]
    assert len({path.lower() for path in paths}) == len(names)
    assert all(path.startswith(str(notes.root)) for path in paths)
    for name in names:
        assert (await notes.act("memory/read", name=name))["text"] == f"About {name}"


async def test_related_notes_have_a_state(notes):
    await notes.add("live", "Alive")
    await notes.act("archive/move", id=(await notes.add("old", "Retired"))["id"])
    hub = await notes.add("hub", "Links", related=["live", "old", "absent"])
    related = (await notes.call("memory/read", name="hub"))["related"]
    assert [link["state"] for link in related] == ["active", "archived", "missing"]
    assert (await notes.replace(hub, "Kept"))["related"] == ["live", "old", "absent"]
    cleared = await notes.replace(hub, "Cleared", related=[])
    assert (cleared.get("related"), cleared["evidence"]) == (None, "ran it")


async def test_saving_revives_an_archived_note_with_history(notes):
    entry = await notes.add("deploy", "Use make")
    await notes.act("archive/move", name="deploy")
    assert (await notes.add("deploy", "Use just", action="save"))["tier"] == "note"
    assert await notes.shows(entry)
    assert (await notes.changes(name="deploy"))[0]["before"][0]["text"] == "Use make"


async def test_a_long_note_is_recalled_by_the_part_that_matches(notes):
    entry = await notes.add(
        "long", "Filler line here.\n" * 400 + "The wombat sleeps.\n" + "More.\n" * 50
    )
    [hit] = (await notes.call("recall", query="wombat"))["hits"]
    assert "wombat" in hit["text"]
    assert len(hit["text"]) < 700
    lines = read(notes.root / entry["path"]).split("\n")
    assert "The wombat sleeps." in lines[hit["line"] : hit["line"] + 40]


async def test_adding_a_note_adds_one_index_line(start):
    memory = await start("notes")
    put(memory.root, samples.NOTES)
    before = tree(memory.root)
    await memory.add("cache", "# Clear it weekly\nDetails.")
    after = tree(memory.root)
    assert after.pop("cache.md").endswith(b"---\n\n# Clear it weekly\nDetails.\n")
    assert after == before | {
        "MEMORY.md": before["MEMORY.md"] + "- [cache](cache.md) — Clear it weekly\n".encode()
    }


async def test_everything_in_a_real_folder_is_found(start):
    memory = await start("notes")
    put(memory.root, samples.NOTES)
    for query, expected in {
        "frankfurt": "Staging lives in Frankfurt",
        "zebra": "Nobody points at zebras.",
        "迁移": "数据库迁移用 sqlx migrate。",
        "fridays": "Run `make release`. See [[review]] and {{placeholders}}.",
        "canteen": "The canteen closes at three.",
    }.items():
        assert await memory.recall(query) == [expected]
    for name in ("deploy", "project_deploy", "Project-Deploy.md", "user_deploy"):
        assert (await memory.act("memory/read", name=name))["description"] == "How releases go out"
    snapshot = await memory.snapshot()
    assert "kept by hand" not in snapshot
    assert "1 more not shown" in snapshot


async def test_archive_and_restore_return_every_byte(start):
    memory = await start("notes")
    put(memory.root, samples.NOTES)
    before = tree(memory.root)
    names = ["deploy", "Review style", "café notes", "中文笔记"]
    for name in names:
        await memory.act("archive/move", name=name)
        if name == "deploy":
            index = read(memory.root / "MEMORY.md")
            assert "project_deploy" not in index
            assert "See the deploy note and [中文](中文笔记.md) before a release." in index
    assert "Staging lives in Frankfurt" in await memory.snapshot()
    for name in reversed(names):
        await memory.act("archive/restore", name=name)
    assert tree(memory.root) == before


async def test_replace_keeps_frontmatter_and_follows_the_description(start):
    memory = await start("notes")
    put(memory.root, samples.NOTES)
    deploy = await memory.act("memory/read", name="deploy")
    await memory.replace(deploy, "Run just release.", evidence="tried")
    assert read(memory.root / "MEMORY.md") == samples.NOTES["MEMORY.md"]
    head = samples.NOTES["project_deploy.md"].partition("---\n\n")[0]
    assert read(memory.root / "project_deploy.md").startswith(head)
    await memory.replace(await memory.add("port", "Port 8080"), "Port 9090")
    assert read(memory.root / "MEMORY.md").endswith("- [port](port.md) — Port 9090\n")


async def test_an_inline_fact_can_be_archived_and_brought_back(start):
    memory = await start("notes")
    put(memory.root, samples.NOTES)
    archived = await memory.act("archive/move", oldText="Frankfurt")
    assert "Frankfurt" not in await memory.snapshot()
    await memory.act("memory/rollback", id=archived["id"])
    assert read(memory.root / "MEMORY.md") == samples.NOTES["MEMORY.md"]
    assert await memory.texts(tier="archive") == []


async def test_heat_picks_the_lines_of_an_oversized_index(start):
    memory = await start("notes")
    index = "# Title\n" + "".join(f"- [n{n}](n{n}.md) — hook\n" for n in range(300))
    put(memory.root, {f"n{n}.md": f"Note number {n}" for n in range(300)} | {"MEMORY.md": index})
    await memory.act("memory/read", name="n250")
    assert await memory.snapshot() == await memory.snapshot()
    assert read(memory.root / "MEMORY.md") == index
    await memory.add("newest", "Just written")
    snapshot = await memory.snapshot()
    assert ["[n250]" in snapshot, "[newest]" in snapshot, "> # Title" in snapshot] == [True] * 3
    assert snapshot.count("\n> ") == 200
    assert "102 more not shown" in snapshot
    small = (await memory.call("memory/snapshot", budget=800))["text"]
    assert len(small) <= 800
    assert ["[n250]" in small, "more not shown" in small, str(memory.root) in small] == [True] * 3


async def test_an_edit_in_a_large_store_is_noticed(start):
    memory = await start("notes")
    put(memory.root, {f"n{n}.md": f"Note number {n}" for n in range(300)})
    assert len(await memory.entries()) == 300
    for animal in ("aardvark", "buffalo", "capybara"):
        memory.client.notifications.clear()
        put(memory.root, {"n7.md": animal})
        await memory.client.notification("memory/didChange")
        while await memory.recall(animal) != [animal]:
            await memory.client.notification("memory/didChange")
        time.sleep(0.2)
    put(memory.root, {"new.md": "dingo"})
    assert await memory.recall("dingo") == ["dingo"]


async def test_a_layered_store_is_read_in_place(start):
    memory = await start("layered")
    put(memory.root, samples.LAYERED)
    entries = await memory.entries()
    assert [(e["name"], e["tier"], e["entryType"]) for e in entries] == [
        ("ports", "note", "fact"),
        ("old host", "archive", "fact"),
        ("Café", "note", "fact"),
        ("Release steps", "note", "sop"),
    ]
    reply = await memory.call("memory/read", name="ports")
    assert (reply["entry"]["evidence"], reply["entry"]["events"]) == ("curl answered", [4, 5])
    assert [link["state"] for link in reply["related"]] == ["archived", "active", "missing"]
    assert "Never   force-push." in await memory.snapshot()
    assert await memory.recall("quokka") == []
    stats = memory.root / "file_access_stats.json"
    assert (
        json.loads(await eventually(lambda: stats.exists() and read(stats)))["fact:ports"]["count"]
        == 1
    )


async def test_a_layered_write_keeps_what_it_does_not_know(start):
    memory = await start("layered")
    put(memory.root, samples.LAYERED)
    await memory.replace(await memory.act("memory/read", name="ports", peek=True), "Now 9090.")
    assert read(memory.root / "facts.md") == samples.LAYERED["facts.md"].replace(
        "The API listens on 8080.", "Now 9090."
    )
    assert read(memory.root / "index.txt") == samples.LAYERED["index.txt"]
    meta = json.loads(read(memory.root / "memory-meta.json"))
    assert (meta["version"], meta["facts"]["ports"]["colour"]) == (5, "blue")
    assert meta["facts"]["ports"]["sourceSession"] == "s-1"
    kept = [read(path) for path in sorted((memory.root / ".history").glob("fact-ports-1*"))]
    assert kept[-1] == "# ports\n\nThe API listens on 8080.\n\n> 证据: curl answered\n"


async def test_rollback_uses_the_layered_history_folder(start):
    memory = await start("layered")
    put(memory.root, samples.LAYERED)
    assert (await memory.act("memory/rollback", name="ports"))["text"] == "The API listens on 80."
    assert (await memory.act("memory/rollback", name="ports"))["text"] == "The API listens on 8080."


async def test_the_layered_index_stays_within_its_budget(start):
    memory = await start("layered", maxIndexLines=12)
    put(memory.root, samples.LAYERED)
    month_ago = datetime.fromtimestamp(time.time() - 90 * 86400, UTC).isoformat()
    stats = {"fact:Café": 3, "fact:ports": {"count": 9, "lastAt": month_ago}}
    put(memory.root, {"file_access_stats.json": stats})
    for number in range(8):
        await memory.add(f"topic {number}", f"Text {number}")
        index = read(memory.root / "index.txt")
        assert len(index.splitlines()) <= 12
        assert f"[L2] topic {number}" in index
    assert ["[L2] Café" in index, "[L2] ports" in index, "[L3] sops/release" in index] == [
        True,
        False,
        True,
    ]
    assert " | 另有 5 条，调用 memory_list 查看\n" in index
    assert index.endswith("[RULES]\n  Never   force-push.\n")


async def test_a_corrupt_meta_file_revives_nothing_and_is_left_alone(start):
    memory = await start("layered")
    put(memory.root, samples.LAYERED | {"memory-meta.json": '{"facts": {"old host": {"arch'})
    before = tree(memory.root)
    assert [e["name"] for e in await memory.entries(tier="note")] == [
        "ports",
        "Café",
        "Release steps",
    ]
    snapshot = await memory.snapshot()
    assert ("old host" in snapshot, "memory-meta.json" in snapshot) == (False, True)
    assert "memory-meta.json" in (await refused("unreadable", memory.add("new", "Text"))).message
    assert (await memory.call("memory/maintain"))["archived"] == []
    assert tree(memory.root) == before
    put(memory.root, samples.LAYERED)
    assert (await memory.act("memory/read", name="ports"))["session"] == "s-1"


async def test_an_overwritten_index_gives_back_its_hooks(start):
    memory = await start("notes")
    index = "- [Deploy](deploy.md) — worded by hand\n"
    put(memory.root, {"MEMORY.md": index, "deploy.md": "Run make release.\n"})
    await memory.entries()
    put(memory.root, {"MEMORY.md": ""})
    await memory.act("memory/rollback", name="deploy")
    assert read(memory.root / "MEMORY.md") == index


@pytest.mark.parametrize(
    "index",
    [
        "## A\n- [Deploy](deploy.md) — how\n## B\n- [Fridays](deploy.md) — never\n- Last\n",
        "- [Deploy](deploy.md) — first; see also [B](b.md)\n- Never on Friday, [why](deploy.md)\n",
        "- Nothing points to it\n",
    ],
)
async def test_a_rollback_puts_the_index_back_as_it_was(start, index):
    memory = await start("notes")
    note = "---\nname: Going live\nmetadata: {category: infra, n: 3}\n---\nRun make release.\n"
    put(memory.root, {"MEMORY.md": index, "deploy.md": note})
    before = tree(memory.root)
    removal = {"action": "remove", "tier": "note"}
    for method, params in [("memory/write", removal), ("archive/move", {})]:
        await memory.act(method, name="deploy", **params)
        await memory.act("memory/rollback", name="deploy")
        assert tree(memory.root) == before
    await memory.act("archive/move", name="deploy")
    await memory.act("archive/restore", name="deploy")
    assert tree(memory.root) == before
    copy = await memory.act("memory/promote", name="deploy")
    assert (Path(copy["path"]).name, read(Path(copy["path"]))) == ("deploy.md", note)


async def test_what_people_wrote_in_an_index_is_found_and_keeps_its_form(start):
    memory = await start("notes")
    index = "- [A](a.md) — by hand\n| api | 8080 |\n- [Design](../docs/design.md) — wombat rule\n"
    put(memory.root, {"MEMORY.md": index, "a.md": "---\ndescription: One\n---\nOne\n"})
    assert len(await memory.recall("wombat")) == 1
    change = {"action": "replace", "tier": "note", "evidence": "seen"}
    await memory.act("memory/write", name="a", content="Two", **change)
    await memory.act("memory/write", oldText="8080", content="| api | 9090 |", **change)
    assert read(memory.root / "MEMORY.md") == index.replace("8080", "9090")
