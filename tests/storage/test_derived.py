"""Derived data: a purge and an upgrade reach every kind, whoever owns it."""

import os

import pytest

from hme_ls.storage import derived, files
from hme_ls.storage.derived import Derived
from hme_ls.storage.state import State
from tests.support.embedded import scratch
from tests.support.memory import put, tree

SECRET = "The harbour gate opens with xyzzy"
QUESTION = "What opens the harbour gate?"


def test_purge_reaches_every_owner_and_spares_what_cannot_hold_the_text(home):
    state = State(str(home))
    held, other, project = (state.path(*p.split()) for p in ("stores a", "stores b", "projects p"))
    for owner in (held, other, state.root):
        assert Derived(state, derived.VECTORS, owner).write("all", b"\0\1", last_purge=b"")
    digests = Derived(state, derived.DIGESTS, project)
    digests.write("one", b"the gate code is 4711", last_purge=b"")
    digests.write("two", b"the tests pass", last_purge=b"")

    derived.purge(state, [held], lambda data: b"4711" in data)

    left = ["last-purge", "projects/p/derived/digests-1/two", "stores/b/derived/vectors-1/all"]
    assert list(tree(home / ".hme-ls")) == left


@pytest.mark.parametrize("kind", [derived.VECTORS, derived.DIGESTS], ids=lambda kind: kind.name)
def test_purge_erases_a_file_that_a_background_job_finishes_meanwhile(home, monkeypatch, kind):
    state = State(str(home))
    late = Derived(state, kind, state.root).path("late")
    staged, discard = files.stage(late, b"4711"), files.discard

    def finish_first(path):
        if path == staged:
            files.install(staged, late)
        discard(path)

    monkeypatch.setattr(files, "discard", finish_first)
    derived.purge(state, [], lambda data: b"4711" in data)
    assert list(tree(home / ".hme-ls")) == ["last-purge"]


def test_the_first_write_drops_files_of_other_versions(home):
    state = State(str(home))
    put(home / ".hme-ls", {"snapshots/old": "text", "derived/snapshots-0/old": "text"})
    Derived(state, derived.SNAPSHOTS, state.root).write("new", b"text", last_purge=b"")
    assert list(tree(home / ".hme-ls")) == ["derived/snapshots-1/new"]


def test_old_files_expire(home):
    state = State(str(home))
    digests = Derived(state, derived.DIGESTS, state.root)
    for name in ("new", "old"):
        digests.write(name, b"text", last_purge=b"")
    os.utime(digests.path("old"), (1000, 1000))
    digests.expire(3600)
    assert (digests.names(), digests.read("old")) == (["new"], None)


@pytest.mark.parametrize(
    ("method", "params"),
    [("memory/snapshot", {}), ("memory/remind", {"session": "s", "text": QUESTION})],
)
def test_a_request_that_a_purge_overtakes_leaves_no_copy(monkeypatch, method, params):
    with scratch("hme") as (root, open_memory):
        reader, purger = open_memory(), open_memory()
        tier = {"tier": "archive", "category": "facts"} if params else {"tier": "core"}
        purger.call("memory/write", action="add", content=SECRET, **tier)
        write = Derived.write

        def purge_first(self, name, *parts, **options):
            if b"xyzzy" in b"".join(parts):
                purger.call("memory/purge", entry=SECRET)
            return write(self, name, *parts, **options)

        monkeypatch.setattr(Derived, "write", purge_first)
        assert SECRET in reader.call(method, **params)["text"]
        reader.call("memory/remind", session="later", text="Is anything left?")
        assert purger.entries() == []
        assert not [path for path, data in tree(root.parents[2]).items() if b"xyzzy" in data]
