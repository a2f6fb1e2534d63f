"""Fixes that choose entries, and the problems that one edit causes."""

import os

from hme_ls.engine import checks
from hme_ls.engine.entries.heat import count_reads
from tests.support.memory import put, read

LONG = "The build needs seven flags and two environment variables before it will link at all"


def test_an_index_over_its_cap_gives_up_its_coldest_lines_and_has_room(workspace, open_workspace):
    pointers = "".join(f"- [{name}]({name}.md)\n" for name in "abc")
    facts = "".join(f"- Fact {number}\n" for number in range(220))
    notes = {f"{name}.md": f"Note {name}" for name in "abc"}
    put(workspace / ".dsh/hme/notes", {"MEMORY.md": pointers + facts} | notes)
    memory = open_workspace()
    used = [e for e in memory.entries() if e.name == "a" or e.text == "Fact 0"]
    count_reads(memory, used)
    [problem] = checks.check(memory)
    [fix] = checks.fixes(memory, problem)
    assert 223 - len(fix.archives) == 159
    assert not set(used) & set(fix.archives)


def test_a_new_pointer_spreads_no_secret(workspace, open_workspace):
    folder = workspace / ".dsh/hme/notes"
    put(folder, {"MEMORY.md": "# Index\n", "a.md": "Use ghp_" + "a1B2" * 9})
    memory = open_workspace()
    [problem] = (problem for problem in checks.check(memory) if problem.code == "unlisted-note")
    [fix] = checks.fixes(memory, problem)
    assert list(fix.texts.values()) == ["# Index\n- [a](a.md) — Use [redacted]\n"]


def test_an_edit_is_blamed_only_for_what_it_caused(workspace, open_workspace):
    folder = workspace / ".dsh/hme"
    before = "".join(f"Fact {number} about [[a]] §\n" for number in range(150))
    before += f"See [[never-written]] §\n{LONG} §\n"
    after = f"Not `[[code]]` but [[new]] §\n{before}{LONG} now §\n"
    put(folder, {"archive.md": "", "notes/a.md": "One", "notes/MEMORY.md": "- [[a]]\n" + after})
    index = str(folder / "notes" / "MEMORY.md")
    caused = checks.OwnEdit(open_workspace(), index, "- [[a]]\n" + before).problems()
    assert [(problem.code, problem.span.line) for problem in caused] == [
        ("broken-link", 1),
        ("near-duplicate", 153),
    ]


def test_a_new_file_is_blamed_for_all_its_problems(workspace, open_workspace):
    put(folder := workspace / ".dsh/hme/notes", {"MEMORY.md": "# Index\n", "a.md": "One"})
    caused = checks.OwnEdit(open_workspace(), str(folder / "a.md"), None).problems()
    assert [problem.code for problem in caused] == ["unlisted-note"]


def test_one_fix_finishes_a_rename_that_was_half_undone(folder, open_workspace):
    notes = folder.root / ".dsh/hme/notes"
    linking = {"MEMORY.md": "- [Ship](deploy.md)\n- [A](a.md)\n", "a.md": "See [[deploy]]"}
    put(notes, linking | {"deploy.md": "Steps"})
    folder.start().call("memory/rename", entry="deploy", to="release")
    renamed = {str(notes / name): read(notes / name) for name in linking}
    put(notes, linking)
    memory = open_workspace()
    faults = [problem for problem in checks.check(memory) if problem.level == "warning"]
    assert [checks.fixes(memory, problem)[0].texts for problem in faults] == [renamed, renamed]


def test_a_full_core_gives_up_a_fact_before_its_correction(workspace, open_workspace):
    old, new = (f"The staging proxy listens on port {port}" for port in (8080, 9090))
    filler = "".join(f"{letter * 100} §\n" for letter in "abcdefghijklmnopqrstuvwxy")
    put(workspace / ".dsh/hme", {"MEMORY.md": f"{old} §\n{new} §\n{filler}"})
    memory = open_workspace()
    count_reads(memory, [entry for entry in memory.entries() if entry.text == old])
    [problem] = checks.check(memory)
    [fix] = checks.fixes(memory, problem)
    texts = [entry.text for entry in fix.archives]
    assert new not in texts or old in texts[: texts.index(new)]


def test_without_its_old_text_a_long_file_is_blamed_for_its_latest_entries(
    workspace, open_workspace
):
    archive = workspace / ".dsh/hme/archive.md"
    before = "".join(f"Fact {number} §\n" for number in range(150))
    put(archive.parent, {"archive.md": before})
    os.utime(archive, (1e9, 1e9))
    open_workspace()
    put(archive.parent, {"archive.md": f"{before}{LONG} §\n"})
    edit = checks.OwnEdit(open_workspace().refreshed(str(archive)), str(archive), None)
    assert [entry.text for entry in edit.written] == [LONG]
