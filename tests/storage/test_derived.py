"""Derived data: a purge and an upgrade reach every kind, whoever owns it."""

import os

import pytest

from hme_ls.storage import derived, files
from hme_ls.storage.derived import Derived
from hme_ls.storage.state import State
from tests.support.memory import put, tree


def test_purge_reaches_every_owner_and_spares_what_cannot_hold_the_text(home):
    state = State(str(home))
    held, other, project = (state.path(*p.split()) for p in ("stores a", "stores b", "projects p"))
    for owner in (held, other, state.root):
        assert Derived(state, derived.VECTORS, owner).write("all", b"\0\1")
    digests = Derived(state, derived.DIGESTS, project)
    digests.write("one", b"the gate code is 4711")
    digests.write("two", b"the tests pass")

    derived.purge(state, [held], lambda data: b"4711" in data)

    left = ["projects/p/derived/digests-1/two", "stores/b/derived/vectors-1/all"]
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
    assert tree(home / ".hme-ls") == {}


def test_the_first_write_drops_files_of_other_versions(home):
    state = State(str(home))
    put(home / ".hme-ls", {"snapshots/old": "text", "derived/snapshots-0/old": "text"})
    Derived(state, derived.SNAPSHOTS, state.root).write("new", b"text")
    assert list(tree(home / ".hme-ls")) == ["derived/snapshots-1/new"]


def test_old_files_expire(home):
    state = State(str(home))
    digests = Derived(state, derived.DIGESTS, state.root)
    for name in ("new", "old"):
        digests.write(name, b"text")
    os.utime(digests.path("old"), (1000, 1000))
    digests.expire(3600)
    assert (digests.names(), digests.read("old")) == (["new"], None)
