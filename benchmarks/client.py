"""A blocking JSON-RPC client that adds as little as it can to what it times."""

import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

Message = dict[str, Any]


class Failure(Exception):
    """The program did not do the work, so there is nothing to time."""


class Client:
    def __init__(self, command: Sequence[str], environment: Mapping[str, str], cwd: Path) -> None:
        pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=quiet, env=environment, cwd=cwd
        )
        self._last_id = 0

    def call(self, method: str, /, **params: Any) -> Any:
        return self.ask(method, **params)()

    def ask(self, method: str, /, **params: Any) -> Callable[[], Any]:
        """Send a request, and return what waits for its result. Wait in the order of asking."""
        self._last_id = asked = self._last_id + 1
        self._send({"id": asked, "method": method, "params": params})

        def result() -> Any:
            reply = self.wait(lambda got: got.get("id") == asked and "method" not in got)
            if "error" in reply:
                raise Failure(f"{method}: {reply['error']['message']}")
            return reply.get("result")

        return result

    def notify(self, method: str, /, **params: Any) -> None:
        self._send({"method": method, "params": params})

    def wait(self, is_wanted: Callable[[Message], object]) -> Message:
        """Read up to the wanted message, and answer the server's requests on the way."""
        while not is_wanted(message := msgspec.json.decode(self._read())):
            if "method" in message and "id" in message:
                self._send({"id": message["id"], "result": None})
        return message

    def close(self) -> None:
        if self.process.returncode is None:
            try:
                self.process.communicate(timeout=3)
            except subprocess.TimeoutExpired:
                self.process.kill()
                self.process.wait()

    def _send(self, message: Message) -> None:
        self.process.stdin.write(self._frame(msgspec.json.encode({"jsonrpc": "2.0", **message})))
        self.process.stdin.flush()

    def _frame(self, body: bytes) -> bytes:
        return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)

    def _read(self) -> bytes:
        length = 0
        while header := self._line().strip():
            if header.startswith(b"Content-Length:"):
                length = int(header[15:])
        return self.process.stdout.read(length)

    def _line(self) -> bytes:
        if line := self.process.stdout.readline():
            return line
        raise Failure(f"{self.process.args[0]} ended, or was ended for taking too long")


class McpClient(Client):
    """MCP puts one message on each line."""

    def _frame(self, body: bytes) -> bytes:
        return body + b"\n"

    def _read(self) -> bytes:
        return self._line()
