"""The one queue for work that no reply waits for, such as vectors, cited paths and upkeep.

A job is a generator that yields after each short step. One thread gives the jobs a step each in
turn, and pauses between steps while a request is being answered.
"""

import logging
import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

Job = Iterator[object]

_LONGEST_PAUSE = 0.25
"""Seconds. A stream of requests slows the jobs down, but cannot stop them."""


class Background:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        """Guards the three fields below."""
        self._jobs: dict[Hashable, Job] = {}
        self._open_requests = 0
        self._is_closed = False
        threading.Thread(target=self._run, name="background", daemon=True).start()

    def submit(self, key: Hashable, job: Job) -> None:
        """Queue a job. It takes the place of an unfinished job with the same key."""
        with self._changed:
            self._jobs[key] = job
            self._changed.notify()

    def cancel(self, key: Hashable) -> None:
        """Drop a job. If one of its steps is running, that step still ends."""
        with self._changed:
            self._jobs.pop(key, None)

    def has(self, key: Hashable) -> bool:
        """Whether a job with this key is unfinished."""
        with self._changed:
            return key in self._jobs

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
                if self._jobs:
                    self._changed.notify()

    def close(self) -> None:
        """Drop all jobs, without waiting for a running step."""
        with self._changed:
            self._is_closed = True
            self._changed.notify()

    def _run(self) -> None:
        while (turn := self._next_turn()) is not None:
            key, job = turn
            has_more = _step(job)
            with self._changed:
                if self._jobs.get(key) is job:
                    del self._jobs[key]
                    if has_more:
                        self._jobs[key] = job  # To the back of the queue.

    def _next_turn(self) -> tuple[Hashable, Job] | None:
        with self._changed:
            while not self._is_closed:
                self._changed.wait_for(lambda: self._jobs or self._is_closed)
                self._changed.wait_for(lambda: not self._open_requests, _LONGEST_PAUSE)
                if self._jobs and not self._is_closed:
                    return next(iter(self._jobs.items()))
        return None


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
