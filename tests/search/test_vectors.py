import numpy as np
import pytest

from hme_ls.search.vectors import Closeness, VectorIndex

EAST, NORTH = np.eye(2, dtype=np.float32)


@pytest.mark.parametrize("changes", [1, 200], ids=["before a sweep", "after some"])
def test_what_was_removed_or_replaced_counts_for_nothing(changes):
    index = VectorIndex(2)
    index.put("kept", [EAST, EAST])
    for _ in range(changes):
        index.put("removed", [EAST])
        index.put("replaced", [EAST])
    index.put("removed", [])
    index.put("replaced", [NORTH])

    closeness = Closeness([index], EAST, unrelated=0.0)
    assert [closeness.of(key) for key in ("kept", "removed", "replaced")] == [1, None, 0]
    assert closeness.usual == 0.5
