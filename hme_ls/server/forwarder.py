"""`hme-ls serve`: relays one client to the daemon, and hides the daemon's comings and goings.

The main thread carries messages to the daemon. Each connection has a thread that carries messages
back and, when the connection ends, decides what happens next.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import _thread
import os
import sys
import time

from hme_ls.server import wire
from hme_ls.server.dial import Dialer
from hme_ls.server.replay import MAYBE_DONE, REPLAY_REPLY, Ledger
from hme_ls.server.stdio import Stdio

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

# A daemon that dies this often, quickly and without answering, is being killed by what we replay.
_MOST_CRASHES = 5
_STABLE_SECONDS = 30.0

_CRASHING = "The hme-ls daemon keeps ending on this request. See ~/.hme-ls/errors.log."


def forward() -> "NoReturn":
    _Forwarder().run()


class _Forwarder:
    def __init__(self) -> None:
        self._stdio = Stdio()
        self._dialer = Dialer()
        self._ledger = Ledger()
        self._link: _socket.socket | None = None
        self._upstream = _thread.allocate_lock()  # Guards the link and the order of sending.
        self._downstream = _thread.allocate_lock()
        self._finishing = _thread.allocate_lock()
        self._fresh = True
        self._input_ended = False
        self._crashes = 0

    def run(self) -> "NoReturn":
        for number in (_signal.SIGTERM, _signal.SIGINT):
            _signal.signal(number, lambda *_: self._finish(0))
        reader = wire.Reader(self._stdio.recv)
        while not self._input_ended:
            try:
                body = reader.read()
            except wire.BadMessage as bad:
                self._tell_client(bad.reply)
                continue
            with self._upstream:
                self._from_client(body)
            self._ledger.catch_up(lazily=True)
        while True:
            time.sleep(3600)  # The relay ends the process after the last answer.

    def _from_client(self, body: bytes | None) -> None:
        if body is None:
            self._input_ended = True
            if self._link is None:
                self._finish(0)
            self._tell_daemon([])
            return
        self._ledger.sent(body)
        if self._link is not None:
            self._tell_daemon([body])
        elif self._fresh:
            self._fresh = False
            self._attach([body])
        else:
            self._resume(body)

    def _attach(self, bodies: list[bytes]) -> None:
        self._link = self._dialer.dial()
        _thread.start_new_thread(self._watch, (self._link,))
        self._tell_daemon(bodies)

    def _resume(self, *latest: bytes) -> None:
        """Carry on with a new daemon, unless the client only wants to say goodbye."""
        ledger = self._ledger
        ledger.catch_up()
        if ledger.shut_down:
            for request_id, request in list(ledger.pending.items()):
                if request.method == "shutdown":
                    self._answer(wire.encode(id=request_id, result=None))
        if ledger.pending or not (ledger.shut_down or ledger.exited):
            for retraction in ledger.retractions():
                self._tell_client(retraction)
            # Whatever woke us must arrive, even if it is of a kind that the ledger does not keep.
            self._attach(
                [*ledger.replay(), *(body for body in latest if ledger.last_ignored is body)]
            )
        elif ledger.exited or self._input_ended:
            self._finish()

    def _watch(self, link: _socket.socket) -> None:
        try:
            began = time.monotonic()
            last_words = self._relay(link)
            if time.monotonic() - began > _STABLE_SECONDS:
                self._crashes = 0
            _shut(link, _socket.SHUT_RDWR)  # Frees the main thread if it is stuck sending.
            with self._upstream:
                link.close()
                self._link = None
                self._recover(last_words)
        except BaseException:
            sys.excepthook(*sys.exc_info())
            self._finish(1)

    def _relay(self, link: _socket.socket) -> bytes | None:
        """Pass messages on. Returns the farewell or a refused replay, or None after a crash."""
        reader = wire.Reader(link.recv, limited=False)
        while (body := reader.read()) is not None and body not in wire.FAREWELLS:
            if not body.startswith(REPLAY_REPLY):
                self._tell_client(body)
                self._ledger.received(body)
                self._ledger.catch_up(lazily=True)
                if body.startswith(b'{"jsonrpc":"2.0","id":'):
                    self._crashes = 0
            elif body.startswith(b'"error"', len(REPLAY_REPLY)):
                break
        return body

    def _recover(self, last_words: bytes | None) -> None:
        ledger = self._ledger
        ledger.catch_up()
        carry_on = True
        if last_words == wire.FINISHED:
            self._finish()
        elif last_words == wire.STOPPED:
            carry_on = bool(ledger.pending)
        elif last_words is None:
            self._crashes += 1
            carry_on = self._crashes < _MOST_CRASHES
            for request_id, request in list(ledger.pending.items()):
                if not (request.repeatable and carry_on):
                    self._interrupt(request_id, _CRASHING if request.repeatable else MAYBE_DONE)
        elif last_words != wire.REPLACED:
            # The new daemon refused `initialize`, say over a broken config file. Its reason
            # answers what is waiting, and the client's next message tries again.
            carry_on = False
            for request_id in list(ledger.pending):
                opening = wire.encode(id=request_id)[:-1]
                self._answer(opening + last_words[len(REPLAY_REPLY) - 1 :])
        if (ledger.exited or self._input_ended) and not ledger.pending:
            self._finish()
        elif carry_on:
            self._resume()
        else:
            self._crashes = 0

    def _interrupt(self, request_id: object, cause: str) -> None:
        data = {"reason": "interrupted"}
        self._answer(wire.error_reply(request_id, wire.REQUEST_FAILED, cause, data))

    def _answer(self, reply: bytes) -> None:
        self._tell_client(reply)
        self._ledger.received(reply)
        self._ledger.catch_up()

    def _tell_daemon(self, bodies: list[bytes]) -> None:
        if (link := self._link) is None:
            return
        try:
            link.sendall(b"".join(map(wire.frame, bodies)))
        except OSError:
            return  # The relay notices too, and the ledger has what was lost.
        if self._input_ended or self._ledger.exited:
            _shut(link, _socket.SHUT_WR)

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
                code = int(self._ledger.exited and not self._ledger.shut_down)
            try:
                self._dialer.close()
            finally:
                os._exit(code)


def _shut(link: _socket.socket, how: int) -> None:
    try:  # noqa: SIM105 (contextlib is too slow to import here)
        link.shutdown(how)
    except OSError:
        pass
