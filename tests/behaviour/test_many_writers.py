"""An acknowledged write survives other writers, kills and cancellation."""

import asyncio
import contextlib
import itertools
import os
import random
import signal
import sys
from collections import Counter

import filelock
import pytest

from tests.support import frame
from tests.support.memory import DIALECTS, put, read, refused, tree
from tests.support.samples import SAMPLES

ROOMY = {"memoryCharLimit": 1_000_000}
dialects = pytest.mark.parametrize("dialect", DIALECTS)


@dialects
async def test_five_processes_lose_nothing(start, dialect):
    writers = await asyncio.gather(*(start(dialect, daemon=n == 0, **ROOMY) for n in range(5)))

    async def write(number, memory):
        for count in range(20):
            entry = await memory.add(f"w{number}-{count}", f"Entry {count} of writer {number}")
            if count % 5 == 0:
                await memory.act("archive/move", id=entry["id"])

    await asyncio.gather(*itertools.starmap(write, enumerate(writers)))
    expected = [f"Entry {count} of writer {number}" for count in range(20) for number in range(5)]
    for memory in (writers[0], await start(dialect)):
        assert sorted(await memory.texts()) == sorted(expected)
        assert len(await memory.texts(tier="archive")) == 20
    assert {change["author"] for change in await writers[1].changes(limit=999)} == {"tests"}
    if dialect == "notes":
        assert len(read(writers[0].root / "MEMORY.md").splitlines()) == 80


@pytest.mark.slow
@dialects
async def test_kills_under_load_lose_and_double_nothing(start, dialect):
    chance, numbers, acknowledged = random.Random(8), itertools.count(), {}

    async def write_one(memory):
        text = f"Entry {next(numbers)}."
        entry = await memory.add(text, text)
        acknowledged[text] = None
        await memory.act("archive/move", id=entry["id"])
        acknowledged[text] = "archive"

    async def write(memory):
        with contextlib.suppress(ConnectionError):
            while True:
                await write_one(memory)

    async def work_until_killed():
        for _ in range(6):
            memory = await start(dialect, **ROOMY)
            pid = (await memory.call("server/status"))["pid"]
            for _ in range(2):
                await write_one(memory)
            writing = asyncio.create_task(write(memory))
            await asyncio.sleep(chance.uniform(0.05, 0.4))
            os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))
            await writing

    await asyncio.gather(*(work_until_killed() for _ in range(3)))
    entries = await (await start(dialect)).entries()
    assert set(Counter(entry["text"] for entry in entries).values()) == {1}
    tiers = {entry["text"]: entry["tier"] for entry in entries}
    assert len(acknowledged) > 20
    assert all(tiers[text] == (tier or tiers[text]) for text, tier in acknowledged.items())


async def test_a_cancelled_write_is_still_whole(memory):
    entry = await memory.add("first", "Will be moved")
    with filelock.FileLock(memory.root / ".hme-ls.lock"):
        answer = memory.client.expect("move")
        memory.client.send_raw(
            frame({"id": "move", "method": "archive/move", "params": {"id": entry["id"]}})
        )
        memory.client.notify("$/cancelRequest", id="move")
        await asyncio.sleep(0.1)
        assert not answer.done()
    assert (await answer)["entry"]["tier"] == "archive"
    assert [e["tier"] for e in await memory.entries()] == ["archive"]


async def test_a_held_lock_stalls_no_reader(start):
    writer, reader = await start(daemon=True), await start(daemon=True)
    await writer.add("", "Already here")
    with filelock.FileLock(writer.root / ".hme-ls.lock"):
        waiting = asyncio.create_task(writer.add("", "Has to wait"))
        await asyncio.sleep(0.1)
        assert await reader.recall("already") == ["Already here"]
        assert not waiting.done()
    await waiting


@pytest.mark.skipif(sys.platform == "win32", reason="a watched folder cannot be moved")
async def test_a_store_that_is_deleted_or_switched_is_followed(memory, tmp_path):
    await memory.add("first", "Before the deletion")
    memory.root.rename(tmp_path / "trash")
    assert await memory.texts() == []
    assert not memory.root.exists()
    put(memory.root, SAMPLES[memory.dialect])
    switched = await memory.texts()
    await memory.add("second", "After the switch")
    assert sorted(await memory.texts()) == sorted([*switched, "After the switch"])
    await memory.act("memory/rollback", oldText="Before the deletion")
    assert len(await memory.texts()) == len(switched) + 2


@dialects
async def test_a_read_only_file_is_refused_by_name(start, dialect):
    memory = await start(dialect)
    put(memory.root, SAMPLES[dialect])
    name = "facts.md" if dialect == "layered" else "MEMORY.md"
    (memory.root / name).chmod(0o444)
    before = tree(memory.root)
    assert name in (await refused("read-only", memory.add("fresh", "New"))).message
    assert tree(memory.root) == before
    assert "add" not in [change["action"] for change in await memory.changes()]


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
async def test_a_full_disk_is_refused_and_loses_nothing(memory):
    import resource

    entry = await memory.add("first", "Kept " * 300)
    before, pid = tree(memory.root), (await memory.call("server/status"))["pid"]
    for size in (10, 1700):
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
        await refused("write-failed", memory.replace(entry, "Other " * 350))
        assert (tree(memory.root), await memory.texts()) == (before, [entry["text"]])
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    await memory.act("memory/rollback", id=(await memory.replace(entry, "Now it fits"))["id"])
    assert await memory.texts() == [entry["text"]]
