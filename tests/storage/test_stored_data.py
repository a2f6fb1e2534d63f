"""What version 0.1 stored opens whole. Later versions add folders to `stored/`, and change none.

Each folder is a home and a workspace as the server left them, with what it then answered. Only the
two things that depend on where they lie are placeholders: their folder, and each store's key.
"""

import hashlib
import json
import os
import re
from pathlib import Path

import pytest

from tests.support.memory import put, tree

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
    put(root, files)
    client = await connect()
    for method, params, expected in exchanges:
        assert_holds(await client.request(method, params), expected)
