"""Renaming a note, as one edit."""

import json

import pytest

from tests.support.memory import options, put, read, refused, tree
from tests.support.samples import LAYERED

LINKS = (
    "部署😀 [[{0}]] [[{1}|the steps]] [[{2}#Roll back]] [[{3}#a|b]] `[[deploy]]` [[deployment]]\r\n"
    "[how](../{4}.md#top) and [[shared]]\r\n"
)
OLD = ("deploy", "project_deploy", "Project-Deploy.md", "DEPLOY", "project_deploy")
FILES = {
    "MEMORY.md": (
        "- [deploy](project_deploy.md) — how\n- [Other](sub/other.md)\n"
        "See [the release steps](./project_deploy.md) too.\n"
    ),
    "project_deploy.md": "---\nname: deploy\ndescription: How  # soon\n---\nAs [[deploy]] says.\n",
    "sub/other.md": "\ufeff" + LINKS.format(*OLD),
    "plain.md": "---\nmetadata:\n  related: [deploy, other]\n---\nText\n",
}


@pytest.mark.parametrize(
    ("name", "at", "encoding"),
    [("project_deploy.md", "name:", "utf-16"), ("sub/other.md", "the steps", "utf-8")],
)
async def test_every_spelling_changes_and_nothing_else(edit, store, name, at, encoding):
    folder = store("notes", FILES)
    core = store("hme", {"MEMORY.md": "Follow [[deploy]] §\n"}) / "MEMORY.md"
    editor = await edit(encoding=encoding)
    assert (await editor.ask("prepareRename", folder / name, at))["placeholder"] == "deploy"
    editor.apply(await editor.ask("rename", folder / name, at, newName="Ship it 发布"))
    expected = {
        "MEMORY.md": (
            "- [Ship it 发布](ship-it-发布.md) — how\n- [Other](sub/other.md)\n"
            "See [the release steps](./ship-it-发布.md) too.\n"
        ),
        "ship-it-发布.md": (
            "---\nname: Ship it 发布\ndescription: How  # soon\n---\nAs [[Ship it 发布]] says.\n"
        ),
        "sub/other.md": "\ufeff" + LINKS.format(*["Ship it 发布"] * 4, "ship-it-发布"),
        "plain.md": '---\nmetadata:\n  related: ["Ship it 发布", "other"]\n---\nText\n',
    }
    assert {name: data.decode() for name, data in tree(folder).items()} == expected
    assert read(core) == "Follow [[Ship it 发布]] §\n"


async def test_unsaved_links_are_renamed_and_a_namesakes_are_not(edit, store, home):
    folder = store("notes", FILES)
    put(shared := home / ".dsh/hme/notes", {"deploy.md": "Global.", "uses.md": "[[deploy]]"})
    editor = await edit()
    editor.open(plain := folder / "plain.md", "A new line\n\nwith [[deploy]]\n")
    editor.apply(await editor.ask("rename", plain, "deploy", newName="ship"))
    assert editor.text(plain) == "A new line\n\nwith [[ship]]\n"
    assert read(shared / "uses.md") == "[[deploy]]"


async def test_an_editor_that_cannot_rename_files_keeps_the_file(edit, store):
    folder = store("notes", FILES)
    editor = await edit(capabilities={})
    editor.apply(await editor.ask("rename", folder / "plain.md", "Text", newName="simple"))
    assert (await editor.request("memory/read", name="simple"))["entry"]["text"] == "Text"
    assert (folder / "plain.md").exists()


async def test_an_archived_note_gets_its_pointer_back_under_the_new_name(edit, store):
    folder = store("notes", {"MEMORY.md": "- [A](a.md) — hook\n- A fact\n", "a.md": "Text\n"})
    editor = await edit()
    await editor.request("archive/move", name="a")
    editor.apply(await editor.ask("rename", folder / "a.md", "Text", newName="b"))
    await editor.request("archive/restore", name="b")
    assert read(folder / "MEMORY.md") == "- [A](b.md) — hook\n- A fact\n"


async def test_layered_facts_and_procedures(edit, store):
    folder = store("layered", LAYERED | {"sops/use.md": "# Use\n[[ports]] [[release-steps|x]]\n"})
    editor = await edit(options=options("layered"))
    editor.apply(await editor.ask("rename", folder / "facts.md", "8080", newName="open ports"))
    editor.apply(await editor.ask("rename", folder / "index.txt", "sops/", newName="Shipping"))
    assert "[L2] open ports\n[L2] Café\n[L3] sops/shipping.md\n" in read(folder / "index.txt")
    assert read(folder / "sops/use.md") == "# Use\n[[open ports]] [[Shipping|x]]\n"
    assert read(folder / "facts.md") == LAYERED["facts.md"].replace("## ports", "## open ports")
    assert read(folder / "sops/shipping.md").startswith("# Shipping\n\n1. Tag")
    meta = json.loads(read(folder / "memory-meta.json"))
    related = {"related": ["old host", "Shipping", "nothing"]}
    assert meta["facts"]["open ports"] == LAYERED["memory-meta.json"]["facts"]["ports"] | related


async def test_names_that_would_break_something(edit, store):
    folder = store("notes", FILES | {"c.md": "---\nname: see\n---\n"})
    editor = await edit()

    def rename(name, path=folder / "project_deploy.md", at="says"):
        return editor.ask("rename", path, at, newName=name)

    for name in ("", "a|b", "a]]", "a\nb", "a#b", "a`b", "a\\b", "x" * 201):
        await refused(-32602, rename(name))
    await refused("name-taken", rename("Other"))
    await refused("no-match", rename("x", folder / "sub/other.md", "deployment"))
    for name, file in (("../../up", "up.md"), ("C++", "c-2.md"), ("memory", "memory-2.md")):
        assert (await rename(name))["documentChanges"][-1]["newUri"] == (folder / file).as_uri()


async def test_a_name_that_would_spoil_another_notes_frontmatter(edit, store):
    folder = store("notes", FILES | {"c.md": "---\ndescription: After [[deploy]]\n---\n"})
    editor = await edit()

    renaming = editor.ask("rename", folder / "project_deploy.md", "says", newName="Ship: fast")

    assert "c.md" in (await refused(-32602, renaming)).message


async def test_a_file_in_a_subfolder_is_never_overwritten(edit, store):
    folder = store("notes", {"sub/a.md": "Mine\n", "sub/b-c.md": "Theirs\n"})
    editor = await edit()

    editor.apply(await editor.ask("rename", folder / "sub/a.md", "Mine", newName="B, c"))

    assert read(folder / "sub/b-c.md") == "Theirs\n"
    assert (await editor.request("memory/read", name="B, c"))["entry"]["text"] == "Mine"


async def test_the_command_renames_as_one_change_that_rolls_back_whole(edit, store):
    folder = store("notes", FILES)
    editor, before = await edit(), tree(folder)
    editor.type(plain := editor.open(folder / "plain.md"), "Unsaved [[deploy]]\n")
    arguments = editor.selection(folder / "sub/other.md", "the steps") | {"name": "ship"}
    await refused("unsaved", editor.execute("hme.rename", arguments))
    editor.close(plain)

    params = {"command": "hme.rename", "arguments": [arguments]}
    done = await editor.request("workspace/executeCommand", params)

    assert "[[ship|the steps]]" in read(folder / "sub/other.md")
    await editor.execute("hme.rollback", done["undo"])
    assert tree(folder).keys() == before.keys()
    assert "[[deploy|the steps]]" in read(folder / "sub/other.md")


async def test_a_half_undone_rename_is_repaired_in_one_step(edit, store):
    files = {"MEMORY.md": "- [a](a.md)\n- [b](b.md)\n", "a.md": "Text\n", "b.md": "[[a]] [[a|x]]\n"}
    folder = store("notes", files)
    editor = await edit()
    await editor.execute("hme.rename", editor.selection(folder / "a.md", "Text") | {"name": "ship"})
    put(folder, {name: files[name] for name in ("MEMORY.md", "b.md")})

    await editor.act(folder / "b.md", "[[a]]", "Finish renaming")

    assert read(folder / "b.md") == "[[ship]] [[ship|x]]\n"
    assert (await editor.request("memory/check"))["problems"] == []


async def test_a_rename_that_the_editor_applies_keeps_heat_and_history(edit, store):
    folder = store("notes", FILES | {"project_deploy.md": "---\nname: deploy\n---\nIt says.\n"})
    editor = await edit()
    await editor.request("memory/read", name="deploy")

    editor.apply(await editor.ask("rename", folder / "project_deploy.md", "says", newName="ship"))

    assert (await editor.request("memory/read", name="ship"))["uses"] == 1
    await editor.request("memory/rollback", name="ship")
    assert "[[deploy|the steps]]" in read(folder / "sub/other.md")


async def test_an_archived_note_gets_its_new_label(edit, store):
    folder = store("notes", {"MEMORY.md": "- [a](a.md) — hook\n", "a.md": "Text\n"})
    editor = await edit()
    await editor.request("archive/move", name="a")
    await editor.execute("hme.rename", editor.selection(folder / "a.md", "Text") | {"name": "b"})
    assert "Backlinks: none" in await editor.hover(folder / "b.md", "Text")
    await editor.request("archive/restore", name="b")
    assert read(folder / "MEMORY.md") == "- [b](b.md) — hook\n"
