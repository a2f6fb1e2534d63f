"""Storage under what it cannot control: a sandbox, a slow disk, a wrong clock, a polled folder."""

import asyncio
import os
import sys
import threading
import time

import pytest

from hme_ls.errors import Refusal
from hme_ls.storage import files
from hme_ls.storage.watch import Watcher
from tests.support import HME_LS, eventually
from tests.support.embedded import scratch
from tests.support.memory import Memory, put, read, refused, tree


@pytest.mark.skipif(sys.platform != "linux", reason="the sandbox is bubblewrap")
async def test_a_read_only_home_allows_what_drops_no_text(connect, home, workspace, require):
    box = [
        require("bwrap"),
        "--ro-bind",
        "/",
        "/",
        "--dev",
        "/dev",
        "--bind",
        *[str(workspace)] * 2,
    ]
    memory = Memory(await connect(command=[*box, *HME_LS]), "notes", home, workspace)
    note = await memory.add("deploy", 'Run "make ship": twice')
    await memory.call("memory/edit", id=note["id"], append="Then tag it")
    await memory.call("archive/move", id=note["id"])
    before = tree(workspace)
    await refused(
        "read-only", memory.call("memory/edit", id=note["id"], find="ship", replacement="")
    )
    await refused(
        "read-only", memory.call("memory/write", tier="archive", action="remove", id=note["id"])
    )
    await refused("read-only", memory.call("memory/purge", id=note["id"]))
    assert (tree(workspace), tree(home)) == (before, {})


def test_a_reader_does_not_wait_for_a_commit(monkeypatch):
    is_syncing, has_read = threading.Event(), threading.Event()

    def slow_sync(descriptor):
        is_syncing.set()
        assert has_read.wait(60)

    with scratch("hme") as (root, open_memory):
        memory = open_memory()
        memory.call("memory/write", tier="core", content="Old")
        memory.entries()
        monkeypatch.setattr(files, "sync", slow_sync)
        change = {"tier": "core", "action": "replace", "oldText": "Old", "content": "New"}
        writer = threading.Thread(target=memory.call, args=["memory/write"], kwargs=change)
        writer.start()
        is_syncing.wait(60)
        during = [entry["text"] for entry in memory.entries()]
        has_read.set()
        writer.join()
        assert (during, read(root / "MEMORY.md")) == (["Old"], "New §\n")


def test_order_does_not_come_from_the_clock():
    with scratch("hme") as (_, open_memory):
        memory, write = open_memory(), {"tier": "core", "action": "replace", "oldText": "Port"}
        memory.call("memory/write", tier="core", content="Port 1")
        memory._service.engine._clock = lambda: time.time() - 3600
        memory.call("memory/write", tier="core", content="Tabs", scope="global")
        memory.call("memory/write", content="Port 2", **write)
        changes = memory.call("memory/history")["changes"]
        assert [change["after"][0]["text"] for change in changes] == ["Port 2", "Tabs", "Port 1"]


def test_opening_a_store_clears_what_a_killed_writer_staged():
    with scratch("notes") as (root, open_memory):
        put(root, {"a.md": "Text", "ops/.hme-ls-staged-0123456789ab": "Half a te"})
        open_memory().entries()
        assert list(tree(root)) == ["a.md"]


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
def test_a_lock_that_is_a_link_leaves_its_target_alone():
    with scratch("hme") as (root, open_memory):
        put(root, {"MEMORY.md": "Kept §\n"})
        (root / ".hme-ls.lock").symlink_to(root / "MEMORY.md")
        with pytest.raises(Refusal):
            open_memory().call("memory/write", tier="core", content="New")
        assert read(root / "MEMORY.md") == "Kept §\n"


def test_an_edit_that_keeps_a_files_size_and_coarse_time_is_seen(monkeypatch):
    second, stamp = int(time.time()) * 10**9, files.stamp

    def coarse_stamp(path):
        fine = stamp(path)
        return fine and (second, second, *fine[2:])

    monkeypatch.setattr(files, "stamp", coarse_stamp)
    monkeypatch.setattr(time, "time_ns", lambda: second)
    with scratch("hme") as (root, open_memory):
        memory = open_memory()
        memory.call("memory/write", tier="core", content="Port 1")
        for text in ("Port 2", "Port 3"):
            put(root, {"MEMORY.md": f"{text} §\n"})
            assert [entry["text"] for entry in memory.entries()] == [text]


async def test_a_polled_folder_reports_a_second_edit_within_the_same_second(tmp_path, monkeypatch):
    monkeypatch.setenv("WATCHFILES_FORCE_POLLING", "1")
    file, watcher, seen = tmp_path / "note.md", Watcher(), []

    def save(text):
        put(tmp_path, {"note.md": text})
        os.utime(file, (1000, 1000))

    def heard(paths):
        if str(file) in paths:
            seen.append(read(file))
            if seen[-1] == "first":
                save("second")

    watcher.watch("key", {str(tmp_path): 0}, heard)
    try:
        await eventually(lambda: watcher.is_listening("key"))
        save("first")
        await eventually(lambda: "second" in seen)
    finally:
        watcher.close()


async def test_one_thread_hears_of_every_folder_even_one_that_is_made_anew(tmp_path):
    watcher, heard = Watcher(), set()
    folders = [tmp_path / str(number) for number in range(20)]
    threads = threading.active_count()
    try:
        for folder in folders:
            folder.mkdir()
            watcher.watch(folder, {str(folder): 0}, heard.update)
        await eventually(lambda: all(map(watcher.is_listening, folders)))
        assert threading.active_count() <= threads + 1
        folders[0].rmdir()
        folders[0].mkdir()
        await eventually(lambda: str(folders[0]) in heard)
        async with asyncio.timeout(30):
            while not {str(folder / "note.md") for folder in folders} <= heard:
                put(tmp_path, {f"{folder.name}/note.md": "Text" for folder in folders})
                await asyncio.sleep(0.1)
    finally:
        watcher.close()
