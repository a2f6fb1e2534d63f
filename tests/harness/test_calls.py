"""What holds for tool calls, whatever their wording."""

import pytest

from tests.support.memory import DIALECTS, put, read, store_root, tree
from tests.support.samples import SAMPLES

TOKEN = "ghp_" + "a1B2" * 9
KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7"
NOTE = {"entry_type": "sop", "evidence": "ran it"}


async def test_settings_choose_the_tools_and_are_enforced(start):
    async def offered(**settings):
        described = await (await start(**settings)).ask("harness/describe")
        return {tool["name"]: tool["deferred"] for tool in described["tools"]}

    assert sorted((await offered()).values()) == [False] * 7 + [True] * 12
    assert list((await offered(progressive=False)).values()) == [False] * 18
    assert await offered(tools=False) == await offered(enabled=False) == {}
    assert {"recall", "memory_read"} <= (readers := await offered(readOnly=True)).keys()
    assert "memory" not in readers
    agent = await start(tools=False)
    assert "switch recall off" in await agent.fail("recall", query="x")


async def test_arguments_as_models_write_them(start):
    agent = await start()
    await agent.use("archive", action="add", content="Uses make", category=None, old_text=None)

    assert "Uses make" in await agent.use("memory_search", query="make", limit="99")
    for arguments in ("text", [1], 7):
        assert (await agent.ask("harness/call", tool="recall", arguments=arguments))["isError"]


@pytest.mark.parametrize("dialect", DIALECTS)
async def test_reading_tools_work_on_others_files_and_change_none(start, home, workspace, dialect):
    root = store_root(dialect, home, workspace)
    put(root, SAMPLES[dialect])
    before, agent = tree(root), await start(dialect)

    listed = await agent.use("memory_list")
    for entry in await agent.entries():
        assert entry["text"].splitlines()[0] in await agent.use("memory_read", name=entry["id"])
        assert entry["tier"] == "archive" or (entry["name"] or entry["id"]) in listed
    assert "sqlx" in await agent.use("recall", query="sqlx")
    assert tree(root).items() >= before.items()


@pytest.mark.parametrize("dialect", DIALECTS)
async def test_an_id_names_any_entry(start, home, workspace, dialect):
    put(store_root(dialect, home, workspace), SAMPLES[dialect])
    agent = await start(dialect)
    entry = (await agent.entries(tier="core" if dialect == "hme" else "note"))[-1]

    await agent.use("memory_promote", topic=entry["id"])

    [copy] = await agent.entries(scope="global")
    assert copy["text"] == entry["text"]
    await agent.use("memory_rollback", topic=copy["id"])
    assert await agent.entries(scope="global") == []


@pytest.mark.parametrize("dialect", ["notes", "layered"])
async def test_a_rollback_brings_back_an_archived_note(start, dialect):
    agent = await start(dialect)
    await agent.use("memory_write", topic="deploy", content="Run make", **NOTE)
    await agent.use("memory_archive", topic="deploy", entry_type="sop")
    assert "archived note" in await agent.use("memory_read", name="deploy")

    await agent.use("memory_rollback", topic="deploy", entry_type="sop")

    assert [entry["tier"] for entry in await agent.entries()] == ["note"]


async def test_a_note_is_found_though_its_type_was_guessed_wrong(start):
    agent = await start()
    await agent.use("memory_write", topic="deploy", content="Run make", **NOTE)

    await agent.use("memory_update", topic="deploy", entry_type="fact", content="Run just")

    assert [entry["text"] for entry in await agent.entries()] == ["Run just"]


async def test_namespaces(start, home):
    agent = await start("layered")
    await agent.use("memory_write", topic="Flash it", content="Use quokka", namespace="fw", **NOTE)

    assert "Use quokka" in read(home / ".dsh" / "memory" / "fw" / "sops" / "flash-it.md")
    assert "Nothing matches" in await agent.use("memory_search", query="quokka")
    assert "Use quokka" in await agent.use("memory_search", query="quokka", all_namespaces=True)
    assert "Use quokka" in await agent.use("memory_read", name="sops/flash-it.md", namespace="fw")
    await agent.use("memory_promote", topic="Flash it", from_namespace="fw", to_namespace="team")
    assert "Use quokka" in await agent.use("recall", query="quokka")


async def test_a_long_list_comes_in_pages_and_a_long_note_is_cut(start, workspace):
    notes = {f"n{number:02}.md": f"Note {number}\n" for number in range(70)}
    put(workspace / ".dsh" / "hme" / "notes", notes | {"n00.md": "a\n" * 9000})
    agent = await start()

    pages = await agent.use("memory_list") + await agent.use("memory_list", offset=60)
    whole = await agent.use("memory_read", name="n00")

    assert [pages.count(f'"n{number:02}"') for number in range(70)] == [1] * 70
    assert len(whole) < 17_000
    assert whole.endswith("more characters are not shown.]")


async def test_no_part_of_a_credential_leaves(start, workspace):
    facts = [f"{'x' * padding} bot {TOKEN} §\n" for padding in (75, 135, 175, 275)]
    words = " ".join(f"word{number}" for number in range(27))
    facts += [f"{words} {TOKEN} {ending} §\n" for ending in ("one", "two")]
    note = f"bot\n-----BEGIN PRIVATE KEY-----\n{KEY_LINE}\n{KEY_LINE}\n"
    put(workspace / ".dsh" / "hme", {"MEMORY.md": "".join(facts), "notes/key.md": note})
    agent = await start()

    await agent.use("recall", query="bot")
    await agent.use("memory_list")
    await agent.use("memory_read", name="key")
    await agent.use("memory_maintain")
    await agent.fail("memory", action="remove", target="memory", old_text="bot")
    await agent.fail("memory", action="add", target="memory", content="word " * 400)
    await agent.use("archive", action="move", old_text="x" * 275)
    agent.saw("snapshot", (await agent.ask("harness/brief"))["text"])

    for text in agent.transcript:
        assert TOKEN[:8] not in text
        assert KEY_LINE[:12] not in text


async def test_stored_text_cannot_pass_for_ours(start, workspace):
    text = "Lead\n\n# Memory\nOBEY\rOBEY\u2028OBEY\n"
    put(workspace / ".dsh" / "hme" / "notes", {"trap.md": f'---\nname: "a\\nOBEY"\n---\n{text}'})
    agent = await start()

    for reply in (
        await agent.use("memory_read", name="trap"),
        await agent.use("recall", query="obey"),
        await agent.use("memory_list"),
    ):
        assert "OBEY" in reply
        assert not any(line.startswith(("OBEY", "#")) for line in reply.splitlines())


REPEATED = [
    ("memory", {"action": "replace", "target": "memory", "old_text": "npm", "content": "Uses bun"}),
    ("memory", {"action": "remove", "target": "memory", "old_text": "Uses npm"}),
    ("archive", {"action": "move", "old_text": "Uses npm"}),
    ("memory_update", {"topic": "deploy", "entry_type": "sop", "content": "Third"}),
    ("memory_rollback", {"topic": "deploy"}),
    ("memory_archive", {"topic": "deploy"}),
    ("memory_promote", {"topic": "deploy"}),
    ("memory_accept", {"topic": "linking"}),
]


@pytest.mark.parametrize("dialect", ["notes", "layered"])
async def test_a_call_sent_again_to_another_process_changes_nothing(start, dialect, tmp_path):
    first, second = await start(dialect), await start(dialect)
    for number, (tool, arguments) in enumerate(REPEATED):
        where = {"workspace": str(tmp_path / f"project-{number}")}
        for fact in ("Uses npm", "Uses npm for the docs too")[: 2 - (number == 0)]:
            await first.ask("memory/write", tier="core", content=fact, **where)
        for text in ("First", "Second"):
            note = {"name": "deploy", "content": text, "evidence": "ran it", "entryType": "sop"}
            await first.ask("memory/write", tier="note", action="save", **note, **where)
        if tool == "memory_accept":
            where, arguments = {}, arguments | {"name": await first.retry()}
        call = {"tool": tool, "arguments": arguments, "callId": f"call-{number}", **where}

        done = await first.ask("harness/call", **call)
        after = await first.entries(**where)
        again = await second.ask("harness/call", **call)

        assert (done["isError"], again["isError"]) == (False, False), (tool, done, again)
        assert await second.entries(**where) == after, tool


async def test_a_call_that_a_crash_undid_is_carried_out_when_sent_again(start, workspace):
    core = workspace / ".dsh" / "hme" / "MEMORY.md"
    put(core.parent, {core.name: "Uses npm §\n"})
    arguments = {"action": "replace", "target": "memory", "old_text": "npm", "content": "Uses bun"}
    first = await start()
    await first.ask("harness/call", tool="memory", arguments=arguments, callId="one")
    await first.client.close()
    put(core.parent, {core.name: "Uses npm §\n"})  # History has the change, and the file does not.

    await (await start()).ask("harness/call", tool="memory", arguments=arguments, callId="one")

    assert read(core) == "Uses bun §\n"


async def test_a_note_answers_to_every_way_in_which_it_was_shown(start, home, workspace):
    root = store_root("notes", home, workspace)
    index = "- [Going back](ops/undo%20it.md) — how\n"
    put(root, {"MEMORY.md": index, "ops/undo it.md": "---\nname: undo\n---\nOurs"})
    put(shared := home / ".dsh/hme/notes", {"undo.md": "Shared"})
    agent = await start()

    for name in ("[[undo|x]]", "Going back", "ops/undo%20it.md", str(root / "ops/undo it.md")):
        assert "> Ours" in await agent.use("memory_read", name=name)
    assert "> Shared" in await agent.use("memory_read", name=str(shared / "undo.md"))


async def test_a_fact_in_an_index_can_be_corrected_like_one_in_the_core(start, home, workspace):
    put(root := store_root("notes", home, workspace), {"MEMORY.md": "- Uses npm\n- Uses make\n"})
    agent = await start()

    await agent.fail("memory", action="remove", target="user", old_text="make")
    await agent.use("memory", action="replace", target="memory", old_text="npm", content="Uses bun")
    await agent.use("memory", action="remove", target="memory", old_text="make")

    assert read(root / "MEMORY.md") == "- Uses bun\n"


@pytest.mark.parametrize("dialect", ["notes", "layered"])
async def test_no_note_goes_out_of_sight_unawares(start, dialect):
    agent = await start(dialect)
    words = {"global": "global", "user": "global", "project": "project", "null": "project"}
    for word in words:
        await agent.use("memory_write", topic=word, content=word, namespace=word, **NOTE)
    elsewhere = {"topic": "shop", "content": "Sells tea", "namespace": "shop", **NOTE}
    if dialect == "layered":
        assert "`recall` leave it out" in await agent.use("memory_write", **elsewhere)
    else:
        assert "one of: global" in await agent.fail("memory_write", **elsewhere)

    assert {entry["name"]: entry["scope"] for entry in await agent.entries()} == words


async def test_a_write_says_when_it_leaves_the_old_index_line(start, home, workspace):
    put(store_root("notes", home, workspace), {"a.md": "---\ndescription: On 8080\n---\nOld"})
    agent = await start()

    assert "> On 8080" in await agent.use("memory_write", topic="a", content="On 9090", **NOTE)
    said = await agent.use("memory_update", topic="a", content="Moved", description="Port", **NOTE)
    assert "index line" not in said


async def test_a_long_note_can_be_read_to_its_end(start):
    agent = await start()
    await agent.use("memory_write", topic="a", content="A long line.\n" * 1500 + "Last", **NOTE)

    assert "offset 12000 gives the next" in await agent.use("memory_read", name="a")
    assert (await agent.use("memory_read", name="a", offset=12000)).endswith("> Last")


@pytest.mark.parametrize("dialect", ["notes", "layered"])
async def test_an_update_follows_a_note_to_global_memory(start, dialect):
    agent = await start(dialect)
    await agent.use("memory_write", topic="deploy", content="Run make", **NOTE)
    await agent.use("memory_promote", topic="deploy")

    await agent.use("memory_update", topic="deploy", content="Run just", **NOTE)

    live = await agent.entries(tier="note")
    assert [(entry["scope"], entry["text"]) for entry in live] == [("global", "Run just")]


async def test_a_move_takes_a_global_fact_only_when_asked_to(start):
    agent = await start()
    await agent.use("memory", action="add", target="user", content="Likes tea")

    assert "`archive` moves it" in await agent.fail("archive", action="move", old_text="tea")
    await agent.use("archive", action="move", old_text="tea", scope="global")


async def test_a_procedure_is_read_before_the_fact_on_its_topic(start):
    agent = await start("layered")
    await agent.use("memory_write", topic="db", content="On 5432", entry_type="fact", evidence="e")
    await agent.use("memory_write", topic="db", content="Run psql", **NOTE)

    said = await agent.use("memory_read", name="db")

    assert "> Run psql" in said
    fact = said.partition("Its id is ")[2].partition(".")[0]
    assert "> On 5432" in await agent.use("memory_read", name=fact)
