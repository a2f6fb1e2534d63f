"""Everything sent to one client, in order, such that only that client waits for it."""

import threading
from collections.abc import Callable

from hme_ls.server.wire import frame

BACKLOG_LIMIT = 16 << 20
_IDLE_SECONDS = 5.0
"""The thread that sends what was posted ends after this long with nothing to send."""


class Outbox:
    def __init__(self, send: Callable[[bytes], object], drop: Callable[[], object]) -> None:
        """`send` may block. `drop` disconnects a client that stopped reading, and must not."""
        self._send = send
        self._drop = drop
        self._writing = threading.Lock()
        self._changed = threading.Condition(threading.Lock())
        self._backlog = bytearray()
        self._closed = False
        self._has_thread = False

    def post(self, body: bytes) -> None:
        """Queue a message, from any thread, without ever waiting for the client."""
        with self._changed:
            if self._closed:
                return
            if len(self._backlog) < BACKLOG_LIMIT:
                self._backlog += frame(body)
                self._changed.notify()
                if not self._has_thread:
                    threading.Thread(target=self._deliver, name="outbox", daemon=True).start()
                    self._has_thread = True
                return
        self.close()
        self._drop()

    def write(self, body: bytes | None = None) -> None:
        """Send what is queued and then `body`, on the calling thread."""
        with self._writing:
            with self._changed:
                if self._closed:
                    return
                data, self._backlog = self._backlog, bytearray()
            if body is not None:
                data += frame(body)
            try:
                self._send(bytes(data))
            except OSError:
                self.close()
                self._drop()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._backlog.clear()
            self._changed.notify()

    def _deliver(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._backlog or self._closed, _IDLE_SECONDS)
                if not self._backlog:
                    self._has_thread = False
                    return
            self.write()
