"""What each version stored opens whole. Later versions add folders to `stored/`, and change none.

Each folder is a home and a workspace as the server left them, with what it then answered. Only
what depends on where they lie is a placeholder: their folder and, for 0.1, each store's key.
"""

import hashlib
import json
import os
import re
from pathlib import Path

import pytest

from tests.support.memory import DIALECTS, Memory, put, read, tree

STORED = Path(__file__).parent / "stored"
STORES = {
    "project-hme": "workspace/.dsh/hme",
    "project-notes": "workspace/.dsh/hme/notes",
    "project-layered": "home/.dsh/memory/team",
    "global-hme": "home/.dsh/hme",
    "global-notes": "home/.dsh/hme/notes",
    "global-layered": "home/.dsh/memory",
}


def placed(text, root):
    for store, folder in STORES.items():
        spelling = f"{store.partition('-')[2]}:{os.path.normcase(root / folder)}"
        key = hashlib.blake2b(spelling.encode(), digest_size=8).hexdigest()
        text = text.replace(f"@{store}@-", f"{key[:8]}-").replace(f"@{store}@", key)
    return re.sub(r'"@root@/([^"]*)"', lambda path: json.dumps(str(root / path[1])), text)


def assert_holds(answer, expected):
    """A later version may say more, but nothing else."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(answer[key], value)
    elif isinstance(expected, list):
        for pair in zip(answer, expected, strict=True):
            assert_holds(*pair)
    else:
        assert answer == expected


@pytest.mark.parametrize("stored", sorted(STORED.iterdir()), ids=lambda folder: folder.name)
async def test_stored_data_opens_whole(stored, connect, home):
    root = home.parent
    files = {placed(name, root): placed(data.decode(), root) for name, data in tree(stored).items()}
    exchanges = json.loads(files.pop("answers.json"))
    for folder in files.pop("empty-folders.txt", "").splitlines():  # Git keeps none.
        (root / folder).mkdir(parents=True)
    put(root, files)
    client = await connect()
    for method, params, expected in exchanges:
        assert_holds(await client.request(method, params), expected)


@pytest.mark.parametrize("dialect", DIALECTS)
async def test_the_history_of_0_1_can_be_rolled_back_and_purged(dialect, connect, home):
    root = home.parent
    stored = tree(STORED / f"0.1-{dialect}")
    del stored["answers.json"]
    put(root, {placed(name, root): placed(data.decode(), root) for name, data in stored.items()})
    memory = Memory(await connect(), dialect, home, root / "workspace")
    [removal] = [change for change in await memory.changes() if change["action"] == "remove"]
    [removed] = removal["before"]
    assert not list(home.rglob("history.jsonl"))
    entry = await memory.act("memory/rollback", id=removed["id"])
    assert (entry["text"], entry["path"]) == (removed["text"], removed["path"])
    await memory.call("memory/purge", id=entry["id"])
    assert not [name for name, data in tree(root).items() if entry["text"].encode() in data]


async def test_a_fact_that_0_1_removed_returns_under_its_heading(connect, home):
    root, core = home.parent, "workspace/.dsh/hme/MEMORY.md"
    fact = {"id": "@project-hme@-0123456789ab", "path": f"@root@/{core}", "tier": "core", "line": 1}
    fact |= {"text": "force-push", "source": "- force-push\n"}
    removal = {"id": "c", "at": 1, "action": "remove", "author": {"name": "tests"}}
    line = json.dumps(removal | {"before": [fact], "after": []})
    log = placed("home/.hme-ls/stores/@project-hme@/history.jsonl", root)
    put(root, {log: placed(line, root), core: "## Never do\n- deploy on Fridays\n"})
    await (await connect()).request("memory/rollback", oldText="force-push")
    assert read(root / core) == "## Never do\n- force-push\n- deploy on Fridays\n"
