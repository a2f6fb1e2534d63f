import json
import os
from pathlib import Path

import pytest

from hme_ls.api import Hello, Service
from tests.support.embedded import Embedded


class Visit(Embedded):
    """A client in a process of its own, as far as hme-ls can tell. Use it in a `with` block."""

    def __init__(self, folder, environment=None, **settings):
        self._service = Service()
        hello = Hello("tests", [str(folder)], settings, environment or {})
        self.client = self._service.connect(hello, lambda *_: None)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def add(self, text, name=None, **params):
        kind = {"tier": "note", "name": name, "evidence": "seen"} if name else {"tier": "core"}
        return self.call("memory/write", content=text, **kind, **params)["entry"]

    def texts(self, **filters):
        return sorted(entry["text"] for entry in self.entries(**filters))

    def history(self):
        return json.dumps(self.call("memory/history")["changes"])

    def snapshot(self):
        return self.call("memory/snapshot")["text"]

    def status(self):
        return self.call("server/status")

    def offered(self):
        return [Path(offer["root"]) for offer in self.call("store/offered")["offered"]]

    def use(self, folder, **params):
        return self.call("store/use", folder=os.fspath(folder), **params)


@pytest.fixture
def visit(home):
    return Visit


@pytest.fixture
def disk(tmp_path):
    return tmp_path.resolve()
