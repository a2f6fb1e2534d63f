"""What a benchmark yields, and how it times things."""

import time
from collections.abc import Callable, Iterator, Sequence
from statistics import median
from typing import Any, Literal

import msgspec


class Figure(msgspec.Struct, tag=True):
    """A measurement and its target.

    `faster` wants the peer's value to be `bound` times ours or more, `within` wants ours to be at
    most `bound` times the peer's, and `under` wants ours below `bound`.
    """

    work: str
    value: float
    unit: str = "ms"
    peer: str = ""
    peer_value: float = 0.0
    rule: Literal["faster", "within", "under"] = "under"
    bound: float = 0.0

    def faster(self, bound: float, peer: str, value: float) -> "Figure":
        return Figure(self.work, self.value, self.unit, peer, value, "faster", bound)

    def within(self, bound: float, peer: str, value: float) -> "Figure":
        return Figure(self.work, self.value, self.unit, peer, value, "within", bound)

    def under(self, bound: float) -> "Figure":
        return Figure(self.work, self.value, self.unit, bound=bound)

    @property
    def ratio(self) -> float:
        if self.rule == "faster":
            return self.peer_value / self.value
        return self.value / (self.peer_value if self.rule == "within" else self.bound)

    @property
    def is_met(self) -> bool:
        if self.rule == "under":
            return self.value < self.bound
        return self.ratio >= self.bound if self.rule == "faster" else self.ratio <= self.bound


class Cell(msgspec.Struct, tag=True):
    """The time of one feature, through one interface, on one store."""

    interface: str
    feature: str
    store: str
    milliseconds: float


class Gap(msgspec.Struct, tag=True):
    """Work that was not measured."""

    work: str
    reason: str
    is_failure: bool = False


Result = Figure | Cell | Gap
Results = Iterator[Result]


def timed(work: Callable[..., object], /, *arguments: Any, **keywords: Any) -> float:
    """Milliseconds by the wall clock."""
    start = time.perf_counter()
    work(*arguments, **keywords)
    return (time.perf_counter() - start) * 1000


def race(
    runners: Sequence[Callable[[Any], float]], inputs: Sequence[Any], turn: int = 1
) -> list[float]:
    """The median that each runner reports. They take turns, `turn` inputs at a time, so that a
    change in the machine's load falls on all of them."""
    times: list[list[float]] = [[] for _ in runners]
    for start in range(0, len(inputs), turn):
        for runner, taken in zip(runners, times, strict=True):
            taken += map(runner, inputs[start : start + turn])
    return list(map(median, times))
