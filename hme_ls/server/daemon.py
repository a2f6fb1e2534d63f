"""The one process that serves all of a user's clients: whom it admits, and when it leaves."""

import contextlib
import os
import socket
import threading
import time
from queue import Empty, SimpleQueue
from typing import NoReturn

from hme_ls.server import endpoint, sandbox, wire
from hme_ls.server.endpoint import Endpoint
from hme_ls.server.process import Process, on_termination

IDLE_SECONDS = 30 * 60.0
"""Long enough that the next hook or command finds it warm."""
SANDBOXED_IDLE_SECONDS = 60.0
"""Clients outside the sandbox serve themselves for as long as this daemon stays."""

_LOOK_SECONDS = 10.0
_FAREWELLS = {endpoint.STOP: wire.STOPPED, endpoint.HAND_OVER: wire.REPLACED}


class Daemon:
    def __init__(self) -> None:
        endpoint.prepare_folders()
        # Never closed: its release tells others that this process is gone. Probes hold it briefly.
        endpoint.lock(endpoint.ALIVE, patience=2)
        Endpoint.withdraw()
        self._farewells: SimpleQueue[bytes] = SimpleQueue()
        on_termination(lambda: self._farewells.put(wire.REPLACED))
        self._process = Process()
        self._listener = socket.create_server((endpoint.LOOPBACK, 0))
        self._endpoint = Endpoint.describe(self._listener.getsockname()[1])
        self._leaving = False

    def run(self, idle_seconds: float) -> NoReturn:
        threading.Thread(target=self._accept, name="accept", daemon=True).start()
        self._endpoint.publish()
        _report_ready()
        farewell = self._wait(idle_seconds)
        self._leaving = True
        self._process.exit(0, farewell)

    def _wait(self, idle_seconds: float) -> bytes:
        while (remaining := idle_seconds - self._process.idle_for()) > 0:
            with contextlib.suppress(Empty):
                return self._farewells.get(timeout=min(remaining, _LOOK_SECONDS))
            # With its folder deleted, no client can find this process, and `stop` cannot either.
            if self._process.idle_for() and not self._endpoint.is_published():
                break
        return wire.REPLACED  # For a client that slips in at this very moment.

    def _accept(self) -> None:
        while True:
            try:
                peer, _ = self._listener.accept()
                threading.Thread(target=self._admit, args=(peer,), daemon=True).start()
            except (OSError, RuntimeError):  # Out of descriptors or threads, for the moment.
                time.sleep(0.1)

    def _admit(self, peer: socket.socket) -> None:
        with peer:
            try:
                peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                peer.settimeout(endpoint.HANDSHAKE_SECONDS)
                self._endpoint.challenge(peer)
                verb, *variables = (wire.Reader(peer.recv).read() or b"").split(b"\0")
                if self._leaving:
                    return
                peer.sendall(endpoint.ACCEPTED)
                peer.settimeout(None)
            except (OSError, wire.BadMessage):
                return
            if verb == endpoint.SERVE:
                environment = dict(os.fsdecode(variable).split("=", 1) for variable in variables)
                self._process.serve_socket(peer, environment)
            elif verb in _FAREWELLS:
                self._farewells.put(_FAREWELLS[verb])


def _report_ready() -> None:
    """Tell the launcher, if it is still there, and let go of its pipe."""
    with contextlib.suppress(OSError):
        os.write(1, b"\n")
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 1)


if __name__ == "__main__":
    Daemon().run(SANDBOXED_IDLE_SECONDS if sandbox.is_confined() else IDLE_SECONDS)
