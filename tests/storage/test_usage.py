"""Counting reads while they are being saved."""

from hme_ls.storage.state import State
from tests.support.embedded import scratch
from tests.support.memory import put


def test_a_read_counts_once_at_each_moment_of_its_saving(monkeypatch):
    with scratch("notes") as (root, open_memory):
        put(root, {"deploy.md": "Migrate first."})
        memory, rewrite, seen = open_memory(), State.rewrite, []
        engine = memory.client.service.engine
        engine.background.close()  # So that only this test saves.
        engine.background.thread.join()

        def look():
            seen.append(memory.call("memory/read", name="deploy", peek=True)["uses"])

        def rewrite_and_look(*arguments):
            look()
            rewrite(*arguments)
            look()

        memory.call("memory/read", name="deploy")
        with monkeypatch.context() as patched:
            patched.setattr(State, "rewrite", rewrite_and_look)
            engine.save_usage()
        look()
        assert seen == [1, 1, 1]
