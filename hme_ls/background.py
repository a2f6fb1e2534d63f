"""The one queue for work that no reply waits for, such as vectors, cited paths and upkeep.

A job is a generator that yields after each short step. One thread gives the jobs a step each in
turn, and pauses between steps while a request is being answered. Jobs are dropped when the process
ends, so each must be safe to lose.
"""

import logging
import threading
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

Job = Iterator[object]

_LONGEST_PAUSE = 0.25
"""Seconds. A stream of requests slows the jobs down, but cannot stop them."""
_GAP = 0.005
"""Seconds after a request in which no step starts: other threads are still sending its results."""


class _Queued(NamedTuple):
    job: Job
    due: float


class Background:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        """Guards the fields below."""
        self._queue: dict[Hashable, _Queued] = {}
        self._open_requests = 0
        self._quiet_from = 0.0
        self._is_closed = False
        self.thread = threading.Thread(target=self._run, name="background", daemon=True)
        self.thread.start()

    def submit(self, key: Hashable, job: Job, *, delay: float = 0.0) -> None:
        """Queue a job, to start after `delay` seconds. It replaces an unfinished one of its key."""
        with self._changed:
            if not self._is_closed:
                self._queue[key] = _Queued(job, time.monotonic() + delay)
                self._changed.notify()

    def cancel(self, key: Hashable) -> None:
        """Drop a job. If one of its steps is running, that step still ends."""
        with self._changed:
            self._queue.pop(key, None)

    def has(self, key: Hashable) -> bool:
        """Whether a job with this key is unfinished."""
        with self._changed:
            return key in self._queue

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Hold back further steps while a request is being answered."""
        with self._changed:
            self._open_requests += 1
        try:
            yield
        finally:
            with self._changed:
                self._open_requests -= 1
                self._quiet_from = time.monotonic() + _GAP

    def close(self) -> None:
        """Drop all jobs, without waiting for a running step."""
        with self._changed:
            self._is_closed = True
            self._queue = {}
            self._changed.notify()

    def _run(self) -> None:
        while not self._is_closed:
            self._take_turn()

    def _take_turn(self) -> None:
        with self._changed:
            if (turn := self._next_turn()) is None:
                return
        key, queued = turn
        has_more = _step(queued.job)
        with self._changed:
            if self._queue.get(key) is queued:
                del self._queue[key]
                if has_more:
                    self._queue[key] = queued  # To the back of the queue.

    def _next_turn(self) -> tuple[Hashable, _Queued] | None:
        """The first job that is due. If there is none, wait until there may be, and give None."""
        if self._first_due():
            self._wait_for_requests()
            return self._first_due()
        if not self._is_closed:
            waits = (queued.due - time.monotonic() for queued in self._queue.values())
            self._changed.wait(min(waits, default=None))
        return None

    def _wait_for_requests(self) -> None:
        deadline = time.monotonic() + _LONGEST_PAUSE
        while (now := time.monotonic()) < deadline:
            if not self._open_requests and now >= self._quiet_from:
                return
            self._changed.wait(_GAP)

    def _first_due(self) -> tuple[Hashable, _Queued] | None:
        now = time.monotonic()
        return next((turn for turn in self._queue.items() if turn[1].due <= now), None)


def _step(job: Job) -> bool:
    """Run one step, and return whether the job goes on."""
    try:
        next(job)
    except StopIteration:
        return False
    except Exception:
        logging.getLogger(__name__).exception("A background job failed")
        return False
    return True
