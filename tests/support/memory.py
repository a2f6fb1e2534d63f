"""Short ways to say what the behaviour tests say most often."""

import json
import os
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.rpc import RpcError

LAYERED = {"defaultNamespace": "team"}
DIALECTS = ["hme", "notes", "layered"]


class Memory:
    """A client that keeps entries in one dialect: core facts for `hme`, and notes otherwise."""

    def __init__(self, client, dialect, home, workspace):
        self.client, self.dialect = client, dialect
        self.tier = "core" if dialect == "hme" else "note"
        self.root = store_root(dialect, home, workspace)

    async def call(self, method, **params):
        return await self.client.request(method, params)

    async def act(self, method, **params):
        return (await self.call(method, **params))["entry"]

    async def add(self, name, text, **params):
        note = {} if self.dialect == "hme" else {"name": name, "evidence": "ran it"}
        return await self.act("memory/write", tier=self.tier, content=text, **note | params)

    async def replace(self, entry, text, **params):
        params |= {"action": "replace", "tier": entry["tier"], "id": entry["id"]}
        return await self.act("memory/write", content=text, **params)

    async def remove(self, entry):
        return await self.act("memory/write", action="remove", tier=entry["tier"], id=entry["id"])

    async def entries(self, **filters):
        return (await self.call("memory/list", **filters))["entries"]

    async def texts(self, **filters):
        return [entry["text"] for entry in await self.entries(**filters)]

    async def recall(self, query, **params):
        return [hit["text"] for hit in (await self.call("recall", query=query, **params))["hits"]]

    async def snapshot(self):
        return (await self.call("memory/snapshot"))["text"]

    async def shows(self, entry):
        return (entry["name"] or entry["text"]) in await self.snapshot()

    async def changes(self, **params):
        return (await self.call("memory/history", **params))["changes"]


def store_root(dialect, home, workspace):
    if dialect == "layered":
        return home / ".dsh" / "memory" / "team"
    return workspace / ".dsh" / "hme" / ("notes" if dialect == "notes" else "")


def options(dialect, **others):
    return (LAYERED if dialect == "layered" else {}) | others


async def refused(reason, request):
    """The error of a request that must be refused for `reason`, or fail with that code."""
    with pytest.raises(RpcError) as caught:
        await request
    error = caught.value
    assert (error.code, error.reason) == (
        (-32803, reason) if isinstance(reason, str) else (reason, None)
    ), error.message
    return error


def put(folder, files):
    """Write files exactly as given: text as UTF-8, bytes as they are, anything else as JSON."""
    for name, content in files.items():
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=2, ensure_ascii=False)
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        # Not emptied first: a server that looked just then would record a removal.
        with path.open("r+b" if path.exists() else "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.truncate()


def tree(folder):
    """The bytes of every file under a folder, apart from our locks."""
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    files = {}
    for path in sorted(paths):
        if path.is_file() and path.name != ".hme-ls.lock":
            with suppress(FileNotFoundError):  # A running server has renamed what it staged.
                files[path.relative_to(folder).as_posix()] = path.read_bytes()
    return files


def read(path):
    return path.read_bytes().decode()
