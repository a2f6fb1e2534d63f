"""Entries against real repositories. ‹text› marks a stale citation, and nothing else may be one."""

import os
import shutil

import pytest

from tests.support import eventually
from tests.support.memory import put, read

CODE = "".join(f"def function_{n}():\n    return {n}\n" for n in range(20))
NOTE = ".dsh/hme/notes/a.md"


CITATIONS = """\
In backticks: `‹src/old.py›`, `‹src/old.py›:12`, `‹./src/old.py›`, `‹src/old.py›::test_it`.
Bare: see ‹src/old.py›. In bold: **‹src/old.py›**, and with backslashes: `‹src\\old.py›`.
Links: [it](‹../../../src/old.py›#L3), [it](‹src/old.py›), [it](‹docs/Read%20me.md›).
From the root: `‹/src/old.py›`, `‹workspace/src/old.py›`. URLs: /web/app/views, `/Dockerfile`.
Mentioned: @‹src/old.py›, and in italics: _‹src/old.py›_.
From a subfolder: `‹views/list.ts›`, by name: `‹list.ts›`, `‹Dockerfile›`, `‹docs/Read me.md›`.
Folders: `‹legacy/›`, `‹web/app/views›`, `‹app/views/›`. A route: ‹web/[id]/(shop)/page.tsx›
Saved on a Mac: ‹src/cafe\u0301.py›
配置在‹src/old.py›里，说明见 ‹docs/说明.md›。
详见‹文档/安装.md›，再把‹文档/安装.md›和‹docs/说明.md›抄进文档/新安装.md里。先读‹安装.md›，后读新安装.md。
```sh
python ‹src/old.py› --all
```
Still there: `src/kept.py`, `kept.py`, `src/`, `util.py`.
Never there: `src/never.py`, `lodash/fp`, os.path, and/or, legacy, app/views.
Names of formats: `robots.txt`, `schema.json`.
Their tools are report.ts and list.ts.
Ignored since: `dist/app.js`, `.env`.
Patterns: `src/*.py`, `legacy/**`, `legacy/<name>.py`, `legacy/{a,b}.py`, `*old.py`.
Elsewhere: https://example.com/src/old.py, https://example.com/?file=src/old.py, `~/src/old.py`,
`/srv/other/src/old.py`, `../other/src/old.py`, `other/src/old.py`, `acme/api:src/old.py`.
"""

SENTENCES = """\
`src/old.py` was removed in March.

We deleted `src/old.py` and `legacy/`.

- Removed the unused module `src/old.py`
- `src/old.py` (deleted)
- `src/old.py`, `legacy/a.py` have been merged into `src/kept.py`
- Renamed `src/old.py` to `‹legacy/a.py›`
- `src/old.py` → `src/kept.py`
- The parser moved from `src/old.py` to `src/kept.py`
- `src/kept.py` (formerly `src/old.py`)
- The parser (`src/old.py` and its tests) was removed
- Do not recreate `src/old.py`: it was removed on purpose
- If `‹src/old.py›` is deleted, the build breaks
- 不要删除 `‹src/old.py›`
- `src/old.py` no longer exists
- `src/old.py` is deprecated and was removed in v3
- `src/old.py` 已经不用了，已删
- Do not use `src/old.py`; it was deleted
- Never recreate `src/old.py`
- `src/old.py` (deprecated, removed 2026-01)
- `src/old.py`, the first parser, was removed in May
- We migrated away from `src/old.py`
- This PR deletes `src/old.py`
- Commit 1a2b3c4 renames `src/old.py` to `src/kept.py`
- This PR deletes dead code from `‹src/old.py›`
- The clean script deletes `‹src/old.py›`
- [x] Delete `src/old.py`
- [ ] Delete `‹src/old.py›`
- `src/old.py` is long gone
- `src/old.py` was rewritten as `src/kept.py`
- `‹src/old.py›` was rewritten as a class
- Removed logging throughout `‹src/old.py›`
- `‹src/old.py›` is deleted on every run
- `‹src/old.py›` is merged with the defaults
- ~~Use `src/old.py`. It is quick.~~
- 删除了 `src/old.py`
- `src/old.py` 已迁移到 `src/kept.py`
- `‹src/old.py›` - Removed an unused import
- `‹src/old.py›` - used to parse the feeds
- Removed the retry from `‹src/old.py›`
- Deleted rows are restored by `‹src/old.py›`
- `‹src/old.py›` removes old rows
- The cache was removed. See `‹src/old.py›`
- 用 `‹src/old.py›` 删除过期数据

### Deleted files
1. `src/old.py`

### New files
1. `‹src/old.py›`
"""


@pytest.mark.parametrize("text", [CITATIONS, SENTENCES], ids=["citations", "sentences"])
def test_what_is_stale(project, text):
    gone = [
        *("文档/安装.md", "src/café.py", "web/robots.txt", "tests/fixtures/schema.json"),
        *("src/old.py", "src/util.py", "legacy/a.py", "web/app/views/list.ts", "Dockerfile"),
        *("docs/Read me.md", "docs/说明.md", "dist/app.js", ".env", "web/[id]/(shop)/page.tsx"),
    ]
    project.commit([*gone, "src/kept.py", "lib/util.py", "文档/新安装.md"])
    project.commit({".gitignore": "dist/\n.env\n"}, [f":(literal){name}" for name in gone])
    assert project.marked(text) == text


def test_commands(project):
    scripts = {"seed": "x", "test:e2e": "x", "deploy": "x", "build": "x"}
    project.commit(
        {
            "package.json": {"scripts": scripts},
            "Makefile": "CC := cc\nrelease changes: all\n\techo\nall:\ntest-unit:\n",
            "justfile": 'ship env="a":\n  echo\nlint:\n  echo\n',
        }
    )
    project.commit(
        {
            "package.json": {"scripts": {}},
            "web/package.json": {"scripts": {"build": "x"}},
            "Makefile": "ifdef CC\n  all:\nendif\ntest-%:\n",
            "justfile": "lint:\n  echo\n",
        }
    )
    text = (
        "`‹npm run seed›`, `‹pnpm seed›`, ‹pnpm run test:e2e›, `‹just ship› prod`.\n"
        "We ship by running ‹make release› or `‹make -j4 release›`.\n"
        "`‹yarn seed›`, `‹bun run seed›`, `‹pnpm --filter web seed›`, `‹make -C tools release›`.\n"
        "`‹make VERSION=2 release›`, `‹npm -w web run seed›`, `‹pnpm -w seed› now`.\n"
        "Not ours: `make -C ../other release`, `bun seed`, `npm seed`.\n"
        "Fine: `npm run build`, `npm run never`, `pnpm deploy`, `make all`, `make test-unit`.\n"
        "Always make changes on a branch, then just ship them. `make release` was removed.\n"
    )
    assert project.marked(text) == text


def test_fix_follows_only_the_renames_that_git_records(project):
    project.commit({"app/ui/a.py": CODE, "app/ui/b.py": "b", "tools/c.py": "c", "d/index.ts": "d"})
    project.move("app/ui", "app/gui")
    project.commit({"app/gui/a.py": CODE + "# More\n"})
    project.move("app/gui/a.py", "app/web/first.py")
    project.commit({"bin/c.py": "Another text", "e/index.ts": "e"}, ["tools", "d"])
    text = "`app/ui/a.py:3` `ui/b.py` [a](../../../app/ui/a.py) `app/ui/` `tools/c.py` `d/index.ts`"
    messages = project.messages(text)
    assert messages[0] == "`app/ui/a.py` has moved to `app/web/first.py`."
    assert messages[-2:] == [
        "`tools/c.py` is gone, and may have moved to `bin/c.py`.",
        "`d/index.ts` is no longer in this project.",
    ]
    assert len(project.stale(fix=True)) == 2
    assert read(project.root / NOTE) == (
        "`app/web/first.py:3` `gui/b.py` [a](../../../app/web/first.py) `app/gui/` `tools/c.py` "
        "`d/index.ts`"
    )


def test_a_heading_in_the_core_is_checked_and_fixed(project):
    project.commit({"src/a.py": CODE})
    project.move("src/a.py", "src/b.py")
    project.commit()
    put(project.root, {".dsh/hme/MEMORY.md": "Use tabs §\n\n## About src/a.py\nKeep it pure §\n"})
    assert [problem["line"] for problem in project.stale()] == [2]
    assert project.stale(fix=True) == []
    assert "## About src/b.py\nKeep" in read(project.root / ".dsh/hme/MEMORY.md")


def test_a_folder_that_moved_deeper_is_stale_unless_the_entry_is_about_its_new_parent(project):
    project.commit(["lib/a.py"])
    project.move("lib", "server/lib")
    project.commit()
    assert project.messages("See `lib/a.py`, `server/b.py`") == [
        "`lib/a.py` has moved to `server/lib/a.py`."
    ]
    assert project.messages("In `server/`, see `lib/a.py`") == []


def test_results_follow_the_working_tree_and_the_branch(project):
    project.commit(["src/a.py"])
    memory = project.start()
    assert project.stale("See `src/a.py`", memory) == []
    project.git("switch", "-c", "other")
    project.move("src/a.py", "lib/a.py")
    assert project.messages(None, memory) == [
        "`src/a.py` is gone, and may have moved to `lib/a.py`."
    ]
    project.commit()
    assert project.messages(None, memory) == ["`src/a.py` has moved to `lib/a.py`."]
    project.git("switch", "main")
    assert project.stale(None, memory) == []


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_a_move_is_followed_before_it_is_committed(folder, object_format):
    folder.git("init", "-b", "main", f"--object-format={object_format}")
    folder.commit({"src/a.py": CODE, "ui/b.py": "B = 1\n" * 9, "c.py": "C = 1\n", "empty.py": ""})
    memory, text = folder.start(), "`src/a.py` `ui/` `ui/b.py` `c.py` `empty.py`"
    folder.move("src/a.py", "src/first.py")
    folder.move("ui", "web")
    folder.move("empty.py", "unrelated.py")
    put(folder.root, {"src/first.py": CODE + "# More\n"})
    folder.git("mv", "c.py", "third.py")
    put(folder.root, {"third.py": "Written anew\n"})
    assert folder.messages(text, memory) == [
        "`src/a.py` is gone, and may have moved to `src/first.py`.",
        "`ui/` is gone, and may have moved to `web/`.",
        "`ui/b.py` is gone, and may have moved to `web/b.py`.",
        "`c.py` has moved to `third.py`.",
        "`empty.py` is no longer in this project.",
    ]
    folder.git("add", "--all", "src", "ui", "web")
    assert len(folder.stale(None, memory, fix=True)) == 1
    assert read(folder.root / NOTE) == "`src/first.py` `web/` `web/b.py` `third.py` `empty.py`"


def test_a_file_that_only_a_merged_branch_had(project):
    project.commit(["a.py"])
    project.git("switch", "-c", "other")
    project.commit(["src/b.py"])
    project.commit(["src/c.py"], ["src/b.py"])
    project.git("switch", "main")
    project.commit(["d.py"])
    project.git("merge", "other", "-m", "Merge")
    text = "`‹src/b.py›` `src/c.py` `d.py`"
    assert project.marked(text) == text


def test_without_git_it_goes_by_what_it_has_seen(folder):
    put(folder.root, {"src/a.py": "a", "dist/a.js": "a", "Makefile": "ship:\n"})
    assert folder.stale("`src/a.py` `src/never.py` `dist/a.js` `make ship`") == []
    for name in ("src", "dist"):
        shutil.rmtree(folder.root / name)
    put(folder.root, {"Makefile": "all:\n"})
    text = "`‹src/a.py›` `src/never.py` `dist/a.js` `‹make ship›`"
    assert folder.marked(text) == text


def test_a_shallow_clone_knows_more_once_it_is_deepened(project, tmp_path):
    project.commit(["src/old.py", "src/a.py"])
    project.commit([], ["src/old.py"])
    project.git("clone", "--depth=1", project.root.as_uri(), clone := tmp_path.resolve() / "clone")
    project.root = clone
    (clone / "src/a.py").unlink()
    assert project.marked("`src/old.py` `src/a.py`") == "`src/old.py` `‹src/a.py›`"
    project.git("fetch", "--unshallow")
    assert len(project.stale()) == 2


def test_what_a_sparse_checkout_leaves_out_is_not_gone(project):
    project.commit(["api/a.py", "web/b.py", "web/old.py"])
    project.commit([], ["web/old.py"])
    project.git("sparse-checkout", "set", "api")
    text = "`web/b.py` `web/` `‹web/old.py›`"
    assert project.marked(text) == text


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_nothing_behind_a_link_is_looked_at(project, tmp_path):
    project.commit(["data/a.py"])
    project.commit([], ["data"])
    put(outside := tmp_path / "outside", {"other.py": ""})
    (project.root / "data").symlink_to(outside)
    assert project.stale("`data/a.py`") == []


def test_a_damaged_repository_fails_no_check(project):
    project.commit(["src/a.py"])
    project.git("gc")
    for pack in (project.root / ".git/objects/pack").glob("*.pack"):
        pack.chmod(0o600)
        pack.write_bytes(b"PACK")
    assert project.stale("`src/a.py`") == []


def test_only_the_projects_live_entries_are_checked(project, home):
    project.commit(["src/a.py"])
    project.commit([], ["src"])
    put(home, {".dsh/hme/USER.md": "`src/a.py` §\n", "other/memory/MEMORY.md": "- `src/a.py`\n"})
    put(project.root, {".dsh/hme/archive.md": "## Facts\n`src/a.py` §\n"})
    assert project.stale("---\nmetadata:\n  archived: true\n---\n`src/a.py`") == []
    assert project.stale(folder=str(home / "other")) == []


async def test_stale_entries_are_found_in_the_background_and_known_at_the_next_start(project):
    project.commit(["a.py", "b.py"])
    project.commit([], ["a.py", "b.py"])
    put(project.root, {".dsh/hme/MEMORY.md": "One is `a.py` §\nTwo are `a.py` and `b.py` §\n"})
    memory = project.start()
    found = await eventually(lambda: memory.call("memory/stale")["entries"])
    assert [[gone["cited"] for gone in one["gone"]] for one in found] == [
        ["a.py", "b.py"],
        ["a.py"],
    ]
    report = memory.call("memory/maintain")
    assert (report["stale"], report["archived"]) == (found, [])
    assert project.start().call("memory/stale")["entries"] == found


def test_the_entries_that_cite_a_file_come_closest_first(folder):
    facts = [
        "In src/ only",
        "Under `src/db/`",
        "user.py is slow",
        "See db/user.py:3",
        "web/user.py",
    ]
    put(folder.root, {".dsh/hme/MEMORY.md": "".join(f"{fact} §\n" for fact in facts)})
    found = folder.start().call("memory/citing", path="src/db/user.py")["entries"]
    assert [(one["by"], one["cited"]) for one in found] == [
        ("path", "db/user.py"),
        ("name", "user.py"),
        ("folder", "src/db/"),
        ("folder", "src/"),
    ]


def test_the_hooks_and_headings_of_an_index_are_checked_and_fixed(project):
    project.commit({"src/a.py": CODE})
    project.move("src/a.py", "lib/b.py")
    project.commit()
    text = "## Parser ({0})\n- [A](a.md) — see `{0}`\n- A fact on {0}\n<!-- src/a.py -->\n"
    index = ".dsh/hme/notes/MEMORY.md"
    put(project.root, {index: text.format("src/a.py"), NOTE: "Text"})
    assert [problem["line"] for problem in project.stale()] == [0, 1, 2]
    assert project.stale(fix=True) == []
    assert read(project.root / index) == text.format("lib/b.py")


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_a_worktree_is_checked_against_its_own_code(folder, tmp_path, object_format):
    folder.git("init", "-b", "main", f"--object-format={object_format}")
    folder.commit({"src/a.py": CODE})
    put(main := folder.root, {NOTE: "`src/a.py`"})
    folder.git("worktree", "add", "-b", "other", worktree := tmp_path.resolve() / "worktree")
    folder.root = worktree
    folder.move("src/a.py", "lib/b.py")
    folder.commit({"lib/b.py": CODE + "# More\n"})
    assert folder.messages() == ["`src/a.py` has moved to `lib/b.py`."]
    folder.root = main
    assert folder.messages() == []


def test_equal_files_of_one_name_move_only_with_their_folders(project):
    empty = {f"{folder}/__init__.py": "" for folder in ("api", "db", "gone")}
    project.commit(empty | {"api/views.py": "Views", "db/models.py": "Models"})
    project.move("api", "web")
    project.move("db", "data")
    project.commit({"new/__init__.py": ""}, ["gone"])
    assert project.messages(" ".join(empty)) == [
        "`api/__init__.py` has moved to `web/__init__.py`.",
        "`db/__init__.py` has moved to `data/__init__.py`.",
        "`gone/__init__.py` is no longer in this project.",
    ]
