"""Work that yields after each short step, for the background queue, and returns a result."""

from collections.abc import Generator
from typing import TypeVar

Result = TypeVar("Result")
Steps = Generator[None, None, Result]


def finished(steps: Steps[Result]) -> Result:
    """Take all the steps now."""
    while True:
        try:
            next(steps)
        except StopIteration as end:
            result: Result = end.value
            return result
