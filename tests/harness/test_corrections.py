"""Arguments as models send them, partial edits, and writes that meet what they correct."""

import json
import re

import pytest

from tests.support.memory import put

TOKEN = "ghp_" + "a1B2" * 9
NOTE = {"topic": "deploy", "content": "Run make", "evidence": "ran it"}


async def make_suggested_call(agent, reply, tool):
    return await agent.use(tool, **json.loads(re.search(rf"{tool} (\{{.*\}})", reply)[1]))


@pytest.mark.parametrize(
    ("related", "meant"),
    [
        *(('["a", "b"]', ["a", "b"]), ("a, b", ["a", "b"]), ("a, then b", ["a, then b"])),
        *(("a", ["a"]), ("", []), ([""], []), (None, [])),
    ],
)
async def test_a_list_in_any_shape(start, related, meant):
    agent = await start()
    await agent.use("memory_write", related=related, **NOTE)

    assert (await agent.entries())[0].get("related", []) == meant


async def test_blanks_and_other_names(start):
    agent = await start()
    await agent.use(
        "archive", action="Add", content="Uses make", category="", scope="", old_text=""
    )
    await agent.use("archive", action="add", content="Make is slow", category="lesson")
    await agent.use("memory", action="add", content="Port 8080", demote=[""])
    await agent.use("memory", action="update", old_text=8080, new_text="Port 9090")
    note = {"content": "Run make", "evidence": "ran it", "entryType": "procedure"}
    await agent.use("memory_write", name="deploy", description="Shipping", **note)

    assert "> Run make" in await agent.use("memory_read", topic="deploy")
    assert "2. " not in await agent.use("recall", query="make", limit="1")
    assert {(e["text"], e["category"], e.get("description")) for e in await agent.entries()} == {
        ("Uses make", "facts", None),
        ("Make is slow", "lessons", None),
        ("Port 9090", None, None),
        ("Run make", None, "Shipping"),
    }


@pytest.mark.parametrize("key", ["scope", "target", "namespace"])
@pytest.mark.parametrize("word", ["global", "user", "default"])
async def test_every_spelling_of_global(start, key, word):
    agent = await start()
    await agent.use("memory", action="add", content="Likes tea", **{key: word})
    await agent.use("archive", action="add", content="Has a kettle", **{key: word})
    await agent.use("memory_write", **NOTE, **{key: word})

    assert [entry["scope"] for entry in await agent.entries()] == ["global"] * 3


async def test_arguments_in_the_place_of_others(start):
    agent = await start("notes")
    await agent.use(
        "memory_write", title="kiln", body="Open the damper", evidence=["saw it", "twice"]
    )
    assert "Open the damper" in await agent.use("memory_read", path="kiln.md")
    assert "kiln" in await agent.use("recall", q=["open", "damper"], scope="all", tier="any")

    await agent.use("memory", action="add", content="Use pnpm")
    assert "Removed" in await agent.use("memory", action="remove", content="Use pnpm")


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("memory", {"content": "Node is 22"}),
        ("memory", {"action": "add", "entry": "Node is 22"}),
        ("memory", {"action": "add", "fact": "Node is 22", "evidence": "node -v", "tags": []}),
        ("archive", {"action": "add", "content": "Node is 22", "category": "version"}),
        ("memory_write", NOTE | {"content": "Node is 22", "type": "reference"}),
    ],
)
async def test_a_save_whose_meaning_is_plain(start, tool, arguments):
    agent = await start()
    await agent.use(tool, **arguments)

    assert [entry["text"] for entry in await agent.entries()] == ["Node is 22"]


@pytest.mark.parametrize(
    "arguments",
    [
        {
            "file_path": "deploy.md",
            "old_string": "make",
            "new_string": "just",
            "replace_all": False,
        },
        {"note": '"deploy"', "old_str": "make", "new_str": "just"},
        {"entry": "> Run make", "find": "make", "content": "just"},
        {"old_text": "make", "new_text": "just"},
    ],
)
async def test_an_edit_whose_meaning_is_plain(start, arguments):
    agent = await start()
    await agent.use("memory_write", **NOTE)
    await agent.use("memory_edit", **arguments)

    assert [entry["text"] for entry in await agent.entries()] == ["Run just"]


async def test_a_call_whose_meaning_is_in_doubt_changes_nothing(start):
    agent = await start()
    await agent.use("memory", content="Run make")

    await agent.fail("memory", entry="make", content="just")
    await agent.fail("memory", action="replace", old_string="make", new_string="just")
    await agent.fail("memory_edit", entry="make", content="just")
    await agent.fail("memory_edit", find="make", replacement="just", replace_all=True)

    assert [entry["text"] for entry in await agent.entries()] == ["Run make"]


async def test_a_step_is_appended_to_its_numbered_list(start):
    agent = await start()
    await agent.use("memory_write", **NOTE | {"content": "1. Build"})
    await agent.use("memory_edit", entry="deploy", append="2. Tag")

    assert (await agent.entries())[0]["text"] == "1. Build\n2. Tag"


async def test_a_refusal_names_only_what_the_tool_takes(start):
    agent = await start(progressive=False)
    tools = (await agent.ask("harness/describe"))["tools"]
    names = {tool["name"] for tool in tools}

    for tool in tools:
        schema = tool["parameters"]
        filled = {key: "quokka" for key in schema.get("required", ()) if key != "action"}
        actions = schema["properties"].get("action", {"enum": [None]})["enum"]
        for arguments in ({}, *(filled | {"action": action} for action in actions)):
            reply = await agent.ask("harness/call", tool=tool["name"], arguments=arguments)
            named = set(re.findall(r"`(\w+)`", reply["text"])) if reply["isError"] else set()
            assert named <= schema["properties"].keys() | names, reply["text"]


@pytest.mark.parametrize("key", ["allowSecret", "allow_secret", "force"])
async def test_no_argument_overrides_the_refusal_of_a_credential(start, key):
    agent = await start()
    await agent.use("memory_write", **NOTE)

    for tool, arguments in {
        "memory": {"action": "add", "content": TOKEN},
        "archive": {"action": "add", "content": TOKEN},
        "memory_write": NOTE | {"content": TOKEN},
        "memory_update": NOTE | {"content": TOKEN},
        "memory_edit": {"entry": "deploy", "append": TOKEN},
    }.items():
        await agent.fail(tool, **arguments | {key: True})
        reply = await agent.ask("harness/call", tool=tool, arguments=arguments, **{key: True})
        assert "GitHub token" in reply["text"]
    assert [entry["text"] for entry in await agent.entries()] == ["Run make"]


@pytest.mark.parametrize("dialect", ["notes", "layered"])
async def test_a_part_of_a_note_is_changed_without_activation(start, dialect):
    agent = await start(dialect)
    text = f"Shipping\n\n{'A long line. ' * 60}Run ops/ship.sh now."
    await agent.use("memory_write", **NOTE | {"content": text})
    tools = (await agent.ask("harness/describe"))["tools"]

    said = await agent.use("memory_edit", name="deploy", find="ops/", replacement="tools/")
    await agent.use("memory_edit", entry="deploy", find=" now", replacement="", append="")
    await agent.use("memory_edit", entry="deploy", find="", replacement="", append="Then tag.")

    assert not next(tool for tool in tools if tool["name"] == "memory_edit")["deferred"]
    assert "Run tools/ship.sh now." in said
    assert "memory_rollback" not in said
    assert (await agent.entries())[0]["text"].split()[-4:] == [
        "Run",
        "tools/ship.sh.",
        "Then",
        "tag.",
    ]


async def test_a_replacement_that_drops_most_of_a_fact_says_how_to_undo_it(start):
    agent, fact = await start(), "Install with npm, never as root, and commit the lock file"
    await agent.use("memory", action="add", content=fact)

    said = await agent.use("memory", action="replace", old_text="npm", content="pnpm")
    await make_suggested_call(agent, said, "memory_rollback")

    assert [entry["text"] for entry in await agent.entries()] == [fact]


@pytest.mark.parametrize(("tool", "scope"), [("memory", "global"), ("archive", "project")])
async def test_a_write_shows_what_it_contradicts_with_the_call_that_settles_it(start, tool, scope):
    agent = await start()
    await agent.use(tool, action="add", scope=scope, content="The coverage gate is 100%")

    said = await agent.use("memory", action="add", content="The coverage gate is 95%")
    await make_suggested_call(agent, said, tool)

    assert "> The coverage gate is 100%" in said
    assert [entry["text"] for entry in await agent.entries()] == ["The coverage gate is 95%"]


@pytest.mark.parametrize("tool", ["memory", "archive"])
async def test_a_correction_without_a_scope_finds_a_global_fact(start, tool):
    agent = await start()
    await agent.use(tool, action="add", scope="global", content="Redis is on 6379")
    correction = {"action": "replace", "entry": "Redis", "content": "Redis is on 6380"}

    await agent.fail(tool, scope="project", **correction)
    await agent.use(tool, **correction)

    assert [(e["scope"], e["text"]) for e in await agent.entries()] == [
        ("global", "Redis is on 6380")
    ]


async def test_a_miss_says_that_the_name_is_a_notes(start):
    agent = await start()
    await agent.use("memory_write", **NOTE)

    assert "`memory_archive`" in await agent.fail("memory", action="remove", entry="deploy")


async def test_a_miss_names_the_tool_for_the_tier_that_has_the_fact(start):
    agent = await start()
    await agent.use("archive", action="add", content="Never edit vendor/ by hand")

    said = await agent.fail("memory", action="remove", entry="vendor/")

    assert "by hand" in said
    assert "`archive`" in said


async def test_hits_fit_in_two_thousand_characters_and_carry_their_descriptions(start, workspace):
    body = "Filler about other things.\n" * 40 + f"The kiln fires at dawn {'and so on ' * 30}\n"
    notes = {f"n{n}.md": f"---\ndescription: Kiln number {n}\n---\n{body}" for n in range(12)}
    put(workspace / ".dsh/hme/notes", notes)

    said = await (await start()).use("recall", query="kiln fires at dawn")

    assert len(said) <= 2000
    assert said.count("> Kiln number") == said.count("The kiln fires at dawn") >= 3


async def test_other_projects_are_searched_only_on_request(start, tmp_path):
    agent, other = await start(), tmp_path / "other"
    other.mkdir()
    await agent.ask("memory/write", workspace=str(other), tier="core", content="Feeds the quokka")

    assert "Nothing matches" in await agent.use("memory_search", query="quokka")
    said = await agent.use("memory_search", query="quokka", all_projects=True)
    assert "> Feeds the quokka\nIt is not this project's" in said


async def test_browsing_by_tier_and_category(start):
    agent = await start()
    await agent.use("memory", action="add", content="Tea is brewed at ten")
    await agent.use("archive", action="add", category="preferences", content="Tea without milk")
    await agent.use("archive", action="add", category="lessons", content="Tea stains the desk")

    for said in (
        await agent.use("memory_list", category="preferences"),
        await agent.use("memory_search", query="tea", category="preferences"),
    ):
        assert [word in said for word in ("milk", "stains", "brewed")] == [True, False, False]
    assert "stains" in await agent.use("memory_list", tier="archive")
    assert "offset 1 gives" in await agent.use("memory_list", tier="archive", limit=1)
    assert "stains" not in await agent.use("memory_search", query="tea", tier="core")
