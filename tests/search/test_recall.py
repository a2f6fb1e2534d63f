"""What `recall` gives by words alone, through the real server."""

import random

import pytest

from tests.support.memory import put

ARCHIVE = """## Facts
The staging database listens on port 5433 §
Every error is reported to Sentry §
## Preferences
Answer in short sentences §
## Lessons
The cache must be warm before a load test §
"""
NOTE = "---\nname: {}\ndescription: {}\nmetadata:\n  type: {}\n---\n\n{}\n"


@pytest.fixture
def store(workspace):
    return workspace / ".dsh" / "hme"


async def hits(client, query, **params):
    return (await client.request("recall", query=query, **params))["hits"]


async def test_a_hit_can_be_judged(connect, store):
    body = "Some words about something else.\n" * 60 + "Rotate the signing keys monthly.\n" * 1
    note = NOTE.format("handbook", "How we operate", "project", body + "More words.\n" * 60)
    put(store, {"archive.md": ARCHIVE, "notes/handbook.md": note})
    client = await connect()
    [hit] = await hits(client, "when are signing keys rotated")
    assert (hit["strong"], hit["description"], hit["stalePaths"]) == (True, "How we operate", [])
    assert "Rotate the signing keys monthly." in hit["bestLines"]
    assert len(hit["bestLines"]) <= 240
    [weak] = await hits(client, "a recipe for pancakes with no error in it")
    assert not weak["strong"]


@pytest.mark.parametrize(
    ("query", "shown"),
    [("ubernet", "Kubernetes"), ("handbook", "The opening"), ("zebras", "zebra")],
)
async def test_a_long_note_shows_the_part_that_matched(connect, store, query, shown):
    filler = "Some words about something else.\n" * 900
    text = f"The opening\n{filler}On Kubernetes\n{filler}One zebra\n{filler}"
    put(store, {"notes/handbook.md": text})
    [hit] = await hits(await connect(), query)
    assert shown in hit["bestLines"]
    assert shown in "".join(text.splitlines()[hit["line"] :][:20])


async def test_only_strong_hits_count_as_read(connect, store):
    put(store, {"archive.md": ARCHIVE})
    client = await connect()
    strong, weak = await hits(client, "port of the staging database in that error")
    uses = [(await client.request("memory/read", id=hit["id"]))["uses"] for hit in (strong, weak)]
    assert uses == [1, 0]


async def test_a_fact_is_found_by_its_heading_and_shows_it(connect, store):
    put(
        store,
        {"notes/MEMORY.md": "## Never do\n- force-push to main\n## Always\n- run the linter\n"},
    )
    [hit] = await hits(await connect(), "what must I never do")
    assert (hit["text"], hit["context"]) == ("force-push to main", ["Never do"])


async def test_the_end_of_a_long_description_is_found(connect, store):
    put(store, {"notes/a.md": NOTE.format("a", "filler " * 80 + "zebras", "project", "Text")})
    assert len(await hits(await connect(), "which zebra is it")) == 1


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("preferences", {"Answer in short sentences", "No emoji", "Lives in Lisbon"}),
        ("what are my preferences?", {"Answer in short sentences", "No emoji", "Lives in Lisbon"}),
        (
            "What do you know about me?",
            {"Answer in short sentences", "No emoji", "Lives in Lisbon"},
        ),
        ("你知道关于我的什么", {"Answer in short sentences", "No emoji", "Lives in Lisbon"}),
        ("lessons learned", {"The cache must be warm before a load test"}),
        ("tell me about Sentry", {"Every error is reported to Sentry"}),
    ],
)
async def test_a_query_may_name_a_part_of_memory(connect, store, home, query, expected):
    put(home, {".dsh/hme/USER.md": "Lives in Lisbon §\n"})
    put(store, {"archive.md": ARCHIVE, "notes/a.md": NOTE.format("a", "b", "feedback", "No emoji")})
    assert {hit["text"] for hit in await hits(await connect(), query) if hit["strong"]} == expected


async def test_evidence_finds_a_note_but_does_not_make_it_relevant(connect):
    client, note = await connect(), {"tier": "note", "evidence": "the zebra benchmark passed"}
    await client.request("memory/write", name="ports", content="It listens on 8080", **note)
    written = await client.request("memory/write", name="bench", content="Zebra benchmark", **note)
    assert written["closest"] == []
    assert len(await hits(client, "passed")) == 2


async def test_a_link_to_a_note_is_not_close_to_it(connect):
    client = await connect()
    await client.request("memory/write", tier="core", content="Releases follow [[deploy-list]]")
    note = {"name": "deploy-list", "content": "Migrate the database", "evidence": "ran it"}
    assert (await client.request("memory/write", tier="note", **note))["closest"] == []


async def test_all_projects_are_searched_only_when_asked(connect, tmp_path):
    (other := tmp_path.resolve() / "other").mkdir()
    await (await connect(other)).request("memory/write", tier="core", content="Zebras are fed at 9")
    client = await connect()
    assert await hits(client, "zebra") == []
    assert len(await hits(client, "zebra", allProjects=True)) == 1


@pytest.mark.parametrize("damage", [None, "cut short", "changed"])
async def test_a_large_stores_saved_index_follows_edits_made_meanwhile(
    connect, store, home, damage
):
    chance = random.Random(1)
    filler = {
        f"notes/n{n}.md": " ".join(map(str, chance.sample(range(9**7), 4000))) for n in range(20)
    }
    put(store, filler | {"notes/a.md": "zebra", "notes/b.md": "quartz", "notes/c.md": "violin"})
    client = await connect()
    assert len(await hits(client, "zebra quartz violin")) == 3
    await client.close()
    [saved] = home.glob(".hme-ls/**/word-index-*/[!.]*")
    data = saved.read_bytes()
    if damage:
        middle = len(data) // 2
        saved.write_bytes(data[:middle] + (b"x" * 9 + data[middle + 9 :]) * (damage == "changed"))
    (store / "notes" / "b.md").unlink()
    put(store, {"notes/a.md": "tundra", "notes/d.md": "maple"})
    client = await connect()
    found = await hits(client, "zebra quartz violin tundra maple")
    assert {hit["text"] for hit in found} == {"violin", "tundra", "maple"}
    assert damage or saved.read_bytes() == data
    await client.request("memory/purge", name="c")
    assert not saved.exists()
