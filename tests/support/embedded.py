"""The method table without a process around it, for tests that make thousands of calls."""

import json
import os
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import msgspec

from hme_ls.api import Hello, Service
from tests.support.memory import options, store_root


class Embedded:
    def __init__(self, workspace, settings):
        self._service = Service()
        self.client = self._service.connect(
            Hello("tests", [str(workspace)], settings, {}), lambda *_: None
        )

    def call(self, method, **params):
        return msgspec.to_builtins(self.client.call(method, json.dumps(params).encode()))

    def entries(self, **filters):
        return self.call("memory/list", **filters)["entries"]

    def close(self):
        self.client.close()
        self._service.close()
        self._service.engine.background.thread.join()  # Its last step may still write.


@contextmanager
def scratch(dialect, **settings):
    """A new home and workspace. Yields the store's folder, and a function that opens them."""
    # Windows lets go of a watched folder only a moment after the watch has ended.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=os.name == "nt") as name:
        home, workspace = Path(name).resolve() / "home", Path(name).resolve() / "workspace"
        opened = []

        def open_memory():
            opened.append(Embedded(workspace, options(dialect, **settings)))
            return opened[-1]

        with mock.patch.dict(os.environ, HOME=str(home), USERPROFILE=str(home)):
            try:
                yield store_root(dialect, home, workspace), open_memory
            finally:
                for memory in opened:
                    memory.close()
