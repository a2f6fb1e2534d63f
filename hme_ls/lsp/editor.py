"""One editor's language server, as its connection sees it: a message in, a response out."""

from collections.abc import Callable, Generator
from typing import Any

from cattrs import transform_error
from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcMethodNotFound

from hme_ls.api import Client
from hme_ls.errors import InvalidParams
from hme_ls.lsp import (  # noqa: F401 (they add their features)
    actions,
    citations,
    commands,
    completion,
    hover,
    lens,
    navigation,
    rename,
    symbols,
    sync,
)
from hme_ls.lsp.panels import active_file, history, upkeep  # noqa: F401 (so do these)
from hme_ls.lsp.publisher import Publisher
from hme_ls.lsp.server import CONVERTER, FEATURES, Server

_FOLLOWS_DIAGNOSTICS = "text_document.publish_diagnostics", "text_document.diagnostic"


class Editor:
    """`shutdown` and `exit` never arrive here, so one editor's exit cannot end the process."""

    def __init__(self, client: Client, send: Callable[[bytes], None]) -> None:
        """`send` takes the JSON of a notification or request, on any thread, and never blocks."""
        self.server = Server(client)
        self.server.protocol.set_writer(_Writer(send), include_headers=False)
        self._publisher: Publisher | None = None
        for method, (handler, options) in FEATURES.items():
            self.server.feature(method, options)(handler)
        commands.register(self.server)

    def handle(self, message: dict[str, Any]) -> dict[str, Any]:
        """Act on a message, and return the `result` or `error` member of its response.

        Handlers are called directly because pygls's own dispatch leaks a future for each
        notification, leaves some requests unanswered and sends tracebacks to the client.
        """
        protocol = self.server.protocol
        if "method" not in message:
            protocol.handle_message(protocol.structure_message(message))
            return {"result": None}
        method = message["method"]
        try:
            handler = protocol.fm.builtin_features.get(method) or protocol.fm.features.get(method)
            if handler is None:
                raise JsonRpcMethodNotFound.of(method)
            with self.server.client.service.engine.background.paused():
                result = _run(handler, (self._params(message),))
        except JsonRpcException as error:
            return {"error": CONVERTER.unstructure(error.to_response_error())}
        if method == types.INITIALIZE and any(map(self.server.supports, _FOLLOWS_DIAGNOSTICS)):
            self._publisher = Publisher(self.server)
            self.server.changed = self._publisher.changed
        return {"result": CONVERTER.unstructure(result)}

    def close(self) -> None:
        if self._publisher:
            self._publisher.close()
        self.server.shutdown()  # type: ignore[no-untyped-call]

    def _params(self, message: dict[str, Any]) -> object:
        method = message["method"]
        if method not in types.METHOD_TO_TYPES:
            return message["params"]
        try:
            return CONVERTER.structure(message, types.METHOD_TO_TYPES[method][0]).params
        except Exception as error:
            raise InvalidParams(f"{method}: {'; '.join(transform_error(error))}.") from None


def _run(handler: Callable[..., Any], args: Any, kwargs: Any = None) -> Any:
    """Call a handler. pygls's built-in ones are generators that yield the calls to make next."""
    outcome = handler(*args or (), **kwargs or {})
    return _drive(outcome) if isinstance(outcome, Generator) else outcome


def _drive(calls: Generator[Any, Any, Any]) -> Any:
    result = None
    while True:
        try:
            call = calls.send(result)
        except StopIteration as end:
            return end.value
        result = _run(*call)


class _Writer:
    def __init__(self, send: Callable[[bytes], None]) -> None:
        self._send = send

    def write(self, data: bytes) -> None:
        self._send(data)

    def close(self) -> None:
        """The stream belongs to the connection."""
