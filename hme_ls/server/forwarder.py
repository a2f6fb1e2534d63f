"""`hme-ls serve`: relays one client to the daemon, and hides the daemon's comings and goings.

The main thread carries messages to the daemon. Each connection has a thread that carries messages
back and, when the connection ends, decides what happens next.
"""

import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress

from hme_ls.server import wire
from hme_ls.server.dial import Dialer
from hme_ls.server.replay import REPLAY_REPLY, Replay
from hme_ls.server.stdio import Stdio

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

# A daemon that dies this often, quickly and without answering, is being killed by what we replay.
_MOST_CRASHES = 5
_STABLE_SECONDS = 30.0
_STOPPED_POLL_SECONDS = 1.0


def forward() -> "NoReturn":
    _Forwarder().run()


class _Forwarder:
    def __init__(self) -> None:
        self._stdio = Stdio()
        self._dialer = Dialer()
        self._replay = Replay()
        self._link: socket.socket | None = None
        self._upstream = threading.Lock()  # Guards the link and the order of sending.
        self._downstream = threading.Lock()
        self._finishing = threading.Lock()
        self._fresh = True
        self._input_ended = False
        self._crashes = 0

    def run(self) -> "NoReturn":
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self._finish(0))
        reader = wire.Reader(self._stdio.recv)
        while not self._input_ended:
            try:
                body = reader.read()
            except wire.BadMessage as bad:
                self._tell_client(bad.reply)
                continue
            with self._upstream:
                self._from_client(body)
            self._replay.catch_up(lazily=True)
        while True:
            time.sleep(3600)  # The relay ends the process after the last answer.

    def _from_client(self, body: bytes | None) -> None:
        if body is None:
            self._input_ended = True
            if self._link is None:
                self._finish(0)
            self._tell_daemon([])
            return
        self._replay.sent(body)
        if self._link is not None:
            self._tell_daemon([body])
        elif self._fresh:
            self._fresh = False
            self._attach([body])
        else:
            self._resume(body)

    def _attach(self, bodies: list[bytes]) -> None:
        self._link = self._dialer.dial()
        threading.Thread(target=self._watch, args=(self._link,), daemon=True).start()
        self._tell_daemon(bodies)

    def _resume(self, *latest: bytes) -> None:
        """Carry on with a new daemon, unless the client only wants to say goodbye."""
        replay = self._replay
        replay.catch_up()
        if replay.shut_down:
            for request in list(replay.pending):
                if request.method == "shutdown":
                    self._answer(wire.encode(id=request.id, result=None))
        if replay.pending or not (replay.shut_down or replay.exited):
            for retraction in replay.retractions():
                self._tell_client(retraction)
            # Whatever woke us must arrive, even if it is of a kind that the replay does not keep.
            self._attach(
                [*replay.messages(), *(body for body in latest if replay.last_ignored is body)]
            )
        elif replay.exited or self._input_ended:
            self._finish()

    def _watch(self, link: socket.socket) -> None:
        try:
            began = time.monotonic()
            last_words = self._relay(link)
            if time.monotonic() - began > _STABLE_SECONDS:
                self._crashes = 0
            _shut(link, socket.SHUT_RDWR)  # Frees the main thread if it is stuck sending.
            with self._upstream:
                link.close()
                self._link = None
                self._recover(last_words)
            if last_words == wire.STOPPED:
                self._await_new_daemon()
        except BaseException:
            sys.excepthook(*sys.exc_info())
            self._finish(1)

    def _await_new_daemon(self) -> None:
        """After `hme-ls stop`, start none unasked, but join one that another client starts."""
        while self._link is None:
            time.sleep(_STOPPED_POLL_SECONDS)
            with self._upstream:
                if self._link is None and self._dialer.sees_new_daemon():
                    self._resume()

    def _relay(self, link: socket.socket) -> bytes | None:
        """Pass messages on. Returns the farewell or a refused replay, or None after a crash."""
        reader = wire.Reader(link.recv, limited=False)
        while (body := reader.read()) is not None and body not in wire.FAREWELLS:
            if not body.startswith(REPLAY_REPLY):
                self._tell_client(body)
                self._replay.received(body)
                self._replay.catch_up(lazily=True)
                if body.startswith(b'{"jsonrpc":"2.0","id":'):
                    self._crashes = 0
            elif body.startswith(b'"error"', len(REPLAY_REPLY)):
                break
        return body

    def _recover(self, last_words: bytes | None) -> None:
        replay = self._replay
        replay.catch_up()
        carry_on = True
        if last_words == wire.FINISHED:
            self._finish()
        elif last_words == wire.STOPPED:
            carry_on = bool(replay.pending)
            if not carry_on:
                self._tell_client(wire.encode(method="server/didStop", params={}))
        elif last_words is None:
            self._crashes += 1
            carry_on = self._crashes < _MOST_CRASHES
            for request in list(replay.pending):
                if carry_on:
                    request.body = wire.resent(request.body)
                else:
                    self._give_up(request.id)
        elif last_words != wire.REPLACED:
            # The new daemon refused `initialize`, say over a broken config file. Its reason
            # answers what is waiting, and the client's next message tries again.
            carry_on = False
            for request in list(replay.pending):
                opening = wire.encode(id=request.id)[:-1]
                self._answer(opening + last_words[len(REPLAY_REPLY) - 1 :])
        if (replay.exited or self._input_ended) and not replay.pending:
            self._finish()
        elif carry_on:
            self._resume()
        else:
            self._crashes = 0

    def _give_up(self, request_id: object) -> None:
        data = {"reason": "interrupted"}
        self._answer(wire.error_reply(request_id, wire.REQUEST_FAILED, wire.CRASHING, data))

    def _answer(self, reply: bytes) -> None:
        self._tell_client(reply)
        self._replay.received(reply)
        self._replay.catch_up()

    def _tell_daemon(self, bodies: list[bytes]) -> None:
        if (link := self._link) is None:
            return
        try:
            for body in bodies:
                wire.send(link.sendall, body)
        except OSError:
            return  # The relay notices too, and the replay has what was lost.
        if self._input_ended or self._replay.exited:
            _shut(link, socket.SHUT_WR)

    def _tell_client(self, body: bytes) -> None:
        try:
            with self._downstream:
                self._stdio.sendall(wire.frame(body))
        except OSError:
            self._finish(0)

    def _finish(self, code: int | None = None) -> None:
        """End the process, unless another thread is already doing so."""
        if self._finishing.acquire(blocking=False):
            if code is None:
                code = int(self._replay.exited and not self._replay.shut_down)
            try:
                self._dialer.close()
            finally:
                os._exit(code)


def _shut(link: socket.socket, how: int) -> None:
    with suppress(OSError):
        link.shutdown(how)
