"""Core and archive: caps, demotion, finding a fact by its text, and use counts."""

import json

import pytest

from tests.support import eventually
from tests.support.memory import put, read, refused, tree


async def test_the_cap_counts_code_points_with_line_ends(start):
    memory = await start(memoryCharLimit=10)
    await memory.add("", "😀记忆1234")
    assert read(memory.root / "MEMORY.md") == "😀记忆1234 §\n"
    error = await refused("core-full", memory.add("", "x"))
    assert error.data["excess"] == 4


async def test_a_full_core_offers_the_coldest_and_demote_makes_room(start):
    memory = await start(memoryCharLimit=40)
    for text in ("first is hot", "second is cold"):
        await memory.add("", text)
    await memory.recall("hot")
    error = await refused("core-full", memory.add("", "third one here"))
    assert [c["text"] for c in error.data["candidates"]] == ["second is cold", "first is hot"]
    assert "second is cold" in error.message
    for _retry in range(2):
        await memory.add("", "third one here", demote=["second"])
        assert await memory.texts(tier="core") == ["first is hot", "third one here"]
        assert await memory.texts(tier="archive") == ["second is cold"]
    await refused("core-full", memory.call("archive/restore", oldText="second"))


async def test_a_demotion_that_is_not_enough_changes_nothing(start):
    memory = await start(memoryCharLimit=30)
    await memory.add("", "tiny")
    await memory.add("", "a much longer fact")
    before = tree(memory.root)
    await refused("core-full", memory.add("", "another long fact", demote=["tiny"]))
    await refused("no-match", memory.add("", "x", demote=["absent"]))
    assert tree(memory.root) == before


async def test_a_full_archive_offers_the_least_used_then_longest_unused(start):
    memory = await start(archiveCharLimit=45)
    uses = {"often §": (9, 1), "recent §": (1, 2000), "stale §": (1, 1000)}
    meta = {key: {"uses": n, "lastUsed": at} for key, (n, at) in uses.items()}
    put(memory.root, {"archive.md": "## Facts\noften §\nrecent §\nstale §\nnever §\n"})
    put(memory.root, {"archive.meta.json": meta})
    error = await refused(
        "archive-full", memory.call("memory/write", tier="archive", content="more")
    )
    assert [c["text"] for c in error.data["candidates"]] == ["never", "stale", "recent", "often"]


async def test_a_file_over_its_cap_can_be_shrunk_and_searched(start):
    memory = await start(memoryCharLimit=25)
    put(memory.root, {"MEMORY.md": "one fits here §\ntwo is beyond §\nthree is beyond §\n"})
    snapshot = await memory.snapshot()
    assert ("one fits" in snapshot, "beyond" in snapshot) == (True, False)
    assert "2 more not shown; `recall` finds them" in snapshot
    assert await memory.recall("three") == ["three is beyond"]
    await memory.call("memory/write", tier="core", action="replace", oldText="two", content="2")
    await refused("core-full", memory.add("", "more"))


async def test_hits_are_counted_in_the_meta_file(start):
    memory = await start()
    put(memory.root, {"archive.md": "## Methods\nRun sqlx migrate §\n"})
    put(
        memory.root,
        {"archive.meta.json": {"gone §": {"uses": 1}, "Run sqlx migrate §": {"uses": 2, "x": 1}}},
    )
    [hit] = (await memory.call("recall", query="migration sqlx"))["hits"]
    assert (hit["tier"], hit["category"], hit["line"]) == ("archive", "methods", 1)
    await memory.recall("sqlx", peek=True)
    await eventually(lambda: "lastUsed" in read(memory.root / "archive.meta.json"))
    [(key, use)] = json.loads(read(memory.root / "archive.meta.json")).items()
    assert (key, use["uses"], use["x"]) == ("Run sqlx migrate §", 3, 1)


async def test_old_text_prefers_whole_then_part_then_folded(start):
    memory = await start()
    put(memory.root, {"MEMORY.md": "use tabs §\nuse tabs in Go §\nIt’s  a — dash §\n"})

    async def found(old_text):
        return (await memory.act("memory/read", oldText=old_text))["text"]

    assert await found("use tabs") == await found("use tabs §") == "use tabs"
    assert await found("in Go") == "use tabs in Go"
    assert await found("It's a - dash") == "It’s  a — dash"
    assert len((await refused("ambiguous", found("tabs"))).data["candidates"]) == 2
    assert "use tabs in Go" in (await refused("no-match", found("use taps in Go"))).message


async def test_replace_echoes_what_it_removed(start):
    memory = await start()
    await memory.add("", "port 8080 and more")
    reply = await memory.call(
        "memory/write", tier="core", action="replace", oldText="8080", content="port 9090"
    )
    assert (reply["replaced"]["text"], reply["entry"]["text"]) == (
        "port 8080 and more",
        "port 9090",
    )


async def test_twins_have_their_own_ids(start):
    memory = await start()
    put(memory.root, {"MEMORY.md": "same §\nsame §\n", "archive.md": "## Facts\nsame §\n"})
    entries = await memory.entries()
    assert len({entry["id"] for entry in entries}) == 3
    await memory.remove(entries[1])
    assert [entry["tier"] for entry in await memory.entries()] == ["core", "archive"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "## Lessons\nnew §\n"),
        (
            "## LESSONS learned\nold §\n\n## Facts\n",
            "## LESSONS learned\nold §\nnew §\n\n## Facts\n",
        ),
        ("# Title\nProse.\n## Misc\nodd", "# Title\nProse.\n## Misc\nodd\n\n## Lessons\nnew §\n"),
        ("loose\n", "## Facts\nloose\n\n## Lessons\nnew §\n"),
    ],
)
async def test_an_archive_entry_goes_under_its_heading(start, before, after):
    memory = await start()
    put(memory.root, {"archive.md": before})
    texts = await memory.texts()
    await memory.call("memory/write", tier="archive", category="lessons", content="new")
    assert read(memory.root / "archive.md") == after
    assert await memory.texts() == [*texts, "new"]


async def test_the_archive_directory_is_only_read(start):
    memory = await start()
    topics = {
        "db.md": "[#db] [v:2] [expires:1] Postgres is version 15 §\n",
        "RULES.md": "v1_ttl: never\n",
    }
    put(memory.root / "archive", topics | {"INDEX.md": "db\t2020\tdb.md\n"})
    assert (
        await memory.recall("postgres") == await memory.texts() == ["[#db] Postgres is version 15"]
    )
    await refused("read-only", memory.remove((await memory.entries())[0]))
    await refused("read-only", memory.call("archive/restore", oldText="Postgres"))
