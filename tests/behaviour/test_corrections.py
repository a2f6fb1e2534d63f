"""Partial edits, one note under any spelling, and what a write says about its neighbours."""

import pytest

from tests.support.memory import put, read, refused

TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3oR6"


async def test_an_edit_replaces_one_stretch_and_can_be_rolled_back(memory):
    entry = await memory.add("deploy", "Run make ship from main")
    result = await memory.call("memory/edit", id=entry["id"], find="ship", replacement="release")
    assert result["entry"]["text"] == "Run make release from main"
    assert result["replaced"]["text"] == "Run make ship from main"
    await memory.call("memory/rollback", id=result["entry"]["id"])
    assert await memory.texts() == ["Run make ship from main"]


async def test_an_edit_needs_words_that_stand_exactly_once(notes):
    await notes.add("steps", "aaa, then\nwait for the build")
    edit = {"name": "steps", "replacement": "x"}
    await refused("ambiguous", notes.call("memory/edit", find="aa", **edit))
    await refused("no-match", notes.call("memory/edit", find="deploy", **edit))
    await refused(-32602, notes.call("memory/edit", name="steps", find="wait"))
    assert (await notes.act("memory/edit", find="then wait", **edit))["text"] == (
        "aaa, x for the build"
    )


@pytest.mark.parametrize(
    ("name", "text", "addition", "expected"),
    [
        (None, "Uses pnpm", "and node 22", "Uses pnpm and node 22"),
        ("n", "- build", "- tag", "- build\n- tag"),
        ("n", "Build first.", "Then tag.", "Build first.\n\nThen tag."),
    ],
)
async def test_appending_continues_the_text(start, name, text, addition, expected):
    memory = await start("notes" if name else "hme")
    entry = await memory.add(name, text)
    assert (await memory.act("memory/edit", id=entry["id"], append=addition))["text"] == expected


async def test_only_an_override_stores_a_credential_and_its_entry_stays_editable(memory):
    await refused("secret", memory.add("ci", f"The test token is {TOKEN}"))
    entry = await memory.add("ci", f"The test token is {TOKEN}", allowSecret=True)
    entry = await memory.act("memory/edit", id=entry["id"], find="test", replacement="dummy")
    await refused("secret", memory.call("memory/edit", id=entry["id"], append=TOKEN[:-1] + "x"))


async def test_a_note_is_one_note_under_any_spelling(notes):
    await notes.add("tide-table", "High water at six")
    for name in ("Tide Table", "tide_table", "tide-table.md", "[[tide-table]]"):
        await notes.add(name, f"Saved as {name}", action="save")
        assert await notes.texts() == [f"Saved as {name}"]
        await refused("name-taken", notes.add(name, "Something else"))


async def test_a_note_from_another_tool_is_updated_by_its_path_without_evidence(start):
    memory = await start("notes")
    put(memory.root, {"ops/oven.md": "---\nname: oven\ndescription: heat\n---\nPreheat to 180\n"})
    for name in ("ops/oven", ".dsh/hme/notes/ops/oven.md", "notes/ops/Oven.md"):
        await memory.call("memory/write", tier="note", action="save", name=name, content=name)
        assert await memory.texts() == [name]
    assert "description: heat" in read(memory.root / "ops" / "oven.md")
    new = memory.call("memory/write", tier="note", name="new", content="Text")
    await refused("evidence-required", new)


async def test_a_heading_that_repeats_the_name_is_no_description(start):
    memory = await start("notes")
    entry = await memory.add("deploy-steps", "# Deploy steps\n\nRun make ship")
    assert entry["description"] == "Run make ship"


async def test_a_miss_names_the_tier_or_scope_that_has_the_entry(start):
    memory = await start()
    archived = await memory.act("memory/write", tier="archive", content="Never edit vendor/")
    await memory.add("", "Answer in Chinese", scope="global")
    removal = {"tier": "core", "action": "remove"}
    miss = await refused("no-match", memory.call("memory/write", oldText="vendor/", **removal))
    assert miss.data["elsewhere"] == {"id": archived["id"], "tier": "archive", "scope": "project"}
    miss = await refused("no-match", memory.call("memory/write", oldText="Chinese", **removal))
    assert "It is in the global core tier" in miss.message
