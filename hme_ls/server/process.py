"""A process that serves clients: its one Service, its connections and their orderly end."""

import contextlib
import gc
import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Mapping
from queue import SimpleQueue
from typing import NoReturn

from hme_ls import hosts
from hme_ls.api import Service
from hme_ls.server import log, wire
from hme_ls.server.connection import Connection, Stream
from hme_ls.server.stdio import Stdio

_GRACE = 5.0  # Seconds that running requests, and clients slow to read, get at the end.


class Process:
    def __init__(self) -> None:
        log.install()
        # NumPy's idle threads spin, and with them the making of vectors would take every core.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        # Beside a long job, a request waits this long for the interpreter after each system call.
        sys.setswitchinterval(0.00005)
        self._service = Service()
        # An index is many long-lived objects with few cycles, and a full collection stops everyone.
        gc.freeze()
        gc.set_threshold(10_000, 1, 10_000)
        self._lock = threading.Lock()
        self._connections: set[Connection] = set()
        self._closed = False
        self._last_active = time.monotonic()

    def idle_for(self) -> float:
        """Seconds since the last client left."""
        return 0.0 if self._connections else time.monotonic() - self._last_active

    def serve(
        self,
        stream: Stream,
        environment: Mapping[str, str],
        drop: Callable[[], object],
        farewell: bytes | None = None,
    ) -> int:
        """Serve one client on the calling thread, and return its exit code."""
        with self._lock:
            if self._closed:
                return 0
            connection = Connection(self._service, stream, environment, drop)
            self._connections.add(connection)
        try:
            connection.serve()
            if not self._closed:
                connection.close(farewell)
        finally:
            if not self._closed:
                connection.close()
            with self._lock:
                self._last_active = time.monotonic()
                self._connections.discard(connection)
        return connection.exit_code

    def serve_socket(self, peer: socket.socket, environment: Mapping[str, str]) -> None:
        def drop() -> None:
            with contextlib.suppress(OSError):
                peer.shutdown(socket.SHUT_RDWR)

        with peer:
            self.serve(peer, environment, drop, wire.FINISHED)

    def attach(self) -> socket.socket:
        """A socket served by this process, for a client that has no daemon."""
        ours, theirs = socket.socketpair()
        if ours.family == socket.AF_INET:  # As on Windows.
            for end in (ours, theirs):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        _spawn(self.serve_socket, ours, hosts.variables())
        return theirs

    def close(self, farewell: bytes | None = None) -> None:
        """Let running requests finish, then flush what the service has buffered."""
        with self._lock:
            self._closed = True
            closers = [_spawn(connection.close, farewell) for connection in self._connections]
        deadline = time.monotonic() + _GRACE
        for closer in closers:
            closer.join(max(0, deadline - time.monotonic()))
        self._service.close()

    def exit(self, code: int, farewell: bytes | None = None) -> NoReturn:
        """Close, and end the process without the seconds it takes to free a large index."""
        try:
            self.close(farewell)
        except Exception:
            logging.exception("buffered state was not flushed")
            code = 1
        os._exit(code)


def serve_stdio() -> NoReturn:
    """Serve the client that spawned this process, without a daemon."""
    stdio = Stdio()
    ended: SimpleQueue[int] = SimpleQueue()  # Unlike an Event, safe in a signal handler.
    on_termination(lambda: ended.put(0))
    process = Process()

    def serve() -> None:
        code = 1
        try:
            code = process.serve(stdio, hosts.variables(), drop=lambda: ended.put(1))
        finally:
            ended.put(code)

    _spawn(serve)
    code = ended.get()
    process.exit(code)


def on_termination(action: Callable[[], object]) -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: action())


def _spawn(target: Callable[..., object], *args: object) -> threading.Thread:
    thread = threading.Thread(target=target, args=args, daemon=True)
    thread.start()
    return thread
