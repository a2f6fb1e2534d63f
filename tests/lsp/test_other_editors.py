"""What clients other than VS Code send and expect."""

import pytest

from tests.lsp.conftest import CAPABILITIES
from tests.support import eventually
from tests.support.memory import put

FOLDER = {"MEMORY.md": "- [A](a.md) — first\n", "a.md": "See [[b]].\n"}
BROKEN = ("broken-link", "[[b]]")
PULLING = {
    "textDocument": {"publishDiagnostics": {}, "diagnostic": {}},
    "workspace": {"diagnostics": {"refreshSupport": True}},
}


async def test_values_from_a_newer_protocol_are_ignored(edit, store):
    note = store("notes", FOLDER) / "a.md"
    newer = {
        "textDocument": {
            "publishDiagnostics": {"tagSupport": {"valueSet": [1, 99]}},
            "hover": {"contentFormat": ["asciidoc", "plaintext"]},
            "completion": {"completionItemKind": {"valueSet": [1, 999]}, "insertTextMode": 7},
            "documentSymbol": {"symbolKind": {"valueSet": [1, 999]}},
            "rename": {"prepareSupportDefaultBehavior": 5},
        },
        "workspace": {"workspaceEdit": {"resourceOperations": ["copy"], "failureHandling": "ask"}},
    }
    editor = await edit(capabilities=newer, encoding="utf-7")
    await editor.expect(note, BROKEN)
    assert (await editor.ask("hover", note, "See"))["contents"]["kind"] == "plaintext"
    assert await editor.ask("completion", note, "b]]", context={"triggerKind": 9})


async def test_pulled_diagnostics_are_not_also_pushed(edit, store):
    folder = store("notes", FOLDER)
    editor = await edit(capabilities=PULLING)
    assert editor.client.initialize_result["capabilities"]["diagnosticProvider"]
    await editor.expect(note := editor.open(folder / "a.md"), BROKEN)

    async def pulled():
        return [d["message"] for d in (await editor.ask("diagnostic", note))["items"]]

    assert await pulled() == ['No note is named "b".']
    await editor.expect(note)
    editor.type(note, "See [[c]].\n")
    assert await pulled() == ['No note is named "c".']
    put(folder, {"c.md": "See [[a]]"})
    await editor.client.notification("workspace/diagnostic/refresh")
    assert await pulled() == []
    editor.close(note)
    await editor.expect(note, BROKEN)


async def test_a_client_that_only_pulls(edit, store, workspace):
    note = store("notes", FOLDER) / "a.md"
    editor = await edit(capabilities={"textDocument": {"diagnostic": {}}})
    assert len((await editor.ask("diagnostic", note))["items"]) == 1
    assert await editor.ask("diagnostic", workspace / "README.md") == {"kind": "full", "items": []}
    assert editor.published() == {}


@pytest.mark.parametrize("opens", ["link", "real"])
@pytest.mark.parametrize("root", ["link", "real"])
async def test_a_symlinked_root(edit, connect, store, workspace, tmp_path, root, opens):
    store("notes", FOLDER | {"c.md": "[[a]] [[b]] c.md"})
    (workspace / ".git").mkdir()
    (link := tmp_path.resolve() / "link").symlink_to(workspace)
    notes = {"link": link / ".dsh/hme/notes", "real": workspace / ".dsh/hme/notes"}
    await (await connect(workspace if root == "link" else link, daemon=True)).request("memory/list")
    editor = await edit(link if root == "link" else workspace, daemon=True)

    def marked():
        found = editor.published().items()
        return {
            path: len(broken)
            for path, params in found
            if (broken := [d for d in params["diagnostics"] if d["code"] == "broken-link"])
        }

    await eventually(lambda: marked() == {notes[root] / "a.md": 1, notes[root] / "c.md": 1})
    editor.open(notes[opens] / "a.md", "[[x]] [[y]]")
    await eventually(lambda: marked() == {notes[opens] / "a.md": 2, notes[root] / "c.md": 1})
    editor.close(notes[opens] / "a.md")
    await eventually(lambda: marked() == {notes[root] / "a.md": 1, notes[root] / "c.md": 1})


async def test_a_write_under_unsaved_typing_is_reported_and_can_be_taken_in(edit, connect, store):
    core = store("hme", {"MEMORY.md": "One §\nTwo §\n"}) / "MEMORY.md"
    editor, agent = await edit(capabilities=CAPABILITIES, daemon=True), await connect(daemon=True)
    editor.type(editor.open(core), "One, typed §\nTwo §\n")
    await editor.expect(core)

    await agent.request("memory/write", tier="core", content="Three")

    message = (await editor.client.notification("window/showMessage"))["message"]
    assert message.startswith('"Three" was written to MEMORY.md while you were typing.')
    await editor.act(core, "Two", "Take in")
    assert editor.text(core) == "One, typed §\nTwo §\nThree §\n"
    assert not [title for title in await editor.actions(core, "Two") if title.startswith("Take")]
