"""Reminders and digests, as DSH's model receives them."""

import pytest

from tests.dsh.model import PRESSURE, Reply, bash, call, say, wait_for
from tests.support.memory import put

pytestmark = pytest.mark.slow

VENDOR = "Never edit files under vendor/ by hand"
ERROR = "quokka daemon handshake rejected"
CURE = f"`{ERROR}` from ./build.sh: set QUOKKA_OFFLINE=1"
BUILD = f'#!/bin/sh\n[ -n "$QUOKKA_OFFLINE" ] || {{ echo "error: {ERROR}" >&2; exit 2; }}\n'


def reminders(request):
    return [text for text in request.user_texts if text.startswith("From memory, ")]


@pytest.fixture
def stocked(dsh, other):
    for fact in (VENDOR, CURE, "The printer is called zebra", "Dates are stored in UTC"):
        other("memory/write", tier="archive", content=fact)
    other("recall", query="warm", peek=True)
    put(dsh.workspace, {"vendor/a.ts": "export {}\n", "build.sh": BUILD})
    return dsh


def test_it_comes_with_its_prompt_once_and_again_after_a_compaction(stocked):
    first = stocked.turn("some words " * 800)
    session, [quiet] = first.session, first.requests
    [request] = stocked.turn("Edit vendor/a.ts", session=session).requests
    stocked.stop()
    stocked.hme_ls("stop")
    [resumed] = stocked.turn("Edit vendor/b.ts too", session=session).requests
    stocked.command(session, "/compact")
    [compacted] = stocked.turn("Edit vendor/c.ts too", session=session).requests

    [reminder] = reminders(request)
    assert f"> {VENDOR}" in reminder
    assert request.user_texts[-2:] == ["Edit vendor/a.ts", reminder]
    assert request.body["messages"][: len(quiet.body["messages"])] == quiet.body["messages"]
    assert (reminders(quiet), reminders(resumed)) == ([], [reminder])
    assert compacted.user_texts[-1] == reminder
    assert any("just summarised" in text for text in compacted.user_texts)
    assert 'for the prompt "Edit vendor/c.ts too"' in stocked.command(session, "/memory")
    assert "zebra" in stocked.command(session, "/memory printer")


def test_it_comes_with_a_failure_and_with_a_file(stocked):
    turn = stocked.turn("go", bash("sh build.sh"), call("read", file_path="vendor/a.ts"))

    assert [len(reminders(request)) for request in turn.requests] == [0, 1, 2]
    failure, path = reminders(turn.requests[-1])
    assert (CURE in failure, VENDOR in path) == (True, True)


def test_a_subagent_is_reminded_too_and_of_core_facts(stocked, other):
    other("memory/write", tier="core", content="Keep vendor/a.ts under a hundred lines")
    parent, asked = stocked.turn("Edit vendor/a.ts").session, []

    def route(request):
        if request.session_id == parent:
            return None
        asked.append(request)
        return say("done")

    stocked.model.route = route
    task = call("subagent", description="Edit", prompt="Edit vendor/a.ts")
    stocked.turn("delegate", task, session=parent)

    wait_for(lambda: asked)
    [reminder] = reminders(asked[0])
    assert (VENDOR in reminder, "hundred lines" in reminder) == (True, True)
    assert [digest["session"] for digest in other("memory/recent")["conversations"]] == [parent]


def test_the_next_conversation_knows_where_a_headless_run_left_off(dsh, other):
    write = call("write", file_path="login.py", content="pass\n")
    dsh.headless("Fix the login redirect", write, say("Done. Next: the logout."))

    [request] = dsh.turn("What did we do last time?").requests

    assert "Fix the login redirect | Done. Next: the logout." in request.user_texts[0]
    assert "> Changed: login.py" in reminders(request)[0]


def test_a_compaction_within_a_turn_gives_the_digest_its_summary(dsh, other):
    dsh.model.summary = "The redirect loops on Safari."
    listing = Reply(calls=(("recall", {"query": "x"}),), input_tokens=PRESSURE)

    dsh.turn("some words " * 800, listing, Reply(error="the model is gone"))

    def outcomes():
        return [digest["outcome"] for digest in other("memory/recent")["conversations"]]

    wait_for(lambda: "loops on Safari" in "".join(outcomes()[:1]))
