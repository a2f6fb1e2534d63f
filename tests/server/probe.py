"""The real server with extra methods that stall, crash and flood on demand.

python probe.py serve [--no-daemon]
python probe.py daemon IDLE_SECONDS
"""

import os
import sys
import threading
import time
from pathlib import Path

import msgspec

from hme_ls.__main__ import main
from hme_ls.api.table import METHODS, Method
from hme_ls.errors import Refusal
from hme_ls.server import daemon, process

hellos = {}
serving = threading.local()


def record(event):
    with open(Path.home() / "events", "a") as file:
        print(event, file=file)


def answer(self, params):
    match params:
        case {"hold": label}:
            record(f"began {label}")
            while not (Path.home() / "release").exists():
                time.sleep(0.01)
            record(f"ended {label}")
            return os.getpid()
        case {"flood": count}:
            for _ in range(count):
                self._notify("noise", ["x" * (1 << 20)])
            record("flooded")
            return None
        case {"fail": text}:
            raise ValueError(text)
        case {"refuse": text}:
            raise Refusal("no-match", text, closest=["a"])
        case {"show": "hello"}:
            return hellos[id(self._client)]
        case {"show": "modules"}:
            return list(sys.modules)
        case {"show": "surrogate"}:
            return "a\udc80b"
        case {"show": "documents"}:
            documents = self._editor.server.workspace.text_documents
            return {uri: [document.version, document.source] for uri, document in documents.items()}
        case {"show": "futures"}:
            return len(self._editor.server.protocol._request_futures)
    return params


class Probe(Method):
    """A method whose handler gets any parameters, and the connection that they came on."""

    def decode(self, params):
        return msgspec.json.decode(params)


for name, repeatable in {
    "probe": True,
    "probe/once": False,
    "probe/depends": lambda params: params["harmless"],
}.items():
    METHODS[name] = Probe(
        name, dict, dict, lambda _, p: answer(serving.connection, p), {}, repeatable
    )


class Connection(process.Connection):
    def _route(self, message):
        serving.connection = self
        return super()._route(message)

    def close(self, farewell=None):
        self._closed = True
        (Path.home() / "closing").touch()
        super().close(farewell)


class Process(process.Process):
    def idle_for(self):
        """The first client may take any time to come."""
        return super().idle_for() if hellos else 0.001


class Service(process.Service):
    def connect(self, hello, notify):
        if (Path.home() / "broken").exists():
            raise Refusal("unreadable", "The settings are broken.")
        client = super().connect(hello, notify)
        hellos[id(client)] = hello
        record("connected")
        return client

    def close(self):
        super().close()
        record("service closed")


if __name__ == "__main__":
    process.Connection, process.Service = Connection, Service
    if sys.argv[1] == "daemon":
        daemon.Process, daemon._LOOK_SECONDS = Process, 0.1
        daemon.Daemon().run(float(sys.argv[2]))
    sys.exit(main())
