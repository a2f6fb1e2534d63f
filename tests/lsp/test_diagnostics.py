"""Who is told of a problem, where, and when."""

import json

import pytest

from tests.support import eventually, hme_ls
from tests.support.memory import put, read
from tests.support.samples import LAYERED

PLAIN = {"textDocument": {"publishDiagnostics": {}}}
FOLDER = {"MEMORY.md": "- [A](a.md) — first\n", "a.md": "See [[b]].\n"}
BROKEN = ("broken-link", "[[b]]")


async def test_problems_follow_the_buffer(edit, store):
    note = store("notes", FOLDER) / "a.md"
    editor = await edit()
    await editor.expect(note, BROKEN)
    editor.open(note, "See [[a]].\n")
    await editor.expect(note)
    editor.type(note, "See [[a]] and\n[[c|this]].\n")
    await editor.expect(note, ("broken-link", "[[c|this]]"))
    editor.close(note)
    await editor.expect(note, BROKEN)


async def test_typing_in_one_file_changes_the_problems_of_another(edit, store):
    folder = store("notes", FOLDER)
    editor = await edit()
    await editor.expect(folder / "a.md", BROKEN)
    editor.open(new := folder / "new.md", "---\nname: b\n---\n")
    await editor.expect(folder / "a.md")
    editor.type(new, "---\nname: c\n---\n")
    await editor.expect(folder / "a.md", BROKEN)
    await editor.expect(new, ("unlisted-note", "name: c"))
    editor.open(folder / "MEMORY.md", FOLDER["MEMORY.md"] + "- [C](new.md)\n")
    await editor.expect(new)


async def test_other_clients_and_programs_refresh_them(edit, connect, store):
    folder = store("notes", FOLDER)
    editor, agent = await edit(daemon=True), await connect(daemon=True)
    await editor.expect(note := editor.open(folder / "a.md"), BROKEN)
    await agent.request("memory/write", tier="note", name="b", content="B", evidence="seen")
    await editor.expect(note)
    await editor.expect(editor.open(folder / "b.md"))
    (folder / "b.md").unlink()
    await editor.expect(note, BROKEN)
    await editor.expect(folder / "MEMORY.md", ("dead-pointer", "[b](b.md)"))


async def test_a_store_that_appears_is_checked(edit, store):
    editor = await edit()
    await editor.request("server/status")
    await editor.expect(store("notes", FOLDER) / "a.md", BROKEN)


async def test_buffers_belong_to_their_connection(edit, connect, store):
    note = store("notes", FOLDER) / "a.md"
    one, other = await edit(daemon=True), await edit(daemon=True)
    await one.expect(one.open(note, "[[mine]]"), ("broken-link", "[[mine]]"))
    await other.expect(other.open(note), BROKEN)
    assert (await one.request("memory/read", name="a"))["entry"]["text"] == "See [[b]]."


async def test_a_client_that_declares_none_gets_none(edit, store):
    note = store("notes", FOLDER) / "a.md"
    silent, witness = await edit(capabilities={}, daemon=True), await edit(daemon=True)
    silent.open(note)
    assert "Backlinks" in await silent.hover(note, "See")
    await witness.expect(witness.open(note), BROKEN)
    await silent.request("server/status")
    assert silent.published() == {}


@pytest.mark.parametrize(
    ("folder", "has_root"), [("x/memory", True), ("x/memory", False), ("x/.dsh/hme/notes", True)]
)
async def test_memory_anywhere(edit, workspace, tmp_path, folder, has_root):
    put(folder := tmp_path.resolve() / folder, FOLDER | {"c.md": "[[a]] [[d]] c.md"})
    editor = await edit(workspace if has_root else None, capabilities=PLAIN)
    await editor.expect(editor.open(folder / "a.md"), BROKEN)
    put(folder, {"b.md": "[[c]]"})
    await editor.expect(folder / "a.md")
    await editor.expect(folder / "c.md", ("broken-link", "[[d]]"))
    editor.close(folder / "a.md")
    await editor.expect(folder / "c.md")


async def test_a_memory_folder_in_the_root_needs_no_open_file(edit, workspace):
    put(workspace / "docs" / "memory", FOLDER)
    editor = await edit()
    await editor.expect(workspace / "docs" / "memory" / "a.md", BROKEN)


async def test_another_projects_namespace(edit, store):
    index = store("layered", LAYERED) / "index.txt"
    editor = await edit()
    editor.open(index, read(index).replace("[L2] ports", "[L2] gone"))
    await editor.expect(index, ("dead-pointer", "[L2] gone"))


async def test_other_markdown_gets_nothing(edit, store, workspace):
    note = store("notes", FOLDER) / "a.md"
    put(workspace, {"README.md": "[[a]] [[b]]", "memory/notes.md": "[[a]] [[b]]"})
    editor = await edit()
    for path in (workspace / "README.md", workspace / "memory" / "notes.md"):
        assert await editor.hover(editor.open(path), "[[a]]") is None
    await editor.expect(editor.open(note), BROKEN)
    assert list(editor.published()) == [note]


async def test_folders_come_and_go(edit, tmp_path):
    put((other := tmp_path.resolve() / "other") / ".dsh" / "hme" / "notes", FOLDER)
    note, folders = other / ".dsh/hme/notes/a.md", [{"uri": other.as_uri(), "name": "other"}]
    editor = await edit()
    method = "workspace/didChangeWorkspaceFolders"
    editor.client.notify(method, event={"added": folders, "removed": []})
    await editor.expect(note, BROKEN)
    editor.client.notify(method, event={"added": [], "removed": folders})
    await editor.expect(note)


async def test_a_code_is_switched_off_while_the_editor_runs(edit, store, home):
    note = store("notes", FOLDER) / "a.md"
    editor = await edit()
    await editor.expect(note, BROKEN)
    put(home, {".hme-ls/config.toml": 'disabledDiagnostics = ["broken-link", "typo"]\n'})
    await editor.expect(note)
    await editor.expect(home / ".hme-ls" / "config.toml", ("unknown-setting", "typo"))


async def test_a_file_that_only_the_editor_can_read(edit, store):
    folder = store("notes", FOLDER | {"b.md": "数据库".encode("gbk")})
    editor = await edit()
    editor.open(note := folder / "b.md", "数据库")
    assert "UTF-8" in (await editor.expect(note, ("unreadable", "")))[0]["message"]
    editor.save(note)
    await editor.expect(note)


@pytest.mark.parametrize(
    ("encoding", "start", "end"),
    [
        ("utf-16", "", "\n"),
        ("utf-16", "\ufeff", "\r\n"),
        ("utf-8", "", "\r\n"),
        ("utf-8", "\ufeff", "\n"),
        ("utf-32", "", "\n"),
    ],
)
async def test_ranges_in_every_encoding(edit, store, encoding, start, end):
    text = f"{start}部署😀 [[部署清单x]] §{end}a\u2028b\f👩‍💻 [[没有😀]] §{end}"
    core = store("hme", {"MEMORY.md": text}) / "MEMORY.md"
    store("notes", {"MEMORY.md": "- [d](部署清单.md)\n", "部署清单.md": "先迁移"})
    editor = await edit(encoding=encoding)
    second = ("broken-link", "[[没有😀]]")
    await editor.expect(core, ("broken-link", "[[部署清单x]]"), second)
    await editor.expect(editor.open(core, text), ("broken-link", "[[部署清单x]]"), second)
    await editor.act(core, "x", "Link to")
    assert editor.text(core) == text.replace("x", "")
    hover = await editor.ask("hover", core, "单]]")
    assert editor.covered(core, hover["range"]) == "[[部署清单]]"
    assert "先迁移" in hover["contents"]["value"]


async def test_an_editor_and_the_command_agree(edit, store, workspace):
    twice = "The build needs seven flags and two environment variables before it will link at all"
    store("hme", {"MEMORY.md": f"{twice} §\n[[x]] has pid 4242 §\n{twice} now §\n"})
    editor = await edit()
    checked = json.loads(hme_ls("check", "--json", workspace).stdout)
    expected = sorted((p["path"], p["line"], p["code"], p["message"]) for p in checked)
    assert {problem[2] for problem in expected} == {"near-duplicate", "broken-link", "volatile"}

    def shown():
        return sorted(
            (str(path), d["range"]["start"]["line"] + 1, d["code"], d["message"])
            for path, params in editor.published().items()
            for d in params["diagnostics"]
        )

    await eventually(lambda: shown() == expected)


async def test_a_deleted_note_loses_its_problems_though_its_tab_was_edited(edit, store):
    note = store("notes", FOLDER) / "a.md"
    editor = await edit()
    editor.type(editor.open(note), "[[mine]]")
    await editor.expect(note, ("broken-link", "[[mine]]"))

    note.unlink()

    await editor.expect(note)
