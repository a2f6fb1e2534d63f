"""A blocking client for the command line and the MCP bridge. It needs no forwarder process."""

from __future__ import annotations

import contextlib
import json
import os
import threading

from hme_ls.server import wire
from hme_ls.server.dial import Dialer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

_ATTEMPTS = 3


class CallError(Exception):
    """The server's error response. `reason` is set for a refusal."""

    def __init__(self, code: int, message: str, data: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.data = data or {}
        self.reason: str | None = self.data.get("reason")


class Session:
    """`with Session(folder) as session: session.call("recall", {"query": "ports"})`

    With `daemon=False` it is served by this process and leaves nothing running. It connects at
    the first call, and again when the daemon has gone. Threads may share it.
    """

    def __init__(
        self,
        root: str | os.PathLike[str] | None,
        *,
        options: dict[str, Any] | None = None,
        name: str = "hme-ls",
        daemon: bool = True,
    ) -> None:
        self._hello = {
            "clientInfo": {"name": name},
            "rootUri": None if root is None else _uri(os.path.abspath(root)),
            "initializationOptions": options,
            "capabilities": {"experimental": {"hme": {"editor": False}}},
        }
        self._dialer = Dialer(daemon=daemon)
        self._lock = threading.Lock()
        self._link: _Link | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def call(self, method: str, params: dict[str, Any] | None = None) -> Any:
        """The result as plain JSON values. Raises CallError."""
        resent = False
        with self._lock:
            for _ in range(_ATTEMPTS):
                begun = False
                try:
                    link = self._connect()
                    begun = True
                    return link.call(method, params, resent=resent)
                except _Gone as gone:
                    self._disconnect()
                    resent = resent or (begun and gone.crashed)
        raise CallError(wire.REQUEST_FAILED, wire.CRASHING, {"reason": "interrupted"})

    def connect_in_background(self) -> None:
        """Have the daemon start and open the stores. A failure comes again with the first call."""

        def warm_up() -> None:
            with contextlib.suppress(CallError):
                self.call("harness/describe")

        threading.Thread(target=warm_up, daemon=True).start()

    def close(self) -> None:
        self._disconnect()
        self._dialer.close()

    def _connect(self) -> _Link:
        if self._link is None or self._link.has_ended():
            self._disconnect()
            self._link = _Link(self._dialer)
            try:
                self._link.call("initialize", self._hello)
            except CallError:
                self._disconnect()
                raise
        return self._link

    def _disconnect(self) -> None:
        if self._link is not None:
            self._link.socket.close()
            self._link = None


def _uri(path: str) -> str:
    """Escaped only as far as `uris.path_of` needs: `pathlib` and `urllib` are slow to load."""
    plain = os.fsencode(path.replace(os.sep, "/"))
    escaped = "".join(chr(b) if 32 < b < 127 and b != ord("%") else f"%{b:02X}" for b in plain)
    return f"file://{escaped}" if escaped.startswith("/") else f"file:///{escaped}"


class _Gone(Exception):
    """The connection ended. Unless the daemon crashed, it had not begun the request."""

    def __init__(self, crashed: bool) -> None:
        self.crashed = crashed


class _Link:
    def __init__(self, dialer: Dialer) -> None:
        self.socket = dialer.dial()
        self._reader = wire.Reader(self.socket.recv, limited=False)
        self._last_id = 0

    def has_ended(self) -> bool:
        """Whether the daemon died between calls, when any request is still safe to send anew."""
        self.socket.setblocking(False)
        try:
            return self._reader.has_ended()
        finally:
            self.socket.setblocking(True)

    def call(self, method: str, params: object, *, resent: bool = False) -> Any:
        self._last_id += 1
        # If this fails, what is left to read says why.
        with contextlib.suppress(OSError):
            request = wire.encode(id=self._last_id, method=method, params=params)
            self.socket.sendall(wire.frame(wire.resent(request) if resent else request))
        while (body := self._reader.read()) is not None and body not in wire.FAREWELLS:
            message = json.loads(body)
            # Skip notifications, and the answer to a call that an interrupt abandoned.
            if message.get("id") == self._last_id:
                if "error" in message:
                    raise CallError(**message["error"])
                return message["result"]
        raise _Gone(crashed=body is None)
