"""`hme-ls hook HOST`: passes a host's event to the daemon, and prints the answer.

The agent waits for it, and takes some exit codes as an order to block the prompt. So whatever
happens, it exits with 0, and by its deadline.
"""

import json
import os
import sys
import threading
import time

from hme_ls import hosts
from hme_ls.server.client import CallError, Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

DEADLINE_SECONDS = 3.0
_DELIVERY_SECONDS = 0.1  # An answer that is ready later than this before the deadline may be lost.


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
        event = json.loads(sys.stdin.buffer.read())
        with Session(None, name=arguments[0]) as session:
            params = {"host": arguments[0], "event": event, "deadline": deadline}
            if output := session.call("host/event", params)["output"]:
                print(json.dumps(output), flush=True)
    except (CallError, OSError, ValueError, RecursionError) as error:
        print(f"hme-ls hook: {error}", file=sys.stderr, flush=True)
