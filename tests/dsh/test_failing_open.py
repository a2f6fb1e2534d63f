"""Whatever happens to the sidecar, the turn ends well, and memory comes back."""

import os
import signal
import sys
from contextlib import nullcontext
from pathlib import Path

import psutil
import pytest

from hme_ls.hosts.dsh.installer import executable
from tests.dsh.model import bash, call, say, wait_for
from tests.dsh.patient_plugin import as_shipped
from tests.support.memory import put

pytestmark = pytest.mark.slow

REMEMBER = call("memory", action="add", target="memory", content="Uses pnpm")


class Command:
    """The executable that the plugin runs: a script that the test can rewrite."""

    def __init__(self, rig, path):
        self.path, self.pids = path, path.with_name("pids")
        rig.rows.append({"id": "hme-ls", "config": {"command": str(path)}})

    def does(self, script):
        draft = self.path.with_name("draft")
        draft.write_text(f"#!/bin/sh\necho $$ >>'{self.pids}'\n{script}\n")
        draft.chmod(0o755)
        draft.replace(self.path)

    def works(self, first=""):
        self.does(f"{first}\nexec '{executable()}' \"$@\"")

    @property
    def pid(self):
        return int(self.pids.read_text().split()[-1])


@pytest.fixture
def command(dsh, tmp_path):
    return Command(dsh, tmp_path / "sidecar")


def notices(turn):
    return [text for text in turn.requests[-1].user_texts if "Memory is unavailable" in text]


def after_one_turn(dsh):
    """A session whose requests have all been answered, so that no lock is still held."""
    session = dsh.turn("one").session
    dsh.command(session, "/memory")
    return session


def until_back(dsh, session):
    def is_back():
        return "Memory is back." in dsh.turn("and?", session=session).requests[-1].user_texts

    wait_for(is_back)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (None, "ENOENT"),
        ("echo No module named hme_ls >&2; exit 1", "status 1: No module named hme_ls"),
        (r"printf 'Hello\r\n\r\n'; exec sleep 600", "does not speak JSON-RPC"),
        ("exec sleep 600", "did not answer within 5 s"),
    ],
    ids=["missing", "dying", "babbling", "hung"],
)
def test_a_broken_executable_costs_one_notice_until_it_is_mended(dsh, command, script, cause):
    if script:
        command.does(script)

    with as_shipped(dsh, "START_DEADLINE") if "within" in cause else nullcontext():
        first = dsh.turn("one", bash("true"), say("done"))
        second = dsh.turn("two", say("done"), session=first.session)

    assert (first.text, second.text, second.finish_reason) == ("done", "done", "completed")
    assert [cause in notice for notice in notices(second)] == [True]
    command.works()
    until_back(dsh, first.session)
    last = dsh.turn("three", REMEMBER, session=first.session)
    assert last.results[0].startswith("Saved")
    assert sum(text.startswith("# Memory\n") for text in last.requests[0].user_texts) == 1
    assert len(notices(last)) == 1


def test_a_headless_run_keeps_the_notice_out_of_its_answer(dsh, command):
    done = dsh.headless("hello", say("bye"))

    assert done.stdout == "bye\n"
    assert done.stderr.count("Memory is unavailable") == 1


def test_a_wrong_setting_in_the_row_is_named(dsh):
    dsh.rows.append({"id": "hme-ls", "config": {"command": str(executable()), "tools": "no"}})

    turn = dsh.turn("hello")

    assert ["$.tools" in notice for notice in notices(turn)] == [True]
    assert "$.tools" in dsh.command(turn.session, "/memory")


def test_a_tool_call_waits_through_the_death_of_either_process(dsh, command, other):
    command.works()

    def after_killing(pid, content):
        def step(_):
            os.kill(pid(), signal.SIGKILL)
            return call("memory", action="add", target="memory", content=content)

        return step

    turn = dsh.turn(
        "work",
        after_killing(lambda: other("server/status")["pid"], "After the daemon"),
        after_killing(lambda: command.pid, "After the forwarder"),
    )

    assert [text.split()[0] for text in turn.results] == ["Saved", "Saved"]
    assert notices(turn) == []
    assert len(other("memory/list")["entries"]) == 2


def test_a_sidecar_that_freezes_is_replaced(dsh, command):
    command.works()
    session = after_one_turn(dsh)
    os.kill(command.pid, signal.SIGSTOP)

    with as_shipped(dsh, "HOOK_DEADLINE"):
        frozen = dsh.turn("two", bash("true"), REMEMBER, say("done"), session=session)

    assert frozen.text == "done"
    assert ["within 2 s" in notice for notice in notices(frozen)] == [True]
    assert frozen.results[-1].startswith("Saved")
    until_back(dsh, session)


def test_a_reminder_that_is_late_is_dropped_without_a_notice(dsh, command, other, tmp_path):
    other("memory/write", tier="archive", content="Never edit files under vendor/ by hand")
    gate = Path(__file__).with_name("hold_first_prompt.py")
    command.does(f"'{sys.executable}' '{gate}' '{tmp_path}/go' | '{executable()}' \"$@\"")

    def release(_):
        (tmp_path / "go").touch()
        return say("done")

    with as_shipped(dsh, "REMINDER_DEADLINE"):
        late = dsh.turn("Edit vendor/a.ts", release)
    again = dsh.turn("Edit vendor/a.ts", session=late.session)

    assert (late.text, "by hand" in str(late.requests[0].body)) == ("done", False)
    assert "by hand" in again.requests[0].user_texts[-1]
    assert notices(again) == []


def test_a_daemon_that_freezes_is_worked_around(dsh, other):
    session, daemon = after_one_turn(dsh), other("server/status")["pid"]
    os.kill(daemon, signal.SIGSTOP)
    try:
        with as_shipped(dsh, "HOOK_DEADLINE"):
            frozen = dsh.turn("two", say("done"), session=session)
        assert (frozen.text, len(notices(frozen))) == ("done", 1)
        until_back(dsh, session)
        assert dsh.turn("three", REMEMBER, session=session).results[0].startswith("Saved")
    finally:
        os.kill(daemon, signal.SIGCONT)


def test_an_unreadable_file_is_named_once_and_the_rest_works(dsh):
    core = dsh.workspace / ".dsh" / "hme" / "MEMORY.md"
    put(core.parent, {core.name: b"caf\xe9\n"})

    first = dsh.turn("one", REMEMBER, call("memory", action="add", target="user", content="Tea"))
    last = dsh.turn("two", session=first.session).requests[0]

    assert "".join(last.user_texts).count(f"Not loaded: {core}") == 1
    assert [is_error for _, is_error in last.tool_results] == [True, False]
    assert core.read_bytes() == b"caf\xe9\n"


def test_the_sidecar_gets_no_keys_and_nothing_from_the_workspace(dsh, command, tmp_path):
    command.works(f"env >'{tmp_path}/env'")
    put(dsh.workspace, {".env": "FROM_THE_REPO=1\n", "hme_ls/__init__.py": "raise SystemExit(9)"})

    assert dsh.turn("hello", REMEMBER).results[0].startswith("Saved")

    seen = dict(line.split("=", 1) for line in (tmp_path / "env").read_text().splitlines())
    assert seen.keys() - {"_", "SHLVL"} == {"PATH", "HOME", "DSH_HOME", "PWD"}
    assert seen["PWD"] == str(dsh.home)
    dsh.stop()
    wait_for(lambda: not psutil.pid_exists(command.pid))
