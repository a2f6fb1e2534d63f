"""Memory as people and other tools write it: headings, blocks, wiki pointers, and no index."""

import pytest

from tests.support.memory import put, read, tree

RULES = "## Never do\n- force-push to main\n\n## Rules\n- Do not\n  deploy on Fridays\n"


def quoted(snapshot):
    return [line[2:] for line in snapshot.split("\n") if line.startswith("> ")]


@pytest.mark.parametrize("dialect", ["hme", "notes"])
async def test_the_snapshot_and_hits_keep_headings_over_their_entries(start, dialect):
    memory = await start(dialect)
    put(memory.root, {"MEMORY.md": RULES + "<!--\nuse yarn\n-->\n"})
    assert quoted(await memory.snapshot()) == list(filter(None, RULES.split("\n")))
    [hit] = (await memory.call("recall", query="never"))["hits"]
    assert (hit["context"], hit["text"]) == (["Never do"], "force-push to main")
    assert await memory.recall("yarn") == []


async def test_a_budget_and_an_update_never_show_a_fact_without_its_heading(start):
    memory = await start()
    filler = "".join(f"- filler number {n} with some more words\n" for n in range(20))
    put(memory.root, {"MEMORY.md": f"## Misc\n{filler}## Never do\n- force-push to main\n"})
    await memory.recall("force-push")
    small = quoted((await memory.call("memory/snapshot", budget=520))["text"])
    assert small[-2:] == ["## Never do", "- force-push to main"]
    assert len(small) < 20
    revision = (await memory.call("memory/snapshot"))["revision"]
    put(memory.root, {"MEMORY.md": read(memory.root / "MEMORY.md") + "- skip the tests\n"})
    update = (await memory.call("memory/snapshot", since=revision))["text"]
    assert quoted(update) == ["## Never do", "- skip the tests"]


async def test_a_new_fact_does_not_fall_under_someone_elses_heading(start):
    memory = await start()
    put(memory.root, {"MEMORY.md": f"# My memory\n\n{RULES}"})
    for _retry in range(2):
        assert "context" not in await memory.add("", "force-push to main")
        assert read(memory.root / "MEMORY.md") == f"# My memory\nforce-push to main §\n\n{RULES}"


@pytest.mark.parametrize("dialect", ["hme", "notes"])
async def test_replace_and_remove_take_the_whole_block(start, dialect):
    memory = await start(dialect)
    put(memory.root, {"MEMORY.md": RULES})
    block = (await memory.entries())[1]
    assert block["text"] == "Do not\ndeploy on Fridays"
    block = await memory.replace(block, "Do not deploy\n- on Fridays\n- at night")
    assert read(memory.root / "MEMORY.md").endswith(
        "- Do not deploy\n  - on Fridays\n  - at night\n"
    )
    await memory.remove(block)
    assert read(memory.root / "MEMORY.md") == "## Never do\n- force-push to main\n\n## Rules\n"


async def test_removing_a_fact_does_not_join_its_neighbours(start):
    memory = await start()
    put(memory.root, {"MEMORY.md": "- uses pnpm\nPort 8080 §\nnode is pinned\n"})
    await memory.remove((await memory.entries())[1])
    assert await memory.texts() == ["uses pnpm", "node is pinned"]


async def test_entries_between_lone_signs_stay_parted(start):
    memory = await start()
    put(memory.root, {"MEMORY.md": "Likes tea.\nGreen.\n§\nLives in Oslo.\n§\nRuns.\nDaily."})
    await memory.remove((await memory.entries())[1])
    await memory.add("", "Cycles")
    assert read(memory.root / "MEMORY.md") == "Likes tea.\nGreen.\n§\nRuns.\nDaily.\n§\nCycles §\n"
    assert await memory.texts() == ["Likes tea.\nGreen.", "Runs.\nDaily.", "Cycles"]


@pytest.mark.parametrize("dialect", ["hme", "notes"])
@pytest.mark.parametrize(
    ("meanwhile", "expected"),
    [
        (
            "## Rules\n- a\n## Never do\n- b\n",
            "## Rules\n- a\n## Never do\n- b\n- force-push to main\n",
        ),
        ("## Rules\n- a\n", "## Rules\n- a\n\n## Never do\n- force-push to main\n"),
    ],
)
async def test_a_fact_returns_to_its_file_and_heading_in_another_clone(
    start, connect, tmp_path, workspace, dialect, meanwhile, expected
):
    memory = await start(dialect)
    put(memory.root, {"MEMORY.md": RULES.replace("- force", "- c\n- force")})
    await memory.act("archive/move", oldText="force-push")
    clone = tmp_path / "clone"
    index = (memory.root / "MEMORY.md").relative_to(workspace).as_posix()
    put(clone, tree(workspace) | {index: meanwhile})
    await memory.call("archive/restore", oldText="force-push", workspace=str(clone))
    assert read(clone / index) == expected


@pytest.mark.parametrize("dialect", ["hme", "notes"])
async def test_the_id_of_a_line_still_names_the_block_that_holds_it(start, dialect):
    memory = await start(dialect)
    put(memory.root, {"MEMORY.md": "- Do not\n- deploy on Fridays\n- alone\n"})
    ids = [entry["id"] for entry in await memory.entries()]
    put(memory.root, {"MEMORY.md": "## Rules\n- Do not\n  deploy on Fridays\n- alone\n"})
    texts = [(await memory.act("memory/read", id=id))["text"] for id in ids]
    assert texts == ["Do not\ndeploy on Fridays"] * 2 + ["alone"]


async def test_a_note_answers_to_its_path_title_and_aliases(start):
    memory = await start("notes")
    note = "---\ntitle: Going live\naliases: [Shipping]\n---\n# Release day\nSteps\n"
    put(memory.root, {"ops/deploy.md": note, "dev/deploy.md": "Other", "C# tips.md": "Tips"})
    names = ["ops/deploy", "Ops/Deploy.md", "going live", "Shipping", "Release day"]
    for name in names:
        assert (await memory.act("memory/read", name=name))["text"].endswith("Steps")
    links = [*names, "C# tips", "C# tips#Async", "ops/deploy#Release day|label"]
    code = "![[a clip.mp4]] [[bin]] [[tool.mypy.overrides]] app/[[lang]]/page.tsx jdbc:h2:mem:test"
    text = " ".join(f"[[{name}]]" for name in links) + f" {code} [[qa/deploy]]"
    put(memory.root, {"hub.md": text, "ops/beside.md": "[[deploy]] means the one in this folder"})
    problems = (await memory.call("memory/check"))["problems"]
    assert [(p["code"], "qa/deploy" in p["message"]) for p in problems] == [("broken-link", True)]


async def test_a_wiki_pointer_leaves_and_returns_with_its_note(start):
    memory = await start("notes")
    index = "- [[deploy]] — ship\n  - blue and green\n- [[ann]] likes tea\n- [[ops/run|Runbook]]\n"
    put(memory.root, {"MEMORY.md": index, "deploy.md": "a", "ann.md": "b", "ops/run.md": "c"})
    assert [e["text"] for e in await memory.entries() if not e["name"]] == ["[[ann]] likes tea"]
    await memory.act("archive/move", name="deploy")
    assert read(memory.root / "MEMORY.md") == index[index.index("- [[ann") :]
    await memory.act("archive/restore", name="deploy")
    assert read(memory.root / "MEMORY.md") == index


async def test_a_rollback_puts_a_pointer_under_its_heading_in_a_lost_index(start):
    memory = await start("notes")
    index = "## Deploys\n- [A](a.md) — ship\n  - blue and green\n"
    put(memory.root, {"MEMORY.md": index, "a.md": "Text"})
    await memory.entries()
    for name in ("MEMORY.md", "a.md"):
        (memory.root / name).unlink()
    await memory.act("memory/rollback", name="a")
    assert read(memory.root / "MEMORY.md") == index


async def test_a_folder_without_an_index_is_listed_and_gets_none(start):
    memory = await start("notes")
    notes = {f"area/n{n:03}.md": f"# Topic {n}\nText" for n in range(300)}
    notes["z/feedback_tabs.md"] = "Use tabs"
    notes["z/me.md"] = "---\nmetadata:\n  type: user\n---\nLives in Oslo"
    put(memory.root, notes)
    lines = quoted(await memory.snapshot())
    assert (len(lines), lines[0]) == (200, "- [n000](area/n000.md) — Topic 0")
    small = quoted((await memory.call("memory/snapshot", budget=700))["text"])
    assert [line.partition(" — ")[2] for line in small[-2:]] == ["Use tabs", "Lives in Oslo"]
    assert await memory.shows(await memory.add("fresh", "Just written"))
    assert not (memory.root / "MEMORY.md").exists()
    assert (await memory.call("memory/check"))["problems"] == []


async def test_a_first_index_lists_the_notes_that_were_there(start):
    memory = await start("notes")
    put(memory.root, {"old.md": "---\ndescription: From before\n---\nText"})
    await memory.add("new", "Just written")
    expected = "- [old](old.md) — From before\n- [new](new.md) — Just written\n"
    assert read(memory.root / "MEMORY.md") == expected


async def test_frontmatter_that_content_brings_is_merged(start):
    memory = await start("notes")
    brought = "name: other\ndescription: Indentation\ntags: [style]\nmetadata:\n  type: feedback\n"
    entry = await memory.add("tabs", f"---\n{brought}  level: 2\n  archived: true\n---\nUse tabs")
    entry = await memory.replace(entry, "---\ntags: [go]\n---\nUse tabs in Go")
    fields = [entry[key] for key in ("name", "tier", "description", "text")]
    assert fields == ["tabs", "note", "Indentation", "Use tabs in Go"]
    lines = read(memory.root / "tabs.md").split("\n")
    assert lines.count("---") == 2
    assert {'tags: ["go"]', "  type: feedback", "  level: 2"} <= set(lines)


@pytest.mark.parametrize(
    ("name", "head", "field"),
    [
        ("a.md", "metadata:\n  updatedAt: 2020-01-01\n  modified: 2021-03-04T00:00:00Z", "updated"),
        ("a.md", "date: 2021-03-04", "created"),
        ("2021-03-04-standup.md", "tags: log", "created"),
    ],
)
async def test_a_note_has_the_dates_that_it_states(start, name, head, field):
    memory = await start("notes")
    put(memory.root, {name: f"---\n{head}\n---\nText"})
    assert (await memory.entries())[0][field] == "2021-03-04T00:00:00.000Z"


@pytest.mark.parametrize("dialect", ["hme", "notes"])
async def test_equal_text_under_different_headings_stays_two_facts(start, dialect):
    memory = await start(dialect)
    text = "## Never\n- restart the broker\n## After a deploy\n- restart the broker\n"
    put(memory.root, {"MEMORY.md": text})
    assert (await memory.call("memory/maintain"))["archived"] == []
    for heading in ("Never", "After a deploy"):
        [fact] = [e for e in await memory.entries() if e["context"] == [heading]]
        assert (await memory.act("archive/move", id=fact["id"]))["context"] == [heading]
    for heading in ("Never", "After a deploy"):
        [fact] = [e for e in await memory.entries() if e["context"] == [heading]]
        assert (await memory.act("archive/restore", id=fact["id"]))["context"] == [heading]
    assert read(memory.root / "MEMORY.md") == text
