"""Every text that a model sees, held in `expected/` so that a change of wording is a diff."""

import json

import pytest

from tests.support.memory import put

NOTE = {"entry_type": "sop", "evidence": "it worked"}
LONG = (
    "The staging cluster in Frankfurt is deployed by the nightly job from the main branch on port"
)


async def test_standing_instructions(start, expect):
    agent = await start()
    described = await agent.ask("harness/describe")
    agent.saw("contract", described["contract"])
    for setting in ({"tools": False}, {"readOnly": True}):
        variant = await (await start(**setting)).ask("harness/describe")
        agent.saw(f"contract with {json.dumps(setting)}", variant["contract"])
    skill = described["skill"]
    agent.saw(f"skill {skill['name']}: {skill['description']}", skill["content"])
    for tool in described["tools"]:
        schema = tool["parameters"]
        fields = [
            f"  {name}{'*' * (name in schema.get('required', ()))}: {json.dumps(field)}"
            for name, field in schema["properties"].items()
        ]
        heading = f"tool {tool['name']}{' (on demand)' * tool['deferred']}"
        agent.saw(heading, "\n".join([tool["description"], *fields]))
    expect("instructions", agent)


async def test_fact_tools(start, expect):
    agent = await start("hme", memoryCharLimit=60, archiveCharLimit=150)
    core, tests = {"target": "memory"}, "Tests run with pytest -q in the root"
    await agent.use("memory", action="add", **core, content="Uses npm")
    await agent.use("memory", action="add", **core, content="Uses npm")
    await agent.use("memory", action="add", target="user", content="Prefers short answers")
    await agent.use("memory", action="replace", **core, old_text="npm", content="Uses pnpm")
    await agent.use("memory", action="add", **core, content="The API listens on 8080")
    await agent.fail("memory", action="add", **core, content=tests)
    await agent.use("memory", action="add", **core, content=tests, demote=["8080"])
    await agent.fail("archive", action="restore", old_text="8080")
    await agent.fail("memory", action="remove", **core, old_text="yarn")
    await agent.fail("memory", action="remove", **core, old_text="s")
    await agent.use("archive", action="move", old_text="pytest", category="methods")
    await agent.use("archive", action="restore", old_text="8080")
    await agent.use("memory", action="remove", **core, old_text="pnpm")
    await agent.use("archive", action="add", category="lessons", content="sqlx needs a database")
    await agent.use("archive", action="replace", old_text="sqlx", content="sqlx works offline")
    await agent.use("archive", action="add", scope="global", content="Laptops run Debian")
    await agent.fail("archive", action="add", content=f"{LONG} 8080")
    await agent.use("recall", query="pytest")
    await agent.use("recall", query="quokka")
    await agent.use("archive", action="remove", old_text="pytest")
    await agent.use("memory_list")
    expect("facts", agent)

    assert {(e["scope"], e["tier"], e["category"], e["text"]) for e in await agent.entries()} == {
        ("project", "core", None, "The API listens on 8080"),
        ("project", "archive", "lessons", "sqlx works offline"),
        ("global", "core", None, "Prefers short answers"),
        ("global", "archive", "facts", "Laptops run Debian"),
    }


@pytest.mark.parametrize("dialect", ["notes", "layered"])
async def test_note_tools(start, expect, dialect):
    agent = await start(dialect)
    deploy, fact = {"topic": "deploy", "entry_type": "sop"}, {**NOTE, "entry_type": "fact"}
    await agent.use("memory_activate")
    await agent.use("memory_write", topic="ports", content="The API listens on 8080", **fact)
    steps = "How a release goes out\n\n1. Tag\n2. Push; see [[ports]]"
    await agent.use("memory_write", topic="deploy", content=steps, related=["ports", "x"], **NOTE)
    await agent.use("memory_read", name="deploy")
    await agent.use("memory_write", topic="deploy", content="Run make release", **NOTE)
    await agent.use("memory_update", **deploy, content="Run make ship", related=[])
    await agent.use("memory_rollback", **deploy)
    await agent.use("memory_archive", **deploy)
    await agent.use("memory_search", query="release")
    await agent.use("memory_search", query="release", include_archived=False)
    await agent.use("memory_archive", **deploy, restore=True)
    await agent.use("memory_promote", topic="ports", entry_type="fact")
    await agent.use("memory_write", topic="tone", content="Be brief", namespace="default", **fact)
    await agent.use("memory_expand", **deploy)
    await agent.fail("memory_read", name="deplyo")
    await agent.fail("memory_update", topic="new", entry_type="fact", content="No evidence")
    await agent.use("memory_read", name="index")
    await agent.use("memory_list")
    await agent.use("memory_index")
    await agent.use("memory_stats")
    expect(dialect, agent)

    entries = await agent.entries()
    assert {entry["dialect"] for entry in entries} == {dialect}
    assert {(e["scope"], e["tier"], e["name"], e["text"]) for e in entries} == {
        ("project", "note", "deploy", "Run make release"),
        ("project", "archive", "ports", "The API listens on 8080"),
        ("global", "note", "ports", "The API listens on 8080"),
        ("global", "note", "tone", "Be brief"),
    }


@pytest.mark.parametrize("dialect", ["notes", "layered"])
async def test_upkeep_tools(start, expect, dialect):
    agent = await start(dialect)
    await agent.use("memory_maintain")
    await agent.use("memory_write", topic="staging", content=f"{LONG} 8080", **NOTE)
    await agent.use("memory_write", topic="staging-2", content=f"{LONG} 8080 too", **NOTE)
    await agent.use("memory_maintain")
    await agent.use("memory_maintain", confirm=["staging", "staging-2"])
    kept, dropped = await agent.retry(), await agent.retry("ninja")
    await agent.use("memory_pending")
    await agent.use("memory_accept", name=kept, topic="linking", content="Link with -j1")
    await agent.use("memory_pending", discard=[dropped, "other"])
    await agent.fail("memory_accept", name=dropped, topic="again")
    expect(f"upkeep-{dialect}", agent)

    assert {entry["name"] for entry in await agent.entries(tier="note")} == {"staging-2", "linking"}


async def test_mistakes(start, expect):
    agent = await start()
    await agent.fail("memory", action="wipe", target="memory")
    await agent.fail("memory", action="add")
    await agent.fail("memory", action="add", target="user")
    await agent.fail("memory", action="replace", target="user", content="New")
    await agent.fail("memory", action="add", target="user", content="ghp_" + "a1B2" * 9)
    await agent.fail("archive", action="add", tag="build", content="Uses make")
    await agent.fail("recall", query={"a": "b"})
    await agent.fail("recall", query="word " * 2000)
    await agent.fail("memory_write", topic="a", entry_type="fact", content="Text", evidence=" ")
    await agent.fail("memory_write", topic=" ", content="Text", **NOTE)
    await agent.fail("memory_maintain", confirm=["one"])
    await agent.fail("memory_purge")
    expect("mistakes", agent)

    assert await agent.entries() == []


async def test_what_comes_unasked(start, expect, workspace):
    agent, other = await start(reflectPendingThreshold=1), await start()
    first = await agent.ask("harness/brief", isNewTurn=True)
    agent.saw("empty snapshot", first["text"])
    await other.ask("memory/write", session="s2", tier="core", content="Uses pnpm")
    await agent.retry()
    await agent.ask("harness/endTurn")
    second = await agent.ask(
        "harness/brief", since=first["revision"], isNewTurn=True, wasCutOff=True
    )
    agent.saw("addition", second["text"])
    agent.saw("aside", second["aside"])
    note = workspace / ".dsh" / "hme" / "notes" / "stray.md"
    put(note.parent, {"MEMORY.md": "", note.name: "---\nname: stray\n---\nSee [[gap]].\n"})
    observed = await agent.ask("harness/observe", tool="write", path=str(note))
    agent.saw("after a native write", observed["text"])
    agent.saw("snapshot", (await agent.ask("harness/brief"))["text"])
    agent.saw("/memory, for the person", (await agent.ask("harness/report"))["text"])

    source = {"sourceSession": "s0", "sourceSeqs": [1, 2]}
    await agent.use("memory_write", topic="deploy", content="Run make", **NOTE, **source)
    asked = {"tool": "memory_expand", "arguments": {"topic": "deploy"}}
    assert (await agent.ask("harness/call", **asked))["needsLog"] == {
        "session": "s0",
        "events": [1, 2],
    }
    log = [
        {"seq": 1, "type": "user/message", "data": {"content": [{"text": "Ship it"}]}},
        {"seq": 2, "type": "tool/call", "data": {"name": "bash", "arguments": "make"}},
        {"seq": 3, "type": "tool/result", "data": {"message": {"content": [{"text": "a\nb"}]}}},
    ]
    agent.saw("with its log", (await agent.ask("harness/call", **asked, log=log))["text"])
    expect("unasked", agent)
