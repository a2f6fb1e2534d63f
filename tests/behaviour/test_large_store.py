"""What a large store keeps between calls and between runs never changes an answer."""

import os

import pytest

from hme_ls.storage.parse_cache import WORTH_SAVING
from tests.support.embedded import scratch
from tests.support.memory import put


def fill(root, count):
    notes = {f"n{n}.md": f"---\ntitle: Title {n}\n---\nNote {n}\r\nends here" for n in range(count)}
    notes |= {f"n{n}.md": f"Note number {n}" for n in range(0, count, 2)}
    pointers = "".join(f"- [n{n}](n{n}.md) — hook\n" for n in range(count))
    put(root, notes | {"MEMORY.md": f"## Notes\n- A fact\n  wrapped\n{pointers}"})
    for name in notes:
        os.utime(root / name, (10**9, 10**9))


def test_a_saved_parse_is_used_and_corrected_by_the_files():
    with scratch("notes") as (root, open_memory):
        fill(root, WORTH_SAVING)
        first = open_memory().entries()
        [cache] = (root.parents[3] / "home").rglob("parsed-notes-*/*")
        saved = cache.read_bytes()
        assert open_memory().entries() == first
        (root / "n1.md").unlink()
        put(root, {"n2.md": "Note number X", "new.md": "Fresh"})
        memory = open_memory()
        from_cache = memory.entries(), memory.call("memory/snapshot")
        assert memory.call("memory/read", name="Title 7", peek=True)["entry"]["name"] == "n7"
        assert cache.read_bytes() == saved
        cache.write_bytes(saved[: len(saved) // 2])
        memory = open_memory()
        assert (memory.entries(), memory.call("memory/snapshot")) == from_cache
        assert {"Note number X", "Fresh"} <= {entry["text"] for entry in from_cache[0]}


@pytest.mark.parametrize("dialect", ["notes", "layered"])
def test_the_snapshot_after_each_change_is_what_a_new_process_gives(dialect):
    with scratch(dialect) as (root, open_memory):
        if dialect == "notes":
            fill(root, 300)
        else:
            facts = "".join(f"## n{n}\nNote {n}\n\n" for n in range(300))
            put(root, {"facts.md": f"# [Facts - L2]\n{facts}", "sops/cold.md": "# cold\nSteps"})
        memory = open_memory()
        note = {"tier": "note", "content": "Text", "evidence": "seen"}
        steps = [("memory/write", note | {"name": f"new{n}"}) for n in range(5)]
        steps += [
            ("memory/write", note | {"action": "replace", "name": "n299"}),
            ("archive/move", {"name": "n0"}),
            ("archive/restore", {"name": "n0"}),
        ]
        for method, params in steps:
            memory.call("memory/snapshot")
            memory.call(method, **params)
            fresh = open_memory()
            assert memory.call("memory/snapshot") == fresh.call("memory/snapshot")
            assert fresh.call("memory/reindex")["repaired"] == []
