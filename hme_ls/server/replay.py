"""What a forwarder remembers of a conversation, so that a new daemon can take it up.

Messages are only queued as they pass, and decoded in batches or when they are needed, which keeps
JSON off the path of attaching and of a request.
"""

import threading

from hme_ls.server import wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

REPLAY_ID = "hme-ls/replay"
REPLAY_REPLY = b'{"jsonrpc":"2.0","id":"%b",' % REPLAY_ID.encode()
_RESPONSE = rb'\{"jsonrpc":"2\.0","id":(-?\d+|"(?:[^"\\]|\\.)*"),"(result|error)"'
_PUBLISH = "textDocument/publishDiagnostics"
_SYNC = ("textDocument/didOpen", "textDocument/didChange", "textDocument/didClose")
_BATCH = 16
_LONG = 1 << 16
"""Bytes. Each keystroke sends the whole text. Of a file this long, only the last is decoded."""
_PEEK = 1024


class Request:
    """One that the client has sent, and that has no answer yet."""

    def __init__(self, message: "dict[str, Any]", body: bytes) -> None:
        self.id: int | str = message["id"]
        self.method: str = message["method"]
        self.body = body


class Replay:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._queue: list[tuple[bool, bytes]] = []
        self._initialize: dict[str, Any] | None = None
        self._setup: list[bytes] = []
        self._configuration: list[bytes] = []
        self._documents: dict[str, dict[str, Any]] = {}
        self._flagged: set[str] = set()  # The files for which the client shows diagnostics.
        # Current only after `catch_up`.
        self.pending: list[Request] = []  # Not a dict, since a client may use an id twice.
        self.shut_down = False
        self.exited = False
        self.last_ignored: bytes | None = None  # The latest message that `messages` leaves out.

    def sent(self, body: bytes) -> None:
        if len(body) > _LONG and (uri := _typed_in(body)):
            with self._lock:
                for from_client, earlier in self._queue.copy():
                    if from_client and _typed_in(earlier) == uri:
                        self._queue.remove((True, earlier))
        self._queue.append((True, body))

    def received(self, body: bytes) -> None:
        self._queue.append((False, body))

    def catch_up(self, *, lazily: bool = False) -> None:
        if lazily and len(self._queue) < _BATCH:
            return
        import json
        import re

        with self._lock:
            while self._queue:
                from_client, body = self._queue.pop(0)
                try:
                    if from_client:
                        self.last_ignored = body
                        if self._keep(json.loads(body), body):
                            self.last_ignored = None
                    elif response := re.match(_RESPONSE, body):
                        self._settle(json.loads(response[1]), failed=response[2] == b"error")
                    elif _PUBLISH.encode() in body:
                        self._flag(json.loads(body))
                except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                    continue  # The daemon refuses it too, so there is nothing to remember.

    def messages(self) -> list[bytes]:
        """The messages that bring a new daemon to where the last one was."""
        with self._lock:
            unanswered = [request.body for request in self.pending]
            if self._initialize is None:
                return unanswered
            waiting = self._oldest(self._initialize["id"])
            if waiting and waiting.method == "initialize":
                unanswered.remove(opening := waiting.body)
            else:
                params = self._initialize.get("params")
                opening = wire.encode(id=REPLAY_ID, method="initialize", params=params)
            documents = [
                wire.encode(method="textDocument/didOpen", params={"textDocument": document})
                for document in self._documents.values()
            ]
            return [opening, *self._setup, *self._configuration, *documents, *unanswered]

    def retractions(self) -> list[bytes]:
        """The messages that clear the last daemon's diagnostics, of which a new one cannot know."""
        with self._lock:
            uris, self._flagged = sorted(self._flagged), set()
        return [wire.encode(method=_PUBLISH, params={"uri": u, "diagnostics": []}) for u in uris]

    def _flag(self, message: "dict[str, Any]") -> None:
        params = message["params"]
        (self._flagged.add if params["diagnostics"] else self._flagged.discard)(params["uri"])

    def _keep(self, message: "dict[str, Any]", body: bytes) -> bool:
        method, params = message["method"], message.get("params")
        if method == "exit":
            self.exited = True
        elif type(message.get("id")) in (int, str):
            self.pending.append(Request(message, body))
            self.shut_down |= method == "shutdown"
            if method == "initialize" and self._initialize is None:
                self._initialize = message
        elif method in ("initialized", "workspace/didChangeWorkspaceFolders"):
            self._setup.append(body)
        elif method == "workspace/didChangeConfiguration":
            self._configuration = [body]
        elif params and method in _SYNC:
            self._sync(method, params["textDocument"], params.get("contentChanges"))
        else:
            return False
        return True

    def _sync(self, method: str, document: "dict[str, Any]", changes: "Any") -> None:
        uri = document["uri"]
        if method == "textDocument/didOpen":
            self._documents[uri] = document
        elif method == "textDocument/didChange":  # Sync is full: the last change is the text.
            self._documents[uri].update(document, text=changes[-1]["text"])
        else:
            del self._documents[uri]

    def _oldest(self, request_id: object) -> Request | None:
        """The request that the next answer with this id belongs to: they come in order."""
        return next((request for request in self.pending if request.id == request_id), None)

    def _settle(self, request_id: object, *, failed: bool) -> None:
        if (request := self._oldest(request_id)) is None:
            return
        self.pending.remove(request)
        method = request.method
        if failed and method == "shutdown" and self._initialize is None:
            self.shut_down = False
        elif failed and method == "initialize" and request_id == (self._initialize or {})["id"]:
            self._initialize = None


def _typed_in(body: bytes) -> bytes | None:
    """The file that a `didChange` is about, as either end of the message shows it."""
    import re

    ends = body[:_PEEK], body[-_PEEK:]
    if not any(b'"textDocument/didChange"' in end for end in ends):
        return None
    # Inside the text, a quotation mark has a backslash before it.
    found = (re.search(rb'[{,]\s*"uri"\s*:\s*"([^"]+)"', end) for end in ends)
    return next((match[1] for match in found if match), None)
