"""A kill at every step of every change leaves the old state or the new one."""

import itertools

import pytest

from tests.storage.crashing import crash
from tests.support.embedded import scratch
from tests.support.memory import options, put, read, tree
from tests.support.samples import SAMPLES

NOTE = {"tier": "note", "evidence": "seen", "content": "New text"}
CHANGES = {
    "hme": [
        ("archive/move", {"oldText": "pnpm"}),
        ("archive/restore", {"oldText": "8080"}),
        ("memory/write", {"tier": "core", "content": "New", "demote": ["pnpm"]}),
        ("memory/promote", {"oldText": "pnpm"}),
    ],
    "notes": [
        ("archive/move", {"name": "deploy"}),
        ("archive/move", {"oldText": "Frankfurt"}),
        ("memory/write", NOTE | {"name": "fresh"}),
        ("memory/write", NOTE | {"name": "deploy", "action": "replace", "description": "Other"}),
        ("memory/write", {"tier": "note", "name": "deploy", "action": "remove"}),
        ("memory/promote", {"name": "deploy"}),
    ],
    "layered": [
        ("archive/move", {"name": "ports"}),
        ("archive/restore", {"name": "old host"}),
        ("memory/write", NOTE | {"name": "fresh"}),
        ("memory/write", NOTE | {"name": "ports", "action": "replace"}),
        ("memory/write", {"tier": "note", "name": "Release steps", "action": "remove"}),
        ("memory/promote", {"name": "ports"}),
        ("memory/rollback", {"name": "ports"}),
        ("candidate/accept", {"candidate": "pending-1577934245000-abc123.md", "name": "fresh"}),
    ],
}
CASES = [
    pytest.param(
        dialect,
        *change,
        id=f"{dialect}-{number}",
        marks=[pytest.mark.slow] * (number > 0 or dialect != "hme"),
    )
    for dialect, changes in CHANGES.items()
    for number, change in enumerate(changes)
]


def state(memory, root):
    entries = [
        [e.get(f) for f in ("scope", "tier", "name", "text", "evidence")] for e in memory.entries()
    ]
    indexes = [data for name, data in tree(root).items() if name in ("MEMORY.md", "index.txt")]
    return repr([entries, indexes, len(memory.call("candidate/list")["candidates"])])


@pytest.mark.parametrize(("dialect", "method", "params"), CASES)
def test_a_change_is_whole_or_absent(dialect, method, params):
    with scratch(dialect) as (root, open_memory):
        put(root, SAMPLES[dialect])
        old, states = state(open_memory(), root), []
    for step in itertools.count():
        with scratch(dialect) as (root, open_memory):
            put(root, SAMPLES[dialect])
            was_killed = crash(options(dialect), method, params, step)
            memory = open_memory()
            states.append(state(memory, root))
            memory.call(
                "memory/write",
                **{"tier": "core", "content": "x"} if dialect == "hme" else NOTE | {"name": "x"},
            )
            assert not [name for name in tree(root) if name.startswith(".hme-ls")]
        if not was_killed:
            break
    assert [key for key, _ in itertools.groupby(states)] == [old, states[-1]]


@pytest.mark.parametrize(
    ("dialect", "edited"),
    [
        ("hme", "MEMORY.md"),
        pytest.param("hme", "archive.md", marks=pytest.mark.slow),
        pytest.param("notes", "MEMORY.md", marks=pytest.mark.slow),
    ],
)
def test_recovery_keeps_a_later_hand_edit(dialect, edited):
    method, params = CHANGES[dialect][0 if dialect == "hme" else 2]
    for step in itertools.count():
        with scratch(dialect) as (root, open_memory):
            put(root, SAMPLES[dialect])
            was_killed = crash(options(dialect), method, params, step)
            put(root, {edited: read(root / edited) + "- Typed by hand §\n"})
            texts = [entry["text"] for entry in open_memory().entries()]
            assert sum("Typed by hand" in text for text in texts) == 1
            if dialect == "hme":
                assert texts.count("Uses pnpm, not npm") == 1
            else:
                assert texts.count("New text") == read(root / edited).count("(fresh.md)")
        if not was_killed:
            break
