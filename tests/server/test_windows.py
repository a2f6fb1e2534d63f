"""What Windows does differently: open files, drive letters and the names that a file may have."""

import asyncio
import os
from pathlib import Path

import pytest

from hme_ls.storage import files
from tests.support import eventually
from tests.support.memory import Memory, options, refused, tree

pytestmark = pytest.mark.skipif(os.name != "nt", reason="run by scripts/test-windows")


@pytest.fixture
def start(connect, home, workspace):
    async def start(dialect):
        return Memory(await connect(options=options(dialect)), dialect, home, workspace)

    return start


async def test_a_write_waits_for_a_program_that_has_the_file_open(start):
    memory = await start("hme")
    await memory.add("one", "One")
    before = tree(memory.root)
    with (memory.root / "MEMORY.md").open("rb"):
        error = await refused("read-only", memory.add("two", "Two"))
        assert "MEMORY.md" in error.message
        assert tree(memory.root) == before

        write = asyncio.ensure_future(memory.add("three", "Three"))
        await eventually(lambda: list(memory.root.glob(".hme-ls-staged-*")))
    await write
    assert await memory.texts() == ["One", "Three"]


@pytest.mark.parametrize("dialect", ["notes", "layered"])
async def test_any_name_gets_a_file_of_its_own(start, dialect):
    memory = await start(dialect)
    names = ["CON", "nul.txt", "COM1", "a:stream", 'a*b?"<>|', "end.", "memory", "C#", "C++"]
    for name in names:
        await memory.add(name, f"About {name}", entryType="sop")
    entries = await (await start(dialect)).entries()
    assert sorted(entry["text"] for entry in entries) == sorted(f"About {n}" for n in names)
    paths = {Path(entry["path"].lower()) for entry in entries}
    assert len(paths) == len(names)
    assert not [path for path in paths if path.is_reserved() or ":" in path.name]


async def test_every_spelling_of_a_folder_is_one_project(connect, workspace):
    harness = await connect(daemon=True)
    entry = (await harness.request("memory/write", tier="core", content="One"))["entry"]
    drive, rest = workspace.as_posix().split(":")
    for uri in (f"file:///{drive.lower()}%3A{rest}", f"file:///{drive}:{rest.upper()}/"):
        other = await connect(daemon=True, initialize=False)
        await other.request("initialize", rootUri=uri)
        [seen] = (await other.request("memory/list"))["entries"]
        assert (seen["id"], Path(seen["path"])) == (entry["id"], Path(entry["path"]))
        await other.request(
            "memory/write", tier="core", action="replace", id=entry["id"], content=uri
        )
        await harness.notification("memory/didChange")
        [entry] = (await harness.request("memory/list"))["entries"]
        assert entry["text"] == uri
    assert len((await harness.request("memory/history"))["changes"]) == 3


async def test_an_editor_hears_of_a_file_under_the_uri_that_it_opened(connect, workspace):
    note = workspace / "记忆 库" / "memory" / "MEMORY.md"
    note.parent.mkdir(parents=True)
    note.write_bytes(b"- [Gone](gone.md)\r\n")
    drive, rest = note.as_uri().removeprefix("file:///").split(":")
    uri = f"file:///{drive.lower()}%3A{rest}"  # As VS Code spells it.
    editor = await connect(editor=True, capabilities={"textDocument": {"publishDiagnostics": {}}})
    document = {"uri": uri, "languageId": "markdown", "version": 1, "text": "\r\n- [A](a.md)\r\n"}
    editor.notify("textDocument/didOpen", textDocument=document)
    await editor.notification(
        "textDocument/publishDiagnostics",
        lambda params: (
            params["uri"] == uri
            and [(d["code"], d["range"]["start"]["line"]) for d in params["diagnostics"]]
            == [("dead-pointer", 1)]
        ),
    )


def test_a_store_is_inside_its_project_while_another_writer_creates_it(workspace, monkeypatch):
    store, resolve_at_once = workspace / ".dsh" / "hme", os.path._getfinalpathname

    def resolve_and_create(path):
        try:
            return resolve_at_once(path)
        finally:
            store.parent.mkdir(exist_ok=True)

    monkeypatch.setattr(os.path, "_getfinalpathname", resolve_and_create)
    assert files.resolve(str(store), str(workspace)) == str(store)
