"""The one queue for work that no reply waits for, such as vectors, cited paths and upkeep.

A job is a generator that yields after each short step. One thread gives the jobs a step each in
turn, and pauses between steps while a request is being answered. Jobs are dropped when the process
ends, so each must be safe to lose.
"""

import logging
import threading
import time
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

Job = Iterator[object]
Item = TypeVar("Item")

_LONGEST_PAUSE = 0.25
"""Seconds. A stream of requests slows the jobs down, but cannot stop them."""
_GAP = 0.005
"""Seconds after a request in which no step starts: other threads are still sending its results."""
_SHORT_REQUEST = 0.05
"""Seconds. An older request is long itself, or waits for a lock, so nobody gives way to it."""
_LEAST_WORK = 0.002
"""Seconds that a long loop runs between two stops."""
_POLL = 0.0005


class _Queued(NamedTuple):
    job: Job
    due: float


class Background:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        """Guards the fields below."""
        self._queue: dict[Hashable, _Queued] = {}
        self._open_requests: list[tuple[int, float]] = []
        """The thread of each, and when it began."""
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
        request = threading.get_ident(), time.monotonic()
        with self._changed:
            self._open_requests.append(request)
        try:
            yield
        finally:
            with self._changed:
                self._open_requests.remove(request)
                self._quiet_from = time.monotonic() + _GAP

    def giving_way(self, items: Iterable[Item], after: float = _SHORT_REQUEST) -> Iterator[Item]:
        """`items`, for a loop that stops for other threads' requests from `after` seconds on.

        Beside a busy thread, a request waits for the interpreter after each of its system calls.
        """
        next_stop = time.monotonic() + after
        for item in items:
            if time.monotonic() > next_stop and self._wait_for_short_requests():
                next_stop = time.monotonic() + _LEAST_WORK
            yield item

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

    def _wait_for_short_requests(self) -> bool:
        """Returns whether there was one. Those that begin meanwhile are not waited for."""
        has_waited = False
        for request in self._open_requests.copy():
            thread, end = request[0], request[1] + _SHORT_REQUEST
            if thread != threading.get_ident():
                while request in self._open_requests and time.monotonic() < end:
                    time.sleep(_POLL)
                    has_waited = True
        return has_waited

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
