"""An entry on its way to another store is never out of a reader's sight."""

import pytest

from hme_ls.storage.store import Store
from tests.support.embedded import scratch
from tests.support.memory import put


@pytest.mark.parametrize(
    ("dialect", "there", "back"),
    [("notes", "archive/move", "archive/restore"), ("hme", "memory/promote", "memory/rollback")],
)
def test_the_store_that_gains_it_is_published_first(dialect, there, back, monkeypatch):
    publish, gains = Store.publish, []

    def spy(store, draft, *rest):
        saved = store.contents
        gains.append(len(draft.entries) + draft.live_count > len(saved.entries) + saved.live_count)
        publish(store, draft, *rest)

    monkeypatch.setattr(Store, "publish", spy)
    with scratch(dialect) as (root, open_memory):
        put(root, {"MEMORY.md": "- Zebras cross here\n"})
        memory = open_memory()
        memory.call(there, oldText="Zebras")
        memory.call(back, oldText="Zebras")
    assert gains == [True, False, True, False]
