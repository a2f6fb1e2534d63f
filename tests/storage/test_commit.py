"""Failures and races in the middle of a commit."""

import errno
import os

import pytest

from hme_ls.errors import Refusal
from hme_ls.storage import files
from tests.support.embedded import scratch
from tests.support.memory import put, read, tree
from tests.support.samples import HME


def before_each(monkeypatch, function, hook):
    real = getattr(files, function)

    def hooked(*arguments, **options):
        hook(*arguments)
        return real(*arguments, **options)

    monkeypatch.setattr(files, function, hooked)


@pytest.mark.parametrize("function", ["stage", "install"])
@pytest.mark.parametrize(
    ("number", "reason"),
    [(errno.ENOSPC, "write-failed"), (errno.EROFS, "read-only"), (errno.EACCES, "read-only")],
)
def test_a_failure_at_the_second_file_leaves_the_first_as_it_was(
    monkeypatch, function, number, reason
):
    def fail(*arguments):
        if any(str(argument).endswith("MEMORY.md") for argument in arguments):
            raise OSError(number, os.strerror(number), "MEMORY.md")

    with scratch("hme") as (root, open_memory):
        put(root, HME)
        before = tree(root)
        before_each(monkeypatch, function, fail)
        with pytest.raises(Refusal, match=r"MEMORY\.md") as caught:
            open_memory().call("archive/move", oldText="pnpm")
        assert (caught.value.reason, tree(root)) == (reason, before)
        assert open_memory().call("memory/history")["changes"] == []


@pytest.mark.parametrize("function", ["stage", "install"])
def test_a_program_that_ignores_the_lock_keeps_its_line(monkeypatch, function):
    def interfere(*arguments):
        if "Theirs" not in read(root / "MEMORY.md"):
            put(root, {"MEMORY.md": read(root / "MEMORY.md") + "Theirs §\n"})

    with scratch("hme") as (root, open_memory):
        put(root, HME)
        before_each(monkeypatch, function, interfere)
        open_memory().call("archive/move", oldText="pnpm")
        assert read(root / "MEMORY.md") == HME["MEMORY.md"].partition("\n")[2] + "Theirs §\n"
        assert read(root / "archive.md").count("pnpm") == 1


def test_a_change_that_the_stamp_misses_is_not_overwritten(monkeypatch):
    with scratch("hme") as (root, open_memory):
        put(root, {"MEMORY.md": "one §\n"})
        real = files.stamp
        monkeypatch.setattr(files, "stamp", lambda path: real(path) and (1, 1, *real(path)[2:]))
        memory = open_memory()
        memory.entries()
        put(root, {"MEMORY.md": "two §\n"})
        memory.call("memory/write", tier="core", content="three")
        assert read(root / "MEMORY.md") == "two §\nthree §\n"
