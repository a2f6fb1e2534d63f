"""Hearing at once that another program has changed a file in a folder."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress

import watchfiles

logging.getLogger("watchfiles").setLevel(logging.ERROR)


class Watch:
    """Calls `changed` from its own thread: with no paths once it is listening, then with paths."""

    def __init__(self, folder: str, recursive: bool, changed: Callable[[set[str]], None]) -> None:
        self.listening = False
        self._stop = threading.Event()
        self._thread = threading.Thread(
            target=self._run, args=(folder, recursive, changed), name="watch", daemon=True
        )
        self._thread.start()

    def stop(self, *, wait: bool = False) -> None:
        self._stop.set()
        if wait:
            self._thread.join()

    def _run(self, folder: str, recursive: bool, changed: Callable[[set[str]], None]) -> None:
        batches = watchfiles.watch(
            folder,
            watch_filter=None,
            recursive=recursive,
            debounce=200,
            step=25,
            rust_timeout=100,
            yield_on_timeout=True,
            stop_event=self._stop,
        )
        try:
            with suppress(OSError, RuntimeError):
                for batch in batches:
                    if not self.listening:
                        changed(set())
                        self.listening = True
                    if batch:
                        changed({path for _, path in batch})
        finally:
            self.listening = False
