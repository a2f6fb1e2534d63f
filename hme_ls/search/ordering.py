"""Reading a large array from its largest value down, without sorting all of it."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

_GROUP = 32


def descending(values: NDArray[np.float32], wanted: int) -> Iterator[int]:
    """The positions of the positive values, largest first. `wanted` are sorted at first."""
    # The n-th largest of the peaks of some groups has at least n values at or above it.
    groups = len(values) // _GROUP
    if wanted <= groups:
        peaks = np.maximum.reduce(values[: groups * _GROUP].reshape(_GROUP, groups))
        peaks.sort()
    done = 0
    while True:
        floor = max(peaks[-wanted], 0.0) if wanted <= groups else 0.0
        above = (values >= floor if floor else values > 0).nonzero()[0]
        order = above[(-values[above]).argsort(kind="stable")]
        for start in range(done, len(order), wanted):
            yield from order[start : start + wanted].tolist()
        if not floor:
            return
        done, wanted = len(order), wanted * 8
