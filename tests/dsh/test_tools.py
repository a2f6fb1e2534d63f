"""The tools as DSH offers and runs them."""

import pytest

from tests.dsh.model import Reply, bash, call, retry
from tests.support.memory import read

pytestmark = pytest.mark.slow

FIRST = {
    "memory",
    "archive",
    "recall",
    "memory_write",
    "memory_edit",
    "memory_read",
    "memory_activate",
}
NOTE = {"topic": "deploy", "entry_type": "sop", "content": "Run make release", "evidence": "ran it"}


def ours(request):
    return {name for name in request.tool_names if name in FIRST or name.startswith("memory_")}


@pytest.mark.parametrize(
    "asking", [call("skill", name="memory"), call("memory_activate")], ids=["skill", "activate"]
)
def test_the_other_tools_come_on_demand_and_outlast_a_resume(dsh, asking):
    turn = dsh.turn("tidy up", asking, asking, call("memory_stats"))
    stranger = dsh.turn("hello").requests[0]
    dsh.stop()
    resumed = dsh.turn("again", call("memory_stats"), session=turn.session)

    assert ours(turn.requests[0]) == ours(stranger) == FIRST
    assert len(ours(turn.requests[1])) == 19
    assert ours(resumed.requests[0]) == ours(turn.requests[1])
    assert not any(is_error for _, is_error in resumed.requests[-1].tool_results)
    assert turn.results[-1] == resumed.results[-1]
    assert any("`memory`: " in text for text in stranger.user_texts)


def test_settings_decide_the_tools_of_each_new_conversation(dsh, configure):
    configure("progressive = false")
    everything = dsh.turn("hello").requests[0]
    configure("tools = false")
    none = dsh.turn("hello").requests[0]
    configure("enabled = false")
    off = dsh.turn("hello").requests[0]

    assert len(ours(everything)) == 18
    assert "memory_activate" not in ours(everything)
    assert ours(none) == ours(off) == set()
    assert "description: <one line" in none.system
    assert none.user_texts[0].startswith("# Memory\n")
    assert "`recall`" not in str(off.body)


def test_every_tool_runs(dsh, configure, other):
    configure("progressive = false")
    fixing = retry(dsh.workspace)

    def accepting(_):
        return call(
            "memory_accept", name=other("candidate/list")["candidates"][0]["name"], topic="sh"
        )

    script = [
        call("memory", action="add", target="memory", content="Uses pnpm"),
        call("archive", action="move", old_text="pnpm", category="preferences"),
        call("archive", action="restore", old_text="pnpm"),
        call("memory_write", **NOTE),
        call("memory_update", **NOTE | {"content": "Run make ship"}),
        call("memory_edit", entry="deploy", append="Then tag."),
        call("memory_rollback", topic="deploy", entry_type="sop"),
        call("memory_archive", topic="deploy", entry_type="sop"),
        call("memory_archive", topic="deploy", restore=True),
        call("memory_promote", topic="deploy", entry_type="sop"),
        *fixing,
        call("memory_pending"),
        accepting,
        call("recall", query="release"),
        call("memory_search", query="release"),
        call("memory_read", name="deploy"),
        call("memory_expand", topic="deploy", entry_type="sop"),
        *map(call, ["memory_list", "memory_index", "memory_maintain", "memory_stats"]),
    ]

    last = dsh.turn("work", *script).requests[-1]

    assert [text for text, is_error in last.tool_results if is_error] == []
    blocks = [block for message in last.body["messages"] for block in message["content"]]
    assert {block["name"] for block in blocks if block["type"] == "tool_use"} >= ours(last)
    live = other("memory/list", includeArchived=False)["entries"]
    assert {(entry["scope"], entry["name"] or entry["text"]) for entry in live} == {
        ("project", "Uses pnpm"),
        ("project", "sh"),
        ("global", "deploy"),
    }


def test_bad_arguments_are_an_error_result_and_calls_may_run_together(dsh, other):
    facts = [f"Fact number {number} 记忆 🙂" for number in range(6)]
    writes = [("memory", {"action": "add", "target": "memory", "content": fact}) for fact in facts]

    turn = dsh.turn("work", call("memory", action="wipe", target="memory"), Reply(calls=writes))

    text, is_error = turn.requests[-1].tool_results[0]
    assert is_error
    assert "action (add|remove|replace)" in text
    assert [entry["text"] for entry in other("memory/list")["entries"]] == facts


def test_expand_shows_the_events_of_an_earlier_process(dsh):
    dsh.turn("How do we ship?", bash("echo shipped $((40 + 2))"), call("memory_write", **NOTE))
    dsh.stop()

    turn = dsh.turn("why?", call("memory_activate"), call("memory_expand", topic="deploy"))

    assert "> How do we ship?" in turn.results[-1]
    assert "echo shipped $((40 + 2))" in turn.results[-1]
    assert "> shipped 42" in turn.results[-1]


def test_expand_says_so_when_the_log_is_gone(dsh, other):
    note = {"name": "old", "content": "Old", "evidence": "seen", "session": "gone", "events": [4]}
    other("memory/write", tier="note", **note)

    turn = dsh.turn("why?", call("memory_activate"), call("memory_expand", topic="old"))

    assert turn.results[-1].endswith("events 4. Its log is not available here.")


def test_a_note_reaches_the_zcode_folder_that_the_sandbox_protects(dsh):
    (dsh.home / ".zcode").mkdir()

    turn = dsh.turn("remember", call("memory_write", **NOTE))

    assert "outside the workspace, so use `memory_write`" in turn.requests[0].user_texts[0]
    [note] = (dsh.home / ".zcode").rglob("deploy.md")
    assert "Run make release" in read(note)
    assert "(deploy.md)" in read(note.with_name("MEMORY.md"))
