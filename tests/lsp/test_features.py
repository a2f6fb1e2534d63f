"""Hover, navigation, completion, symbols and the code lens."""

import pyromark
import pytest

from tests.lsp.conftest import CAPABILITIES
from tests.support.memory import options, put
from tests.support.samples import HME, LAYERED

FILES = {
    "MEMORY.md": "# Index\n## Work\n- [Deploy](deploy.md) — how\n- A fact\n- [Uses](uses.md)\n",
    "deploy.md": (
        "---\nname: deploy-steps\ndescription: How releases go out\n"
        "metadata:\n  evidence: released 1.2\n  updatedAt: 2020-01-01\n---\n"
        "Migrate first.\n\n## Roll back\n```\n# not a heading\n```\n"
    ),
    "uses.md": "See [[deploy#roll back|this]], [[old]], [[hidden]], [[none]] and `[[deploy]]`.\n",
    "old.md": "---\nmetadata:\n  archived: true\n  archiveCategory: lessons\n---\nOld text\n",
    "hidden.md": "Only `[[deploy]]` in code.\n",
}


@pytest.fixture
def folder(store):
    return store("notes", FILES)


async def test_hover_tells_all_about_a_note(edit, folder, store):
    store("hme", {"MEMORY.md": "[[deploy]] §\n"})
    editor = await edit()
    await editor.request("memory/read", name="deploy")
    for path, at in (("uses.md", "this]]"), ("MEMORY.md", "how")):
        title, *paragraphs = (await editor.hover(folder / path, at)).split("\n\n")
        assert title == "**deploy-steps**"
        assert paragraphs[0] == "How releases go out"
        assert paragraphs[1].startswith("Migrate first.")
        assert paragraphs[2] == "Evidence: released 1.2"
        assert paragraphs[3].startswith("project note · updated 2,")
        assert paragraphs[3].endswith("days ago · used 1 time")
        assert paragraphs[4:] == [
            "Backlinks: hme/MEMORY.md, notes/MEMORY.md, uses.md",
            "The agent sees its line in the index now.",
        ]
    assert "archive (lessons)" in await editor.hover(folder / "uses.md", "old")
    assert "no pointer" in await editor.hover(folder / "uses.md", "hidden")
    assert await editor.hover(folder / "uses.md", "none") is None
    assert await editor.hover(folder / "MEMORY.md", "Work") is None


async def test_hover_says_what_the_agent_misses(edit, store):
    core = store("hme", HME) / "MEMORY.md"
    editor = await edit(options={"memoryCharLimit": 30})
    editor.open(core, "Typed just now §\n" + HME["MEMORY.md"])
    assert "until it is saved" in await editor.hover(core, "Typed")
    assert "The agent sees this now." in await editor.hover(core, "pnpm")
    assert "the core is full" in await editor.hover(core, "licence")


async def test_hover_says_why_another_tools_note_is_not_in_the_snapshot(edit, workspace):
    put(folder := workspace / ".claude" / "memory", FILES)
    editor = await edit()
    assert "another tool's memory" in await editor.hover(folder / "MEMORY.md", "how")


async def test_memory_stays_text_in_a_hover(edit, store):
    markup = (
        "# [run](command:x) ![i](https://example.com/i.png) <img src=x> <command:y> &lt; "
        "\\[a\\](b) **b** _c_ snake_case `d` ~~e~~ www.example.com a@example.com [r]: command:z"
    )
    token = "ghp_" + "a1" * 18
    note = f"---\nname: '{markup}'\ndescription: '1. {markup}'\n---\n{markup}\n\n{token}\n"
    folder = store("notes", {"MEMORY.md": "- [n](n.md)\n", "n.md": note})
    editor = await edit()
    events = list(pyromark.events(await editor.hover(folder / "MEMORY.md", "n.md")))
    assert {event["Start"] for event in events if "Start" in event} == {"Paragraph", "Strong"}
    assert {key for event in events for key in event} == {"Start", "Text", "End"}
    text = "".join(event.get("Text", "") for event in events)
    assert text.count(markup) == 3
    assert "ghp_" not in text


async def test_definition_references_and_links(edit, folder):
    editor = await edit()
    uses, index = folder / "uses.md", folder / "MEMORY.md"

    async def found(feature, path, at, **params):
        return list(map(editor.located, await editor.ask(feature, path, at, **params) or ()))

    assert await found("definition", uses, "deploy#") == [("deploy.md", "## Roll back")]
    assert await found("definition", index, "Deploy") == [("deploy.md", "name: deploy-steps")]
    assert await found("definition", uses, "none") == await found("definition", uses, "See") == []
    links = [("MEMORY.md", "deploy.md"), ("uses.md", "deploy#roll back|this")]
    with_name, without = ({"includeDeclaration": choice} for choice in (True, False))
    assert await found("references", folder / "deploy.md", "Migrate", context=without) == links
    declared = await found("references", uses, "this", context=with_name)
    assert declared == [("deploy.md", "name: deploy-steps"), *links]
    assert [
        (editor.covered(uses, link["range"]), link["target"].rpartition("/")[2])
        for link in await editor.ask("documentLink", uses)
    ] == [("deploy", "deploy.md#L10"), ("old", "old.md"), ("hidden", "hidden.md")]


async def test_completion(edit, folder):
    editor = await edit()
    editor.open(new := folder / "new.md", "")

    async def completed(before, after=""):
        editor.type(new, before + after)
        result = await editor.ask("completion", new, before, end="end")
        edits = [item["textEdit"] for item in result["items"]] if result else []
        return [editor.edited(before + after, [edit]) for edit in edits]

    everything = ["[[deploy-steps]]", "[[hidden]]", "[[new]]", "[[uses]]", "[[old]]"]
    assert await completed("[[", "]]") == everything
    assert await completed("😀 [[dst", " and") == ["😀 [[deploy-steps]] and"]
    assert await completed("[[deploy_s", "]] §") == ["[[deploy-steps]] §"]
    [item] = (await editor.ask("completion", new, "deploy_s", end="end"))["items"]
    assert (item["filterText"], item["textEdit"]["newText"]) == ("deploy_s", "deploy-steps]]")
    assert await completed("[[hi", "x|label]]") == ["[[hidden|label]]"]
    assert await completed("[[deploy#") == ["[[deploy#Roll back]]"]
    assert await completed("[[uses]] [") == await completed("---\n---\nna") == []
    assert await completed("---\nname: x\nde") == [
        "---\nname: x\ndescription: ",
        "---\nname: x\nmetadata: ",
    ]
    assert "---\nmetadata:\n  type: feedback\n---\n" in await completed(
        "---\nmetadata:\n  type: ", "\n---\n"
    )
    assert await completed("---\nrelated: [old, hi", "]") == ["---\nrelated: [old, hidden]"]


async def test_symbols(edit, folder, store):
    layered = store("layered", LAYERED)
    nested = {"documentSymbol": {"hierarchicalDocumentSymbolSupport": True}}
    editor = await edit(capabilities={"textDocument": nested}, options=options("layered"))

    def outline(symbols):
        return [
            {s["name"]: outline(s["children"])} if "children" in s else s["name"] for s in symbols
        ]

    expected = {
        folder / "MEMORY.md": [{"Index": [{"Work": ["deploy-steps", "A fact", "uses"]}]}],
        folder / "deploy.md": [{"deploy-steps": ["Roll back"]}],
        layered / "facts.md": [{"[Facts - L2]": ["ports", "old host", "Café"]}],
    }
    for path, names in expected.items():
        assert outline(await editor.ask("documentSymbol", path)) == names
    found = await editor.request("workspace/symbol", query="Steps")
    assert [editor.located(symbol["location"]) for symbol in found] == [
        ("deploy.md", "name: deploy-steps"),
        ("release-steps.md", "# Release steps"),
    ]


async def test_the_lens_follows_the_buffer(edit, folder, store):
    core = store("hme", HME) / "MEMORY.md"
    editor = await edit(options={"memoryCharLimit": 100})

    async def titles(path):
        return [lens["command"]["title"] for lens in await editor.ask("codeLens", path) or ()]

    editor.open(core, "部署😀 §\r\n")
    assert await titles(core) == ["Project core: 6 of 100 characters (6%)"]
    assert await titles(folder / "MEMORY.md") == ["Project index: 5 of 200 lines (2%)"]
    assert await titles(folder / "uses.md") == []


async def test_a_new_cap_refreshes_the_lens(edit, store, home):
    core = store("hme", HME) / "MEMORY.md"
    refreshing = {"workspace": {"codeLens": {"refreshSupport": True}}}
    editor = await edit(capabilities=CAPABILITIES | refreshing)
    await editor.expect(editor.open(core))
    put(home, {".hme-ls/config.toml": "memoryCharLimit = 777\n"})
    await editor.client.notification("workspace/codeLens/refresh")
    [lens] = await editor.ask("codeLens", core)
    assert "of 777" in lens["command"]["title"]


@pytest.mark.parametrize("text", ["", "---\n", "[[a\r[[b]]\r# \r#\n- [](.md)"])
async def test_any_position_gets_an_answer(edit, folder, store, text):
    paths = [folder / "MEMORY.md", folder / "new.md", store("hme", HME) / "archive.md"]
    editor = await edit()
    features = "hover definition references completion codeAction codeLens documentLink"
    for path in paths:
        editor.open(path, text)
        for line, character in ((0, 0), (0, 999), (1, 2), (99, 0)):
            at = {"line": line, "character": character}
            context = {"includeDeclaration": True, "diagnostics": [], "triggerKind": 1}
            params = {"position": at, "range": {"start": at, "end": at}, "context": context}
            for feature in [*features.split(), "documentSymbol"]:
                assert isinstance(await editor.ask(feature, path, **params), list | dict | None)
