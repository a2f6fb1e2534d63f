"""What reaches the model without its asking: the contract, the snapshot and later changes."""

import pytest

from tests.dsh import patient_plugin
from tests.dsh.model import OVERFLOW, PRESSURE, Reply, call, say, wait_for
from tests.support.memory import put

pytestmark = pytest.mark.slow

LONG_PROMPT = "some words " * 800


def snapshots(request):
    return [text for text in request.user_texts if text.startswith("# Memory\n")]


def additions(request):
    return [text for text in request.user_texts if text.startswith("# Memory changed\n")]


def test_an_agent_remembers_in_another_process_and_profile(dsh):
    dsh.turn(
        "I take oolong",
        call("memory", action="add", target="user", content="Drinks oolong"),
        call("archive", action="add", category="lessons", content="The kettle trips the fuse"),
    )
    dsh.stop()

    done = dsh.headless("make tea", call("recall", query="kettle"), say("bye"))

    assert (done.stdout, done.stderr) == ("bye\n", "")
    first, second = dsh.model.requests[-2:]
    assert "> Drinks oolong" in first.user_texts[0]
    assert "fuse" not in first.user_texts[0]
    assert "> The kettle trips the fuse" in second.tool_results[0][0]


def test_the_first_request_is_small_and_its_contract_constant(bare, other, plugin):
    without = bare.turn("hello").requests[0]
    bare.stop()
    patient_plugin.install(bare, plugin)

    empty = bare.turn("hello").requests[0]
    assert not (bare.workspace / ".dsh").exists()
    other("memory/write", tier="core", content="Uses pnpm")
    filled = bare.turn("hello").requests[0]

    assert sum(empty.sizes.values()) - sum(without.sizes.values()) <= 3700
    contract = other("harness/describe")["contract"]
    assert empty.system.replace(f"{contract}\n\n", "") == without.system
    assert (filled.system, filled.tools) == (empty.system, empty.tools)
    assert empty.user_texts[:2] == [*snapshots(empty), "hello"]
    assert str(bare.workspace / ".dsh" / "hme" / "notes") in empty.user_texts[0]


def test_changes_by_others_are_added_and_earlier_messages_stay(dsh, other):
    other("memory/write", tier="core", content="Greets with {{name}} and {{ broken")
    first = dsh.turn("one", call("memory", action="add", target="memory", content="My own fact"))
    quiet = dsh.turn("two", session=first.session).requests[0]
    other("memory/write", tier="core", content="Theirs is {{new}}")
    put(dsh.home / ".dsh" / "hme", {"USER.md": "Typed by hand §\n"})
    later = dsh.turn("three", session=first.session).requests[0]

    assert "> Greets with {{name}} and {{ broken" in snapshots(later)[0]
    assert additions(quiet) == []
    [addition] = additions(later)
    assert "> Theirs is {{new}}" in addition
    assert "> Typed by hand" in addition
    assert "My own fact" not in addition
    assert later.user_texts[-2:] == [addition, "three"]
    assert later.body["messages"][: len(quiet.body["messages"])] == quiet.body["messages"]
    assert later.system == quiet.system


def test_a_resume_repeats_nothing_and_brings_what_changed(dsh, other):
    session = dsh.turn("one").session
    dsh.stop()
    unchanged = dsh.turn("two", session=session).requests[0]
    dsh.stop()
    other("memory/write", tier="core", content="Written meanwhile")
    changed = dsh.turn("three", session=session).requests[0]

    assert (len(snapshots(unchanged)), additions(unchanged)) == (1, [])
    assert snapshots(changed) == snapshots(unchanged)
    assert ["Written meanwhile" in text for text in additions(changed)] == [True]


@pytest.mark.parametrize("cause", ["pressure", "overflow"])
def test_the_snapshot_is_back_after_compaction_within_a_turn(dsh, cause):
    write = (("memory", {"action": "add", "target": "memory", "content": "Learned early"}),)
    script = {
        "pressure": [Reply(calls=write, input_tokens=PRESSURE)],
        "overflow": [Reply(calls=write), OVERFLOW],
    }[cause]

    turn = dsh.turn(LONG_PROMPT, *script, say("done"))

    *_, compaction, after = turn.requests
    assert compaction.is_compaction
    assert LONG_PROMPT not in after.user_texts
    assert ["> Learned early" in text for text in snapshots(after)] == [True]
    dsh.stop()
    assert len(snapshots(dsh.turn("again", session=turn.session).requests[0])) == 1


def test_the_snapshot_is_back_after_the_compact_command(dsh):
    session = dsh.turn(LONG_PROMPT).session
    dsh.command(session, "/compact")

    after = dsh.turn("go on", session=session).requests[0]

    assert LONG_PROMPT not in after.user_texts
    assert len(snapshots(after)) == 1


def test_a_subagent_gets_tools_but_no_snapshot(dsh, other):
    other("memory/write", tier="archive", content="The printer is called zebra")
    parent = dsh.turn("hello").session
    asked = []

    def route(request):
        if request.session_id == parent:
            return None
        asked.append(request)
        return say("found") if request.tool_results else call("recall", query="printer")

    dsh.model.route = route
    dsh.turn("delegate", call("subagent", description="Look", prompt="find it"), session=parent)

    wait_for(lambda: len(asked) == 2)
    assert snapshots(asked[-1]) == []
    assert "zebra" in asked[-1].tool_results[0][0]


def test_credentials_in_files_never_reach_the_model(dsh):
    token = "ghp_" + "a1B2" * 9
    put(dsh.workspace / ".dsh" / "hme", {"MEMORY.md": f"The bot signs in with {token} §\n"})

    last = dsh.turn("hello", call("recall", query="bot signs")).requests[-1]

    assert "[redacted]" in last.user_texts[0]
    assert "[redacted]" in last.tool_results[0][0]
    assert token not in str(last.body)
