"""The rows that the extension draws: the view, lists, history and upkeep."""

import pytest

from tests.lsp.conftest import CAPABILITIES
from tests.support.memory import put, read
from tests.support.model import install_tiny_model, installed_folder

PANELS = CAPABILITIES | {"experimental": {"hme": {"panels": True}}}
GATE = "Pull requests merge only once the pipeline is green and the coverage of changed lines is {}"


def outline(rows):
    return [{r["label"]: outline(r["children"])} if "children" in r else r["label"] for r in rows]


async def view(editor, **params):
    return await editor.request("editor/view", params)


async def write(client, text, **fields):
    return (await client.request("memory/write", {"tier": "core", "content": text} | fields))[
        "entry"
    ]


async def group(editor, label):
    """A top row of the view, once the server has said that there is something new to draw."""
    while not (found := [row for row in (await view(editor))["rows"] if row["label"] == label]):
        await editor.client.notification("editor/didChange")
    return found[0]


@pytest.fixture
async def two_folders(edit, workspace, tmp_path):
    """An editor with the folders `workspace` and `blog`, and the path of the second."""
    (blog := tmp_path.resolve() / "blog").mkdir()
    editor = await edit()
    added = [{"uri": blog.as_uri(), "name": "blog"}]
    editor.client.notify(
        "workspace/didChangeWorkspaceFolders", event={"added": added, "removed": []}
    )
    return editor, blog


async def test_the_view_says_whether_memory_is_empty_or_off(edit, home):
    editor = await edit()
    assert await view(editor) == {"state": "empty", "rows": [], "hasOffers": False}
    await write(editor, "Uses pnpm")
    assert outline((await view(editor))["rows"]) == [
        {"Project": [{"Core": ["Uses pnpm"]}]},
        "Global",
    ]
    put(home, {".hme-ls/config.toml": "enabled = false\n"})
    assert (await view(editor))["state"] == "off"
    assert (await editor.request("editor/file", {}))["gauge"]["text"] == "Memory off"


async def test_a_long_group_is_sent_only_once_it_is_opened(edit, store):
    store("hme", {"archive.md": "## Facts\n" + "".join(f"Fact {n} §\n" for n in range(101))})
    editor = await edit()
    [closed] = (await view(editor))["rows"][0]["children"]
    [opened] = (await view(editor, expanded=[closed["key"]]))["rows"][0]["children"]
    assert (closed["description"][:3], closed["children"], len(opened["children"])) == (
        "101",
        [],
        101,
    )


async def test_a_block_is_one_row_and_one_symbol_under_its_heading(edit, store):
    block = "- force-push\n  to main\n  - or to a release branch"
    index = store("notes", {"MEMORY.md": f"## Never do\n{block}\n- skip tests\n"}) / "MEMORY.md"
    editor = await edit()

    found = await editor.request(
        "editor/choices", editor.selection(index, "release"), command="archive"
    )

    assert [row["label"][:29] for row in found["rows"]] == ["Never do > force-push to main"]
    symbols = await editor.ask("documentSymbol", index)
    assert [editor.located(symbol["location"])[1] for symbol in symbols][:2] == [
        "## Never do",
        block,
    ]
    assert (await editor.hover(index, "release")).startswith("**Never do > Fact**")
    await editor.act(index, "release", "Archive under facts")
    assert read(index) == "## Never do\n- skip tests\n"


async def test_pairs_that_may_contradict(edit):
    editor = await edit(capabilities=PANELS)
    await write(editor, GATE.format("100%"))
    await write(editor, GATE.format("95%"), scope="global")
    [pair] = (await group(editor, "May contradict"))["children"]
    assert {row["description"] for row in pair["children"]} == {"project · core", "global · core"}


async def test_recent_conversations(edit, connect):
    editor, agent = await edit(capabilities=PANELS, daemon=True), await connect(daemon=True)
    await write(agent, "Uses pnpm")
    await agent.request("harness/prompt", session="one", text="Fix the login page")
    await agent.request("harness/endTurn", session="one", answer="Done.")
    [row] = (await group(editor, "Recent conversations"))["children"]
    assert (row["label"], row["tooltip"]) == ("Fix the login page", "Fix the login page\n\nDone.")


async def test_only_a_search_loads_the_model(edit, store, home):
    install_tiny_model(home)
    core = store("hme", {"MEMORY.md": f"{GATE.format(1)} §\n{GATE.format(2)} §\n"}) / "MEMORY.md"
    editor = await edit(capabilities=PANELS)

    async def model():
        return (await editor.request("server/status"))["model"]["state"]

    await editor.hover(editor.open(core), "Pull")
    await group(editor, "May contradict")
    assert await model() == "idle"
    found = await editor.request("editor/recall", query="coverage")
    hits = (await editor.request("recall", query="coverage", peek=True))["hits"]
    assert {row["key"] for row in found["rows"]} == {hit["id"] for hit in hits} != set()
    assert await model() != "idle"


async def test_the_view_and_recall_say_when_the_model_is_damaged(edit, home):
    install_tiny_model(home)
    (installed_folder(home) / "model.safetensors").write_bytes(b"cut short")
    editor = await edit(capabilities=PANELS)
    await write(editor, "Uses pnpm")
    await editor.request("editor/recall", query="pnpm")

    assert "install model" in (await group(editor, "The model is damaged"))["tooltip"]
    found = await editor.request("editor/recall", query="pnpm")
    assert (found["title"], len(found["rows"])) == ("Recall · The model is damaged", 1)


async def test_a_promoted_entry_cannot_be_promoted_again(edit, store):
    core = store("hme", {"MEMORY.md": "Uses pnpm §\n"}) / "MEMORY.md"
    note = store("notes", {"MEMORY.md": "- [A](a.md)\n", "a.md": "Text\n"}) / "a.md"
    editor = await edit()
    await editor.act(core, "pnpm", "Promote")
    await editor.act(note, "Text", "Promote")

    assert (await editor.request("editor/choices", command="promote"))["rows"] == []
    assert "Promote to global memory" not in await editor.actions(
        core.with_name("archive.md"), "pnpm"
    )
    assert "promote" not in (await editor.request("editor/file", uri=note.as_uri()))["can"]
    assert "Backlinks: none" in await editor.hover(note, "Text")


async def test_upkeep_shows_scope_and_difference_and_keeps_either(edit):
    editor = await edit()
    await write(editor, GATE.format("100%"), scope="global")
    await write(editor, GATE.format("95%"))

    steps = (await editor.request("editor/upkeep", {}))["steps"]

    by_scope = {step["row"]["description"]: step for step in steps}
    assert {scope: step["row"]["detail"] for scope, step in by_scope.items()} == {
        "global · core": 'Every project loses it. It says "100%" where the other says "95%".',
        "project · core": 'It says "95%" where the other says "100%".',
    }
    plans = [by_scope[scope]["plan"] for scope in ("project · core", "global · core")]
    [archived] = await editor.execute("hme.tidy", {"steps": plans})
    assert archived["text"] == GATE.format("95%")


async def test_upkeep_skips_a_pair_that_has_changed_since_it_was_shown(edit):
    editor, note = await edit(), {"tier": "note", "evidence": "ran it", "action": "save"}
    await write(editor, GATE.format("100%"), name="one", **note)
    await write(editor, GATE.format("100% now"), name="two", **note)
    step = (await editor.request("editor/upkeep", {}))["steps"][0]
    await write(editor, "Something else", name="two", **note)
    assert await editor.execute("hme.tidy", {"steps": [step["plan"]]}) == []


async def test_two_folders_are_named(two_folders):
    editor, blog = two_folders
    entry = await write(editor, "The blog is static", workspace=str(blog))
    call = {"tool": "bash", "shell": True, "session": "one", "workspace": str(blog)}
    await editor.request("candidate/observe", call, input="make", output="out of memory", ok=False)
    await editor.request("candidate/observe", call, input="make -j1", ok=True)

    active = await editor.request("editor/file", uri=(blog / "README.md").as_uri())
    assert (active["workspace"], active["gauge"]["text"][:13]) == (str(blog), "Memory (blog)")
    found = await editor.request("editor/recall", workspace=str(blog), query="static")
    assert (found["title"], found["rows"][0]["key"]) == ("Recall (blog)", entry["id"])
    assert (await view(editor))["rows"][0]["children"][0]["description"] == "blog"


async def test_the_history_of_a_global_entry_is_that_of_the_folder_it_came_from(two_folders, home):
    editor, blog = two_folders
    entry = await write(editor, "The blog is static", workspace=str(blog))
    [copy] = await editor.execute("hme.promote", {"ids": [entry["id"]], "workspace": str(blog)})

    at_cursor = {"uri": (home / copy["path"]).as_uri(), "ids": [copy["id"]]}
    promotion, addition = (await editor.request("editor/history", at_cursor))["rows"]

    assert (promotion["detail"][:7], addition["detail"][:3]) == ("promote", "add")
    await editor.execute("hme.rollback", promotion["target"] | {"change": promotion["subject"]})
    [entry] = (await editor.request("memory/list", workspace=str(blog)))["entries"]
    assert (entry["scope"], entry["tier"]) == ("project", "core")


async def test_a_note_outside_the_folders_belongs_to_the_one_that_uses_it(two_folders, home):
    editor, blog = two_folders
    put(outside := home / "notes", {"MEMORY.md": "- [A](a.md)\n", "a.md": "Text\n"})
    await editor.request("store/use", workspace=str(blog), folder=str(outside))
    assert (await view(editor))["state"] == "filled"
    note = outside / "a.md"
    await editor.act(note, "Text", "Archive")

    assert (await editor.request("editor/file", uri=note.as_uri()))["workspace"] == str(blog)
    found = await editor.request(
        "editor/choices", editor.selection(note, "Text"), command="history"
    )
    changes = await editor.request("editor/history", found["rows"][0]["target"])
    assert changes["rows"][0]["detail"].startswith("archive by")
