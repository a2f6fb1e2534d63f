"""Archive, restore, promote and roll back from an editor, in every dialect."""

import pytest

from tests.support.memory import DIALECTS, Memory, options, read, refused, tree
from tests.support.samples import HME, LAYERED, NOTES, SAMPLES

# For each dialect: a file, a place in it that stands for an entry, and that entry's text.
CURSORS = [
    ("hme", "MEMORY.md", "make release", "构建用 make release"),
    ("notes", "feedback-review.md", "comments", "Keep review comments short."),
    ("notes", "MEMORY.md", "terse", "Keep review comments short."),
    ("notes", "MEMORY.md", "Frankfurt", "Staging lives in Frankfurt"),
    ("layered", "facts.md", "curl answered", "The API listens on 8080."),
    ("layered", "index.txt", "release-steps", "1. Tag\n2. Push"),
]


@pytest.mark.parametrize(("dialect", "name", "at", "text"), CURSORS)
async def test_archive_the_entry_at_the_cursor(edit, store, dialect, name, at, text):
    path = store(dialect, SAMPLES[dialect]) / name
    editor = await edit(options=options(dialect))
    editor.open(path)
    [entry] = await editor.act(path, at, "Archive under lessons")
    assert (entry["text"], entry["tier"], entry["category"]) == (text, "archive", "lessons")
    [entry] = await editor.execute("hme.restore", {"ids": [entry["id"]]})
    assert (entry["text"], entry["category"]) == (text, None)


@pytest.mark.parametrize(("dialect", "name", "at", "text"), CURSORS)
async def test_promote_the_entry_at_the_cursor(edit, store, dialect, name, at, text):
    path = store(dialect, SAMPLES[dialect]) / name
    editor = await edit(options=options(dialect))
    await editor.execute("hme.promote", editor.selection(path, at))
    promoted = (await editor.request("memory/list", scope="global"))["entries"]
    # A fact takes its heading along.
    assert [entry["text"].removeprefix("Workflow > ") for entry in promoted] == [text]


@pytest.mark.parametrize("dialect", DIALECTS)
async def test_rollback_is_offered_once_there_is_history(edit, home, workspace, dialect):
    editor = await edit(options=options(dialect))
    memory = Memory(editor.client, dialect, home, workspace)
    entry = await memory.add("port", "The port is 8080")
    path = memory.root / entry["path"]
    assert "Roll back the last change" not in await editor.actions(path, "is 8080")
    await memory.replace(entry, "The port is 9090")
    await editor.act(path, "is 9090", "Roll back")
    assert await memory.texts() == ["The port is 8080"]


async def test_a_selection_moves_as_one(edit, store):
    folder = store("hme", HME)
    editor = await edit()
    lines = "Uses pnpm, not npm §\n构建用 make release §\n"
    await editor.act(folder / "MEMORY.md", lines, "Archive 2 entries under methods")
    assert read(folder / "MEMORY.md") == "See § 4 of the licence §\n"
    await editor.act(folder / "archive.md", lines, "Restore 2 entries")
    assert read(folder / "MEMORY.md") == HME["MEMORY.md"]


async def test_the_entries_of_a_range(edit, store):
    index = store("notes", NOTES) / "MEMORY.md"
    editor = await edit()

    async def named(part):
        result = await editor.request("editor/entries", editor.selection(index, part))
        return [entry["name"] or entry["text"][:7] for entry in result["entries"]]

    assert await named("Workflow") == []
    assert await named("terse\n- Staging") == ["Staging", "Review style"]
    assert await named("before a release") == ["See [th"]
    assert await named("中文") == ["中文笔记"]


async def test_unsaved_text_is_never_discarded(edit, store):
    folder = store("notes", NOTES)
    index, note = folder / "MEMORY.md", folder / "feedback-review.md"
    editor = await edit()
    editor.type(editor.open(index), read(index) + "- A new thought\n")
    before = tree(folder)
    for path, at in ((index, "terse"), (note, "comments")):
        error = await refused("unsaved", editor.act(path, at, "Archive"))
        assert error.data["path"] == str(index)
    assert tree(folder) == before

    editor.save(index)
    await editor.act(note, "comments", "Archive")
    assert "A new thought" in read(index)
    assert "terse" not in read(index)


async def test_an_edited_entry_is_saved_before_it_is_copied(edit, store):
    folder = store("layered", LAYERED)
    editor = await edit(options=options("layered"))
    editor.type(editor.open(facts := folder / "facts.md"), read(facts).replace("8080", "9090"))
    error = await refused("unsaved", editor.act(folder / "index.txt", "ports", "Promote"))
    assert error.data["path"] == str(facts)


async def test_a_buffer_that_is_only_behind_holds_nothing_up(edit, store):
    core = store("hme", {"MEMORY.md": "\ufeffOne §\r\nTwo §\nThree §"}) / "MEMORY.md"
    editor = await edit()
    editor.open(core, "One §\nTwo §\nThree §\n")
    await editor.execute("hme.archive", editor.selection(core, "One"))
    await editor.execute("hme.archive", editor.selection(core, "Two"))
    assert read(core) == "\ufeffThree §"


async def test_bad_arguments_change_nothing(edit, store, workspace):
    folder = store("hme", HME)
    (readme := workspace / "README.md").write_text("Hello\n")
    editor = await edit()
    before, core = tree(folder), editor.selection(folder / "MEMORY.md", "pnpm")
    for arguments in ([], [3], [{"uri": core["uri"]}], [core | {"category": "misc"}]):
        await refused(-32602, editor.execute("hme.archive", *arguments))
    for arguments in (core, {"ids": ["nothing"]}, editor.selection(readme, "Hello")):
        await refused("no-match", editor.execute("hme.restore", arguments))
    assert tree(folder) == before


async def test_read_only_memory_offers_no_command(edit, store):
    core = store("hme", HME) / "MEMORY.md"
    editor = await edit(options={"readOnly": True})
    assert await editor.actions(core, "pnpm") == {}
    await refused("read-only", editor.execute("hme.archive", editor.selection(core, "pnpm")))


async def test_remember_edit_and_remove(edit, workspace):
    editor, token = await edit(), "ghp_" + "aB3x9Q" * 6
    core = workspace / ".dsh" / "hme" / "MEMORY.md"
    [entry] = await editor.execute("hme.remember", {"text": "The port is 8080"})
    assert await editor.request("editor/text", ids=[entry["id"]]) == {"text": "The port is 8080"}

    edited = {"ids": [entry["id"]], "text": f"The test token is {token}"}
    await refused("secret", editor.execute("hme.edit", edited))
    [entry] = await editor.execute("hme.edit", edited | {"allowSecret": True})
    assert read(core) == f"The test token is {token} §\n"

    editor.type(editor.open(core), "Unsaved §\n")
    error = await refused("unsaved", editor.execute("hme.remember", {"text": "Another"}))
    assert error.data["uri"] == core.as_uri()
    editor.close(core)
    await editor.execute("hme.remove", {"ids": [entry["id"]]})
    assert read(core) == ""
