"""What hme-ls learns from the host, and what it shows the person."""

import pytest

from tests.dsh.model import bash, call, retry, wait_for
from tests.support.memory import put, read

pytestmark = pytest.mark.slow

NOTES = {
    "MEMORY.md": "- [Deploy](deploy.md) — releases\n",
    "deploy.md": "---\nname: deploy\ndescription: releases\n---\nRun make. See [[old-gap]].\n",
}


@pytest.fixture
def notes(workspace):
    put(workspace / ".dsh" / "hme" / "notes", NOTES)
    return workspace / ".dsh" / "hme" / "notes"


def test_a_retry_brings_an_invitation_and_a_candidate_that_can_be_discarded(dsh, other):
    turn = dsh.turn("build", bash("ls"), *retry(dsh.workspace, "API_TOKEN=hunter22 OFFLINE=1"))

    assert len(turn.requests) == 4
    assert turn.requests[-1].user_texts[-1].startswith("That retry worked.")
    [candidate] = other("candidate/list")["candidates"]
    assert "no registry" in candidate["text"]
    assert "OFFLINE=1" in candidate["text"]
    assert "hunter22" not in candidate["text"]
    assert (candidate["session"], len(candidate["events"])) == (turn.session, 2)

    dsh.turn("tidy", call("memory_activate"), call("memory_pending", discard=[candidate["name"]]))
    assert other("candidate/list")["candidates"] == []


def test_a_request_to_tidy_arrives_once_even_across_headless_runs(dsh, configure):
    configure("reflectPendingThreshold = 1")

    def is_asked():
        return any("needs tidying" in text for text in dsh.model.requests[-1].user_texts)

    dsh.headless("build", *retry(dsh.workspace))
    assert not is_asked()
    dsh.headless("next")
    assert is_asked()
    dsh.headless("last")
    assert not is_asked()


def test_turn_ends_drive_upkeep(dsh, configure):
    configure("maintainEveryTurns = 2")
    folder = dsh.workspace / ".dsh" / "hme"
    put(folder, {"MEMORY.md": "Uses  pnpm §\nUses pnpm §\n"})

    session = dsh.turn("one").session
    assert not (folder / "archive.md").exists()
    dsh.turn("two", session=session)

    wait_for(lambda: read(folder / "MEMORY.md").count("pnpm") == 1)


def test_opening_a_note_warms_it(dsh, other, notes):
    dsh.turn("look", call("read", file_path=".dsh/hme/notes/deploy.md"))

    assert other("memory/read", name="deploy", peek=True)["uses"] == pytest.approx(1, abs=0.01)


def test_a_native_edit_is_seen_at_once_and_only_its_own_problems_come_back(dsh, other, notes):
    path = str(notes / "deploy.md")

    turn = dsh.turn(
        "edit",
        call("read", file_path=path),
        call("edit", file_path=path, old_string="Run make.", new_string="Run quokka."),
        call("recall", query="quokka"),
        call("edit", file_path=path, old_string="quokka.", new_string="it.\n[[new-gap]]"),
        call("write", file_path=str(notes / "stray.md"), content="---\nname: stray\n---\nAlone\n"),
        call("write", file_path="README.md", content="[[not-memory]]\n"),
    )

    assert "> Run quokka." in turn.results[2]
    hints = [[text for text in r.user_texts if "caused" in text] for r in turn.requests]
    assert list(map(len, hints)) == [0, 0, 0, 0, 1, 2, 2]
    broken, unlisted = hints[-1]
    assert "deploy.md:6: warning broken-link" in broken
    assert "new-gap" in broken
    assert "old-gap" not in broken
    assert "unlisted-note" in unlisted
    changes = other("memory/history", name="deploy")["changes"]
    assert any("Run make." in old["text"] for change in changes for old in change["before"])


def test_the_memory_command_is_for_the_person(dsh, other, notes):
    other("memory/write", tier="core", content="Uses pnpm")
    session = dsh.turn("hello").session

    shown = dsh.command(session, "/memory")

    assert "1 core fact, 1 note" in shown
    assert "The core has 2572 of 2584 characters left." in shown
    assert "broken-link" in shown
    assert "broken-link" not in str(dsh.turn("and?", session=session).requests[0].body)
