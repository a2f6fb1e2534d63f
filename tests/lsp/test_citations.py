"""The project's files that entries cite."""

import subprocess

import pytest

from tests.lsp.conftest import CAPABILITIES, path_of
from tests.support import becomes, eventually
from tests.support.memory import put

CORE = "Rates live in `src/billing.py:2` §\nDocs are in docs/guide.md §\n"
STALE = ("stale-path", "src/billing.py")


@pytest.fixture
def git(require, workspace):
    def git(*arguments):
        author = "-c", "user.name=Tests", "-c", "user.email=tests@example.com"
        subprocess.run([require("git"), *author, *arguments], cwd=workspace, check=True)

    return git


@pytest.fixture
def core(store, workspace, git):
    put(workspace, {"src/billing.py": "A = 1\nB = 2\n", "docs/guide.md": "Read me\n"})
    git("init", "-q", "-b", "main")
    git("add", ".")
    git("commit", "-qm", "Start")
    return store("hme", {"MEMORY.md": CORE}) / "MEMORY.md"


async def opened(edit, core, **options):
    """An editor in which the code has been read."""
    editor = await edit(**options)
    await editor.request("memory/check")
    await editor.expect(editor.open(core))
    return editor


async def test_a_cited_path_is_a_link_with_a_hover(edit, core, workspace):
    editor = await opened(edit, core)
    billing = (workspace / "src" / "billing.py").as_uri()

    links = await editor.ask("documentLink", core)

    assert [(editor.covered(core, link["range"]), link["target"]) for link in links] == [
        ("src/billing.py", f"{billing}#L2"),
        ("docs/guide.md", (workspace / "docs" / "guide.md").as_uri()),
    ]
    [definition] = await editor.ask("definition", core, "billing")
    assert (definition["uri"], definition["range"]["start"]["line"]) == (billing, 1)
    assert await editor.hover(core, "billing") == "**src/billing.py**\n\nCited by 1 entry."


async def test_paths_complete_from_the_repository(edit, core):
    editor = await opened(edit, core)

    async def completed(typed):
        editor.type(core, CORE + typed)
        result = await editor.ask("completion", core, CORE + typed, end="end")
        edits = [item["textEdit"] for item in result["items"]] if result else []
        return [editor.edited(CORE + typed, [edit]).removeprefix(CORE) for edit in edits]

    assert await completed("See `bill") == ["See `src/billing.py"]
    assert await completed("See docs/g") == ["See docs/guide.md"]
    assert await completed("See bill") == await completed("See `x`") == []


async def test_diagnostics_follow_the_code(edit, core, workspace, git):
    editor = await opened(edit, core)

    def published():
        return editor.published()[core]["diagnostics"]

    async def stale_rows():
        groups = (await editor.request("editor/view", {}))["rows"]
        return [
            row["description"] for g in groups if g["label"] == "Stale" for row in g["children"]
        ]

    git("switch", "-qc", "moved")
    git("mv", "src/billing.py", "src/rates.py")
    moved = ["`src/billing.py` has moved to `src/rates.py`."]
    await eventually(lambda: [d["message"] for d in published()] == moved)
    await editor.expect(core, STALE)
    assert "It has moved to src/rates.py." in await editor.hover(core, "billing")
    await becomes(stale_rows, ["gone: src/billing.py (now src/rates.py)"])

    git("commit", "-qm", "Move")
    git("switch", "-q", "main")
    await editor.expect(core)
    editor.close(core)
    (workspace / "src" / "billing.py").unlink()
    await eventually(published)
    await editor.expect(core, STALE)


async def test_from_a_source_file_to_its_entries(edit, core, workspace):
    editor = await edit()
    found = await editor.request("editor/citing", uri=(workspace / "docs" / "guide.md").as_uri())
    [row] = found["rows"]
    assert row["label"] == "Docs are in docs/guide.md"
    assert (path_of(row["location"]["uri"]), row["location"]["line"]) == (core, 1)


@pytest.mark.parametrize(
    ("old", "new", "cited"),
    [("src/billing.py", "src/rates.py", "src/rates.py"), ("src", "lib", "lib/billing.py")],
)
async def test_renaming_a_source_file_updates_its_entries(edit, core, workspace, old, new, cited):
    operations = {"fileOperations": {"willRename": True}}
    capabilities = CAPABILITIES | {"workspace": CAPABILITIES["workspace"] | operations}
    editor = await edit(capabilities=capabilities)
    offered = editor.client.initialize_result["capabilities"]["workspace"]["fileOperations"]
    assert "willRename" in offered

    files = [{"oldUri": (workspace / old).as_uri(), "newUri": (workspace / new).as_uri()}]
    editor.apply(await editor.request("workspace/willRenameFiles", files=files))

    assert editor.text(core) == CORE.replace("src/billing.py", cited)
