"""Each quick fix: what it writes, and that the problem is gone afterwards."""

import re
from typing import NamedTuple

from tests.lsp.conftest import path_of
from tests.support.memory import options, put, read
from tests.support.samples import LAYERED

TOKEN = "ghp_" + "a1" * 18
LONG = "The build needs seven flags and two environment variables before it will link at all"
CONFLICT = "<<<<<<< HEAD\r\nA\r\n=======\r\nB\r\n>>>>>>> x"
INDEX = "- [N](n.md)\n- [D](deploy-steps.md)\n- [U](user_a.md)\n- [P](project_a.md)\n"
OTHERS = {"deploy-steps.md": "One", "user_a.md": "Two", "project_a.md": "---\nname: p\n---\nSix"}


class Case(NamedTuple):
    code: str
    marked: str
    title: str
    text: str
    fixed: str
    file: str = "n.md"


CASES = [
    Case("broken-link", "[[deploy-stps#a|b]]", "Link to", "😀 {}", "😀 [[deploy-steps#a|b]]"),
    Case("ambiguous-link", "[[a]]", 'Link to "p"', "{}\r\n", "[[p]]\r\n"),
    Case("secret", TOKEN, "Replace", "Use {} here", "Use [redacted] here"),
    Case("merge-conflict", CONFLICT, "Keep both", "{}\r\nC\r\n", "A\r\nB\r\nC\r\n"),
    Case("merge-conflict", CONFLICT, "Keep the second", "C\r\n{}", "C\r\nB\r\n"),
    Case(
        "merge-conflict",
        "<<<<<<< a\nA\n=======\nHeading\n=======\n>>>>>>> b",
        "Keep the second",
        "{}\n",
        "Heading\n=======\n",
    ),
    Case("frontmatter", "name: a: b", "Quote", "---\n{}\n---\n", '---\nname: "a: b"\n---\n'),
    Case("frontmatter", "#1", "Quote", "---\nname: n {}\n---\n", '---\nname: "n #1"\n---\n'),
    Case("frontmatter", "name: p", "Name it", "---\n{}\n---\n", '---\nname: "n"\n---\n'),
    Case("dead-pointer", "[G](g.md)", "Remove", INDEX + "- {} — x\n", INDEX, "MEMORY.md"),
    Case(
        "dead-pointer",
        "[G](g.md)",
        "Remove the link",
        INDEX + "- {} — x",
        INDEX + "- G — x",
        "MEMORY.md",
    ),
    Case("dead-pointer", "[G](g.md)", "Remove", INDEX + "See {}", INDEX + "See G", "MEMORY.md"),
    Case(
        "dead-pointer",
        "[S](deploy_step.md)",
        "Point to",
        INDEX + "{}",
        INDEX + "[S](deploy-steps.md)",
        "MEMORY.md",
    ),
]


async def test_fixes_that_edit_the_buffer(edit, store):
    folder = store("notes", {"MEMORY.md": INDEX, "n.md": "Text"} | OTHERS)
    editor = await edit()
    for case in CASES:
        path = editor.open(folder / case.file, case.text.format(case.marked))
        await editor.expect(path, (case.code, case.marked))
        await editor.act(path, case.marked, case.title)
        assert editor.text(path) == case.fixed
        await editor.expect(path)
        editor.close(path)


async def test_create_the_note_and_list_another(edit, store):
    folder = store("notes", {"MEMORY.md": "# Index", "n.md": "[[新 note]] and [[../x]]\n"})
    editor = await edit()
    note = editor.open(folder / "n.md")
    await editor.act(note, "and", "Add its pointer")
    for link in ("[[新 note]]", "[[../x]]"):
        await editor.act(note, link, "Create the note")
    await editor.expect(note)
    assert re.findall(r"\((.*)\)", read(folder / "MEMORY.md")) == ["n.md", "新-note.md", "x.md"]
    assert (await editor.request("memory/check"))["problems"] == []


async def test_no_note_is_created_through_a_link_out_of_the_project(edit, store, tmp_path):
    core = store("hme", {"MEMORY.md": "[[new]] §\n"}) / "MEMORY.md"
    (outside := tmp_path / "outside").mkdir()
    core.with_name("notes").symlink_to(outside, target_is_directory=True)
    editor = await edit()
    assert await editor.actions(core, "[[new]]", only="quickfix") == {}


async def test_fixes_in_a_layered_store(edit, store):
    folder = store("layered", LAYERED | {"sops/use.md": "# Use\n[[queues]]\n"})
    editor = await edit(options=options("layered"))
    await editor.act(folder / "sops/use.md", "queues", "Create the note")
    assert (await editor.request("memory/read", name="queues"))["entry"]["dialect"] == "layered"
    editor.open(index := folder / "index.txt", read(index).replace("queues", "gone"))
    await editor.act(index, "gone", "Bring the index")
    assert editor.text(index) == read(index)


async def test_fixes_that_make_room(edit, store):
    facts = "".join(f"Fact number {n} §\n" for n in range(8))
    folder = store("hme", {"MEMORY.md": facts})
    core, archive = folder / "MEMORY.md", folder / "archive.md"
    names = [f"n{n}" for n in range(202)]
    index = "".join(f"- [{name}]({name}.md)\n" for name in names)
    index = store("notes", {"MEMORY.md": index} | {f"{n}.md": n for n in names}) / "MEMORY.md"
    editor = await edit(options={"memoryCharLimit": 100})
    for hot in ({"oldText": "number 0"}, {"name": "n0"}):
        await editor.request("memory/read", hot)
    await editor.act(core, "number 7", "Archive the 4 coldest")
    await editor.act(index, "n201", "Archive the 43 coldest")
    assert "Fact number 0 §" in read(core)
    assert "- [n0](n0.md)" in read(index)
    assert (await editor.request("memory/check"))["problems"] == []

    editor = await edit(options={"archiveCharLimit": 30})
    await editor.act(archive, "number 2", "Remove the little-used")
    assert read(archive).count("§") == 3


async def test_keep_the_newer_of_two(edit, store):
    folder = store("notes", {"MEMORY.md": "[A](a.md)\n[B](b.md)\n", "a.md": LONG})
    put(folder, {"b.md": f"{LONG} now"})
    editor = await edit()
    [shown] = await editor.expect(older := folder / "a.md", ("near-duplicate", LONG))
    assert path_of(shown["relatedInformation"][0]["location"]["uri"]) == folder / "b.md"
    await editor.act(older, "build", "Keep the newer")
    await editor.expect(older)
    assert "duplicateOf: b\n" in read(older)

    page, line = re.match(r"(.+)#L(\d+)", shown["codeDescription"]["href"]).groups()
    assert read(path_of(page)).splitlines()[int(line) - 1] == "## near-duplicate"


async def test_a_letter_in_common_makes_no_suggestion(edit, store):
    folder = store(
        "notes", {"e.md": "[[deplo]]", "deploy.md": "One", "数据库迁移.md": "[[数据库]]"}
    )
    editor = await edit()

    for file, link, meant in (("e", "deplo", "deploy"), ("数据库迁移", "数据库", "数据库迁移")):
        offered = await editor.actions(folder / f"{file}.md", link, "quickfix")
        assert [title for title in offered if "Link to" in title] == [f'Link to "{meant}"']


async def test_a_new_pointer_repeats_no_secret(edit, store):
    folder = store("notes", {"MEMORY.md": "# Index\n", "n.md": f"Log in with {TOKEN}\n"})
    editor = await edit()
    await editor.expect(
        folder / "n.md", ("unlisted-note", f"Log in with {TOKEN}"), ("secret", TOKEN)
    )
    await editor.act(folder / "n.md", "Log", "Add its pointer")
    assert read(folder / "MEMORY.md") == "# Index\n- [n](n.md) — Log in with [redacted]\n"


async def test_an_index_of_mostly_facts_keeps_its_used_notes_and_gets_room(edit, store):
    pointers = "".join(f"- [{name}]({name}.md)\n" for name in "abc")
    facts = "".join(f"- Service {n} has an owner\n" for n in range(220))
    notes = {f"{name}.md": f"About {name}" for name in "abc"}
    index = store("notes", {"MEMORY.md": pointers + facts} | notes) / "MEMORY.md"
    editor = await edit()
    await editor.request("memory/read", name="b")

    await editor.act(index, "Service 219", "Archive the")

    assert "- [b](b.md)" in read(index)
    assert read(index).count("\n") < 180
