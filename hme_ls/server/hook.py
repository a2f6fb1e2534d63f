"""`hme-ls hook HOST`: passes a host's event to the daemon, and prints the answer.

The agent waits for it, and takes some exit codes as an order to block the prompt. So whatever
happens, it exits with 0, and by its deadline. It runs after every tool call, and loading `json`
would add a sixth to its time, so it passes the JSON on unread.
"""

import codecs
import os
import sys
import threading
import time
from contextlib import closing
from socket import socket

from hme_ls import hosts
from hme_ls.server import wire
from hme_ls.server.dial import Dialer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

DEADLINE_SECONDS = 3.0
_DELIVERY_SECONDS = 0.1  # An answer that is ready later than this before the deadline may be lost.

_INITIALIZE = (
    b'{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"clientInfo":{"name":"%b"},'
    b'"capabilities":{"experimental":{"hme":{"editor":false}}}}}'
)
_REQUEST = (
    b'{"jsonrpc":"2.0","id":2,"method":"host/event",'
    b'"params":{"host":"%b","deadline":%f,"event":%b}}'
)
_NOTIFICATION = b'{"jsonrpc":"2.0","method":'
_READY = b'{"jsonrpc":"2.0","id":1,"result":'
_OUTPUT = b'{"jsonrpc":"2.0","id":2,"result":{"output":'


def run_hook(arguments: list[str]) -> "NoReturn":
    try:
        deadline = time.time() + DEADLINE_SECONDS - _DELIVERY_SECONDS
        passing = threading.Thread(target=_pass_on, args=(arguments, deadline), daemon=True)
        passing.start()
        passing.join(DEADLINE_SECONDS)
    finally:
        os._exit(0)


def _pass_on(arguments: list[str], deadline: float) -> None:
    """Hosts show standard error only to someone who is looking for a fault."""
    try:
        if len(arguments) != 1 or arguments[0] not in hosts.HOSTS:
            raise ValueError("give one host, as in `hme-ls hook codex`")
        event = sys.stdin.buffer.read().removeprefix(codecs.BOM_UTF8)
        dialer = Dialer()
        with closing(dialer), dialer.dial() as link:
            output = _ask(link, arguments[0].encode(), event, deadline)
            if output != b"null":
                sys.stdout.buffer.write(output + b"\n")
                sys.stdout.flush()
    except (OSError, ValueError) as error:
        print(f"hme-ls hook: {error}", file=sys.stderr, flush=True)


def _ask(link: socket, host: bytes, event: bytes, deadline: float) -> bytes:
    """The `output` of `host/event`. Raises ValueError with any other reply."""
    link.sendall(wire.frame(_INITIALIZE % host) + wire.frame(_REQUEST % (host, deadline, event)))
    reader = wire.Reader(link.recv, limited=False)
    while (body := reader.read()) is not None:
        if body.startswith(_OUTPUT):
            return body.removeprefix(_OUTPUT).removesuffix(b"}}")
        if not body.startswith((_READY, _NOTIFICATION)):
            raise ValueError(body.decode())
    raise ConnectionError("the daemon has ended")
