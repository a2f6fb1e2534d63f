"""One client's conversation: the LSP life cycle, and who answers each message.

A single thread reads a message, handles it and writes the reply. So requests take effect in
order, a write is never cancelled halfway, and a client that stalls holds up only itself.
"""

import logging
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, Protocol

import hme_ls.harness
import hme_ls.hosts.methods  # noqa: F401 (these add their methods to the table)
from hme_ls import __version__
from hme_ls.api import METHODS, Client, Service
from hme_ls.errors import InvalidParams, Refusal
from hme_ls.server import log, wire
from hme_ls.server.hello import Initialize
from hme_ls.server.messages import Message, as_dict, decode, encode
from hme_ls.server.outbox import Outbox
from hme_ls.server.replay import REPLAY_ID

if TYPE_CHECKING:
    from hme_ls.lsp.editor import Editor

Outcome = Mapping[str, object]
"""The `result` or the `error` member of a response."""

_MAYBE_DONE = (
    "The hme-ls daemon ended during this request, which may or may not have taken effect. "
    "Read the entry before you repeat it."
)

_logger = logging.getLogger(__name__)


class Stream(Protocol):
    def recv(self, size: int, /) -> bytes: ...
    def sendall(self, data: bytes, /) -> None: ...


class Connection:
    def __init__(
        self,
        service: Service,
        stream: Stream,
        environment: Mapping[str, str],
        drop: Callable[[], object],
    ) -> None:
        self._service = service
        self._environment = environment
        self._reader = wire.Reader(stream.recv)
        self._outbox = Outbox(stream.sendall, drop)
        self._client: Client | None = None
        self._editor: Editor | None = None
        self._resources = ExitStack()
        self._turn = threading.Lock()  # Held from the start of a message to the end of its reply.
        self._shut_down = False
        self._exited = False
        self._closed = False

    @property
    def exit_code(self) -> int:
        """LSP asks for 1 when `exit` came without `shutdown`."""
        return int(self._exited and not self._shut_down)

    def serve(self) -> None:
        """Answer messages until `exit` or the end of input."""
        while not self._exited:
            try:
                if (body := self._reader.read()) is None:
                    return
                with self._turn:
                    if not self._closed:
                        self._handle(decode(body))
            except wire.BadMessage as bad:
                self._outbox.write(bad.reply)

    def close(self, farewell: bytes | None = None) -> None:
        """From any thread: let the current message finish, and begin no other."""
        self._closed = True
        with self._turn:
            try:
                self._resources.close()
            finally:
                self._outbox.write(farewell)
                self._outbox.close()

    def _handle(self, message: Message) -> None:
        try:
            reply = encode(id=message.id, **self._try(message))
        except wire.BadMessage:
            raise
        except Exception as error:
            _logger.exception("a message could not be handled")
            cause = f"hme-ls failed on this request ({type(error).__name__}). See {log.path()}."
            reply = wire.error_reply(message.id, wire.INTERNAL_ERROR, cause)
        if message.id is not None and message.method is not None:
            self._outbox.write(reply)

    def _try(self, message: Message) -> Outcome:
        try:
            return self._route(message)
        except Refusal as refusal:
            return _failure(refusal.code, str(refusal), data=refusal.data)
        except InvalidParams as invalid:
            return _failure(invalid.code, str(invalid))

    def _route(self, message: Message) -> Outcome:
        method = message.method
        if method == "exit":
            self._exited = True
            return {"result": None}
        if self._shut_down:
            return _failure(wire.INVALID_REQUEST, "After `shutdown`, only `exit` is accepted.")
        if self._client is None:
            if method == "initialize":
                return self._initialize(message)
            return _failure(wire.NOT_INITIALIZED, "Send `initialize` first.")
        if message.resent and not _may_repeat(message):
            return _failure(wire.REQUEST_FAILED, _MAYBE_DONE, data={"reason": "interrupted"})
        if method is not None and method in METHODS:
            return {"result": self._client.call(method, message.params)}
        if method == "initialize":
            return _failure(wire.INVALID_REQUEST, "`initialize` was already sent.")
        if method == "shutdown":
            self._shut_down = True
            return {"result": None}
        if self._editor is not None:
            return self._editor.handle(as_dict(message))
        return _failure(wire.METHOD_NOT_FOUND, f"Method Not Found: {method}")

    def _initialize(self, message: Message) -> Outcome:
        """A failure leaves the connection as it was, so the client may try again."""
        params = Initialize.decode(message.params)
        with ExitStack() as resources:
            client = self._service.connect(params.hello(self._environment), self._notify)
            resources.callback(client.close)
            info = {"name": "hme-ls", "version": __version__}
            outcome: Outcome = {"result": {"capabilities": {}, "serverInfo": info}}
            if params.is_editor:
                # pygls and lsprotocol take half a second to load; only editors pay for that.
                from hme_ls.lsp.editor import Editor

                editor = Editor(client, self._outbox.post)
                resources.callback(editor.close)
                request = as_dict(message)
                request["params"]["capabilities"] = params.capabilities or {}
                if "error" in (outcome := editor.handle(request)):
                    return outcome
                self._editor = editor
            self._client = client
            self._resources = resources.pop_all()
            if message.id == REPLAY_ID:  # Nobody told it what happened between two daemons.
                for root in client.roots or (None,):
                    self._notify("memory/didChange", {"workspace": root, "paths": []})
            return outcome

    def _notify(self, method: str, params: object) -> None:
        self._outbox.post(encode(method=method, params=params))


def _may_repeat(message: Message) -> bool:
    """Of LSP's requests, only a command changes anything."""
    if message.method is not None and message.method in METHODS:
        return METHODS[message.method].may_repeat(message.params)
    return message.method != "workspace/executeCommand"


def _failure(code: int, message: str, **more: object) -> Outcome:
    return {"error": {"code": code, "message": message, **more}}
