"""Duplicates, candidates, turn counts and tidy-up requests, in every dialect."""

import asyncio

import pytest

from tests.support import eventually, samples
from tests.support.memory import put, read, refused, tree

LONG = (
    "The staging service of the billing team behind the blue proxy in our second region always {}"
)
CHINESE = "测试环境的计费服务部署在第二个区域的蓝色代理后面并且每天晚上{}自动重启"
TOKEN = "ghp_" + "a1B2" * 9


def put_twins(memory):
    """Two entries that differ only in spacing, which no write would let in. The first is older."""
    files = {
        "hme": {"MEMORY.md": "Run  the tests §\nRun the tests §\n"},
        "notes": {
            "a.md": "---\nname: my_twin\n---\nRun  the tests\n",
            "b.md": "---\nname: My-Twin\n---\nRun the tests\n",
        },
        "layered": {"facts.md": "## my_twin\nRun  the tests\n\n## My-Twin\nRun the tests\n"},
    }
    put(memory.root, files[memory.dialect])


async def observe(memory, command, ok, output="", **params):
    call = {"tool": "bash", "shell": True, "session": "s1"} | params
    return (await memory.call("candidate/observe", input=command, ok=ok, output=output, **call))[
        "candidate"
    ]


async def retry(memory, program):
    await observe(memory, f"{program} build", False, "no such target", events=[1])
    return await observe(memory, f"{program} all", True, "done", events=[2])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (LONG.format("listens on port 8080"), LONG.format("listens on port 9090")),
        (LONG.format("does restart"), LONG.format("does not restart")),
        (CHINESE.format("会"), CHINESE.format("不会")),
    ],
    ids=["number", "not", "不"],
)
async def test_a_correction_and_the_older_entry_survive_until_confirmed(memory, old, new):
    older = await memory.add("first", old)
    note = {"name": "second", "evidence": "saw it"}
    reply = await memory.call("memory/write", tier=memory.tier, content=new, **note)
    assert reply["nearDuplicate"]["id"] == older["id"]
    report = await memory.call("memory/maintain")
    [pair] = report["nearDuplicates"]
    assert (report["archived"], pair["older"]["text"], pair["newer"]["text"]) == ([], old, new)
    assert await memory.texts(tier=memory.tier) == [old, new]
    await memory.call("memory/confirmDuplicate", id=reply["entry"]["id"], other=older["id"])
    assert (await memory.texts(tier=memory.tier), await memory.texts(tier="archive")) == (
        [new],
        [old],
    )


async def test_only_spacing_twins_are_archived_and_a_preview_changes_nothing(memory):
    put_twins(memory)
    await memory.add("shouting", "RUN THE TESTS")
    before = tree(memory.root)
    preview = await memory.call("memory/maintain", preview=True)
    assert tree(memory.root) == before
    report = await memory.call("memory/maintain")
    assert len(preview["archived"]) == len(report["archived"]) == report["stats"]["archived"] == 1
    assert await memory.texts(tier="archive") == ["Run  the tests"]
    assert len(report["nearDuplicates"]) == 1


async def test_upkeep_archives_only_the_twins_that_were_shown(start):
    memory = await start("hme")
    put_twins(memory)
    [shown] = (await memory.call("memory/maintain", preview=True))["archived"]
    core = read(memory.root / "MEMORY.md")
    put(memory.root, {"MEMORY.md": core + "Lint  first §\nLint first §\n"})
    await memory.call("memory/maintain", only=[shown["older"]["id"]])
    assert await memory.texts(tier="archive") == ["Run  the tests"]


async def test_equal_text_in_another_place_is_no_duplicate(start):
    memory = await start("hme")
    rule = LONG.format("restarts the broker")
    core = (
        f"## Never do\n- {rule}\n## Always do\n- {rule}\n"
        "## Steps\n1. Wait a minute\n2. Drain it\n3. Wait a minute\n"
    )
    put(
        memory.root,
        {"MEMORY.md": core, "notes/api/setup.md": "Run it", "notes/web/setup.md": "Run it"},
    )
    report = await memory.call("memory/maintain")
    assert (report["archived"], read(memory.root / "MEMORY.md")) == ([], core)
    listed = report["nearDuplicates"] + report["mergeCandidates"] + report["contradictions"]
    assert [pair["older"]["text"] for pair in listed] == ["Run it"]


async def test_short_facts_that_may_contradict_are_listed_until_one_is_archived(start):
    memory = await start("hme")
    older = await memory.add("a", "The coverage gate is 100%")
    await memory.add("b", "Releases are cut on Tuesdays")
    await memory.add("c", "The coverage gate is 95%")
    report = await memory.call("memory/maintain")
    assert [pair["difference"] for pair in report["contradictions"]] == [["100%", "95%"]]
    assert report["archived"] == []
    await memory.call("archive/move", id=older["id"])
    assert (await memory.call("memory/maintain"))["contradictions"] == []


async def test_entries_that_only_share_a_subject_are_not_listed(start):
    memory = await start("notes")
    index = """\
## Testing
- The coverage gate is 100%
- Snapshot fixtures are regenerated by `make fixtures`, from the staging schema
- Never edit snapshot fixtures by hand
- The coverage gate is 95%
## Hosts
- Host alder runs the nightly importer on Debian
- Host birch runs the nightly importer on Debian
- Host cedar runs the nightly importer on Debian
## Sessions
- [Kiln survey, day one](kiln-1.md) — dampers inspected
- [Kiln survey, day two](kiln-2.md) — dampers inspected
"""
    diaries = {
        f"ferry-{day}.md": f"# Ferry timetable migration\n{' '.join(map(str, numbers))}\n"
        for day, numbers in (("monday", range(400)), ("friday", range(400, 800)))
    }
    put(memory.root, {"MEMORY.md": index, **diaries})
    pairs = (await memory.call("memory/maintain"))["contradictions"]
    assert [pair["difference"] for pair in pairs] == [["100%", "95%"]]


async def test_a_link_to_a_note_does_not_contradict_it(start):
    memory = await start("notes")
    await memory.add("deploy-checklist", "Migrate the database")
    for text in ("Releases follow [[deploy-checklist]]", "On Fridays read [[deploy-checklist]]"):
        await memory.call("memory/write", tier="core", content=text)
    assert (await memory.call("memory/contradictions"))["pairs"] == []


async def test_upkeep_leaves_another_tools_store_as_it_is(start, workspace):
    twins = {f"{name}.md": "---\nname: twin\n---\nRun the tests\n" for name in "ab"}
    put(folder := workspace / ".claude" / "memory", twins | {"MEMORY.md": "- [A](a.md)\n"})
    before = tree(folder)
    report = await (await start("hme")).call("memory/maintain")
    assert (report["archived"], len(report["nearDuplicates"]), tree(folder)) == ([], 1, before)


async def test_either_of_a_pair_can_be_kept_and_the_difference_is_shown(memory):
    older = await memory.add("first", LONG.format("listens on port 8080"))
    newer = await memory.add("second", LONG.format("listens on port 9090"))
    [pair] = (await memory.call("memory/contradictions"))["pairs"]
    assert pair["difference"] == ["8080", "9090"]
    ids = {"id": newer["id"], "other": older["id"]}
    await refused(-32602, memory.call("memory/confirmDuplicate", **ids, keep="another"))
    await memory.call("memory/confirmDuplicate", **ids, keep=older["id"])
    assert await memory.texts(tier="archive") == [newer["text"]]


async def test_overlapping_entries_are_merge_candidates(memory):
    await memory.add("a", LONG.format("starts after the nightly database backup"))
    await memory.add("b", LONG.format("needs a signed certificate from vault first"))
    report = await memory.call("memory/maintain")
    assert (len(report["mergeCandidates"]), report["nearDuplicates"]) == (1, [])


async def test_upkeep_repairs_a_generated_index(start):
    memory = await start("layered")
    put(memory.root, samples.LAYERED | {"index.txt": "My own text"})
    assert (await memory.call("memory/maintain"))["repaired"] == [str(memory.root / "index.txt")]
    assert read(memory.root / "index.txt").startswith(
        "My own text\n<!-- AUTO-BEGIN -->\n[L2] ports\n"
    )
    assert '"total_facts": 2' in read(memory.root / "maintenance-report.json")


async def test_turns_are_counted_across_restarts_and_start_upkeep(memory, start):
    put_twins(memory)
    for expected in (False, False, True):
        process = await start(memory.dialect, maintainEveryTurns=3)
        assert (await process.call("memory/endTurn"))["upkeep"] == expected
    async with asyncio.timeout(30):
        while not await memory.texts(tier="archive"):
            await asyncio.sleep(0.01)
    assert await memory.texts(tier="archive") == ["Run  the tests"]
    assert (await memory.changes())[0]["author"] == "upkeep"


async def test_a_retry_waits_unseen_and_is_accepted_with_its_provenance(memory):
    await memory.add("first", "So that the store exists")
    await observe(
        memory,
        f"cd api && TOKEN={TOKEN} make test",
        False,
        "x" * 900 + " PASSWORD=hunter2 boom",
        events=[4],
    )
    await observe(memory, "ls", True)
    candidate = await observe(memory, "make test DB=wallaby", True, "3 passed", events=[8])
    for part in ("make test", "DB=wallaby", "boom", "3 passed"):
        assert part in candidate["text"]
    stored = read(memory.root / candidate["path"])
    assert (TOKEN in stored, "hunter2" in stored) == (False, False)
    assert (await memory.recall("wallaby"), "wallaby" in await memory.snapshot()) == ([], False)
    note = await memory.act(
        "candidate/accept", candidate=candidate["name"], name="testing", entryType="fact"
    )
    assert (note["session"], note["events"]) == ("s1", [4, 8])
    assert len(await memory.recall("wallaby")) == 1
    assert (await memory.call("candidate/list"))["candidates"] == []


async def test_what_is_no_retry_is_not_kept(start):
    memory = await start()
    for number, calls in enumerate(
        [
            [("grep x a", False), ("make", True)],
            [("grep x a", False), ("grep y a", True)],
            [("make", False), ("make", True)],
            [("git push", False), ("git status", True)],
            [("make", False), *[("ls", True)] * 15, ("make -B", True)],
        ]
    ):
        assert [await observe(memory, *call, session=f"s{number}") for call in calls] == [
            None
        ] * len(calls)
    await observe(memory, "pytest", False)
    await observe(memory, "app.py", True, tool="edit", shell=False, changesFiles=True)
    assert "edit app.py" in (await observe(memory, "pytest", True))["text"]


async def test_repeats_collapse_and_the_queue_is_bounded(start):
    memory = await start()
    first = await retry(memory, "make")
    assert await retry(memory, "make") is None
    await memory.call("candidate/discard", candidate=first["name"])
    await refused("no-match", memory.call("candidate/discard", candidate=first["name"]))
    for number in range(35):
        await retry(memory, f"tool{number}")
    assert (await memory.call("memory/stats"))["candidates"] == 30
    assert await retry(await start(autoPending=False), "other") is None


async def test_the_layered_plugins_candidate_is_accepted_in_place(start):
    memory = await start("layered")
    put(memory.root, samples.LAYERED)
    [candidate] = (await memory.call("candidate/list"))["candidates"]
    note = await memory.act(
        "candidate/accept", candidate=candidate["name"], name="q", entryType="fact"
    )
    assert ("quokka" in note["text"], note["events"]) == (True, [7, 9])
    assert await eventually((memory.root / "archive" / candidate["name"]).exists)


async def test_tidying_is_asked_for_once_in_ten_turns(memory):
    assert (await memory.call("memory/endTurn"))["tidy"] is None
    for number in range(5):
        await retry(memory, f"tool{number}")
    requests = [(await memory.call("memory/endTurn"))["tidy"] for _ in range(12)]
    assert [turn for turn, request in enumerate(requests) if request] == [0, 10]
    assert "5 candidates" in requests[0]


async def test_tidying_names_procedures_and_an_oversized_index(start):
    memory = await start("notes", reflectSopsThreshold=2)
    put(memory.root, {"MEMORY.md": "- a fact\n" * 201})
    for name in "ab":
        await memory.add(name, f"Steps for {name}", entryType="sop")
    request = (await memory.call("memory/endTurn"))["tidy"]
    assert "2 procedures" in request
    assert "203 lines" in request
