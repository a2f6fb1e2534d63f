"""What editors and agents learn as the code changes under their memory."""

import os
import time

from hme_ls.engine import checks
from hme_ls.engine.citations import cited_files, rewriting, staleness
from hme_ls.text.times import to_iso
from tests.support.memory import put

NOTES = ".dsh/hme/notes"


def current(open_workspace):
    workspace = open_workspace()
    staleness.wait(workspace)
    return workspace


def remark(workspace, name):
    [note] = (entry for entry in workspace.entries() if entry.name == name)
    return staleness.of(workspace, note).remark


def dated(seconds_ago, text):
    return f"---\nmetadata:\n  updatedAt: {to_iso(time.time() - seconds_ago)}\n---\n{text}"


def test_a_cited_file_has_changed_only_if_its_content_has(project, open_workspace, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(time.time()) - 5000} +0000")
    project.commit({name: f"{name}\n" for name in ("edited.py", "src/committed.py", "same.py")})
    monkeypatch.delenv("GIT_COMMITTER_DATE")
    project.commit({"src/committed.py": "New\n"})
    # A fresh checkout on Windows has new times and other line ends.
    put(project.root, {"edited.py": "New too\n", "same.py": "same.py\r\n"})
    text = "`edited.py`, src/committed.py and `same.py`"
    put(project.root / NOTES, {"old.md": dated(1000, text), "new.md": dated(-10, text)})
    workspace = current(open_workspace)
    assert remark(workspace, "old") == "changed since this was written: edited.py, src/committed.py"
    assert remark(workspace, "new") == ""


def test_an_edit_that_came_before_the_entry_is_no_change_once_committed(project, open_workspace):
    put(project.root, {"a.py": "Text", f"{NOTES}/a.md": dated(1000, "`a.py`")})
    os.utime(project.root / "a.py", (time.time() - 2000,) * 2)
    project.commit()
    assert remark(current(open_workspace), "a") == ""


def test_a_remark_is_never_behind_the_disk(project, open_workspace):
    project.commit(["src/a.py"])
    put(project.root / NOTES, {"a.md": dated(-10, "`src/a.py`")})
    workspace = current(open_workspace)
    (project.root / "src/a.py").unlink()
    assert remark(workspace, "a") == "gone: src/a.py"
    assert staleness.gone_paths(workspace, list(workspace.entries())) == [["src/a.py"]]
    put(project.root, {"src/a.py": "Back"})
    assert remark(workspace, "a") == ""


def test_a_deleted_file_affects_only_the_memory_that_cites_it(project, open_workspace):
    project.commit(["src/a.py", "src/b.py"])
    put(project.root / NOTES, {"a.md": "`src/a.py`", "b.md": "`src/b.py`", "c.md": "Nothing"})
    a, c = (str(project.root / NOTES / name) for name in ("a.md", "c.md"))
    workspace, checker, calls = current(open_workspace), checks.Checker(), []
    shown = workspace.with_buffers({c: "Unsaved: `src/a.py`"})
    checker.affected(shown, shown)
    staleness.listen(workspace, lambda: calls.append("changed"))
    (project.root / "src/a.py").unlink()
    staleness.wait(workspace)
    assert (bool(calls), checker.affected(shown, shown)) == (True, {a, c})
    assert [problem.code for problem in checker.check(shown, c)] == ["stale-path"]
    assert checker.affected(shown, shown) == set()


def test_one_fix_follows_a_folder_through_the_whole_store(project, open_workspace):
    project.commit(["app/ui/a.py", "app/b.py", "app/gone.py"])
    project.move("app", "web")
    (project.root / "web/gone.py").unlink()
    project.commit()
    put(project.root / NOTES, {"a.md": "`app/ui/a.py`", "b.md": "`app/b.py:2`, `app/gone.py`"})
    a, b = (str(project.root / NOTES / name) for name in ("a.md", "b.md"))
    workspace = current(open_workspace)
    moved, _, gone = checks.check(workspace)
    assert [(fix.title, fix.texts) for fix in checks.fixes(workspace, moved)] == [
        ("Change it to `web/ui/a.py`", {a: "`web/ui/a.py`"}),
        (
            "Change `app` to `web` in this whole store",
            {a: "`web/ui/a.py`", b: "`web/b.py:2`, `app/gone.py`"},
        ),
    ]
    [archiving] = checks.fixes(workspace, gone)
    assert [entry.name for entry in archiving.archives] == ["b"]


def test_a_rename_keeps_the_way_each_citation_is_written(project, open_workspace):
    project.commit(["src/db/user.py", "src/db/users.py"])
    text = "`{0}/{1}:3` {0}/{1} db/{1} `{1}` [x](../../../{0}/{1}) src/db/users.py"
    put(project.root / NOTES, {"a.md": text.format("src/db", "user.py")})
    old, new = (str(project.root / "src/db" / name) for name in ("user.py", "person.py"))
    texts = rewriting.after_rename(current(open_workspace), {old: new})
    assert list(texts.values()) == [text.format("src/db", "person.py")]


def test_completion_offers_what_the_project_has_and_does_not_ignore(project, open_workspace):
    project.commit({".gitignore": "*.log\n", "src/user.py": "", "tests/test_user.py": ""})
    put(project.root, {"src/user_new.py": "", "src/user.log": "", "node_modules/user.js": ""})
    cited_files.completions(open_workspace(), "")
    workspace = current(open_workspace)
    assert cited_files.completions(workspace, "us") == ["src/user.py", "src/user_new.py"]
    assert cited_files.completions(workspace, "sr")[0] == "src/"
