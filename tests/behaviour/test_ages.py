"""An entry's age comes from its own dates, from history or from git, and is never made up."""

import os
import time

import pytest

from hme_ls.model import DAY
from hme_ls.text.times import to_iso
from tests.support import eventually
from tests.support.embedded import Embedded
from tests.support.git import commit, git, repository
from tests.support.memory import put

CORE = ".dsh/hme/MEMORY.md"


def ago(days):
    return time.time() - days * DAY


@pytest.fixture
def opened(home):
    """`opened(folder)` gives its memory, whose `age(word)` is in days and says if it is a bound."""
    memories = []

    class Aged(Embedded):
        def age(self, word):
            hit = self.call("recall", query=word, peek=True)["hits"][0]
            days = hit.get("age")
            return days and (round(days), hit.get("ageIsMinimum", False))

    def open_memory(folder):
        memories.append(Aged(folder, {}))
        return memories[-1]

    yield open_memory
    for memory in memories:
        memory.close()


def test_adding_or_archiving_makes_no_other_fact_new(opened, workspace):
    put(workspace, {CORE: "The ferry is late §\nThe kiln is hot §\n"})
    os.utime(workspace / CORE, (ago(200), ago(200)))
    memory = opened(workspace)
    memory.call("memory/write", tier="core", content="Lamps are in the cellar")
    memory.call("archive/move", oldText="kiln")
    for each in (memory, opened(workspace)):
        assert list(map(each.age, ["ferry", "kiln", "lamps"])) == [(200, True), (200, True), 0]


def test_a_copy_has_only_the_dates_that_its_notes_state(opened, workspace):
    dated = f"---\nmodified: {to_iso(ago(40))}\n---\nThe kiln is hot\n"
    put(workspace, {CORE: "The ferry is late §\n", ".dsh/hme/notes/kiln.md": dated})
    assert list(map(opened(workspace).age, ["ferry", "kiln"])) == [None, (40, False)]


def test_an_edit_by_hand_outdates_a_notes_own_date(opened, workspace):
    head = f"---\nmodified: {to_iso(ago(40))}\n---\n"
    put(workspace, {".dsh/hme/notes/kiln.md": f"{head}The kiln is hot\n"})
    opened(workspace).entries()
    put(workspace, {".dsh/hme/notes/kiln.md": f"{head}The kiln has cooled\n"})
    assert opened(workspace).age("kiln") == 0


@pytest.mark.parametrize(
    ("depth", "expected"),
    [(9, [(200, False), (30, False), (90, False)]), (2, [(30, True)] * 3)],
    ids=["full", "shallow"],
)
async def test_a_fresh_clone_has_the_dates_of_its_commits(opened, tmp_path, depth, expected):
    origin, note = repository(tmp_path / "origin"), ".dsh/hme/notes/ops/tide.md"
    commit(origin, {CORE: "The ferry is late §\n", note: "Low tide\n"}, to_iso(ago(200)))
    commit(origin, {note: "High tide\n"}, to_iso(ago(90)))
    commit(origin, {CORE: "The kiln is hot §\nThe ferry is late §\n"}, to_iso(ago(30)))
    commit(origin, {"code.py": ""}, to_iso(ago(2)))
    git(tmp_path, "clone", f"--depth={depth}", origin.as_uri(), "clone")
    put(tmp_path / "clone", {".dsh/hme/notes/lamps.md": "Lamps are in no commit\n"})
    memory = opened(tmp_path / "clone")
    await eventually(lambda: list(map(memory.age, ["ferry", "kiln", "tide"])) == expected)
    assert memory.age("lamps") is None


def test_a_date_in_the_future_is_no_age(opened, workspace):
    note = ".dsh/hme/notes/kiln.md"
    put(workspace, {note: f"---\nupdated: {to_iso(ago(-365))}\n---\nThe kiln is hot\n"})
    os.utime(workspace / note, (ago(200), ago(200)))
    assert opened(workspace).age("kiln") == (200, True)
