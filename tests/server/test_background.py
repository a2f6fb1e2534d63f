"""The queue for work that no reply waits for."""

import itertools
import threading
import time
from types import SimpleNamespace

import pytest

from hme_ls import background as module
from hme_ls.background import Background
from tests.support import eventually
from tests.support.embedded import Embedded


@pytest.fixture
def background():
    queue = Background()
    yield queue
    queue.close()


def steps(done, name, count):
    for number in range(count):
        done.append(f"{name}{number}")
        yield


def held(began, release):
    began.set()
    release.wait()
    yield


@pytest.fixture
def release(background):
    """The queue is in the middle of a step until this is set."""
    began, release = threading.Event(), threading.Event()
    background.submit("held", held(began, release))
    began.wait()
    yield release
    release.set()


async def test_jobs_take_turns(background, release):
    done = []
    background.submit("a", steps(done, "a", 3))
    background.submit("b", steps(done, "b", 2))
    release.set()
    await eventually(lambda: not background.has("a"))
    assert done == ["a0", "b0", "a1", "b1", "a2"]


async def test_a_job_is_replaced_or_cancelled_by_its_key(background, release):
    done = []
    background.submit("a", steps(done, "old", 1))
    background.submit("b", steps(done, "cancelled", 1))
    background.submit("a", steps(done, "new", 2))
    background.cancel("b")
    release.set()
    await eventually(lambda: not background.has("a"))
    assert done == ["new0", "new1"]


async def test_a_failure_ends_only_its_job(background, caplog):
    done = []
    background.submit("bad", (1 / number for number in range(2)))
    background.submit("good", steps(done, "good", 2))
    await eventually(lambda: not background.has("good"))
    assert (done, background.has("bad")) == (["good0", "good1"], False)
    assert "ZeroDivisionError" in caplog.text


async def test_a_job_that_is_not_due_holds_up_no_other(background):
    done = []
    background.submit("later", steps(done, "later", 1), delay=3600)
    background.submit("soon", steps(done, "soon", 1), delay=0.01)
    await eventually(lambda: not background.has("soon"))
    assert (done, background.has("later")) == (["soon0"], True)


async def test_a_request_goes_first(background, monkeypatch):
    monkeypatch.setattr(module, "_LONGEST_PAUSE", 3600)
    done = []
    with background.paused():
        background.submit("a", steps(done, "a", 1))
        time.sleep(0.1)
        assert done == []
    await eventually(lambda: done)


async def test_a_request_that_never_ends_does_not_stop_the_jobs(background):
    done = []
    with background.paused():
        background.submit("a", steps(done, "a", 2))
        await eventually(lambda: len(done) == 2)


def test_a_long_loop_stops_for_a_request_of_another_thread(background, monkeypatch):
    now, pauses, begun, finish = [0.0], [], threading.Event(), threading.Event()

    def request():
        with background.paused():
            begun.set()
            finish.wait()

    def sleep(_):
        pauses.append(len(done))
        finish.set()
        other.join()

    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: now[0], sleep=sleep))
    other, done = threading.Thread(target=request), []
    with background.paused():
        for item in background.giving_way("abc"):
            done.append(item)
            if item == "b":
                now[0] += 1
                other.start()
                begun.wait()
    assert (done, pauses) == (["a", "b", "c"], [2])


def test_closing_waits_for_nothing(background, release):
    background.submit("endless", itertools.count())
    background.close()
    assert not background.has("endless")


def test_a_client_can_close_in_the_middle_of_housekeeping(home, workspace):
    memory = Embedded(workspace, {})
    memory.call("memory/list", workspace=str(home))
    housekeeping = memory.client.keep_house()
    next(housekeeping)
    memory.close()
    assert list(housekeeping) == [None]
