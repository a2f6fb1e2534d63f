"""The YAML library, for frontmatter that is more than `key: text` lines. Import it on demand."""

from collections.abc import Iterator, Sequence
from typing import Any

import yaml

MAX_DEPTH = 16


class Invalid(ValueError):
    def __init__(self, problem: str, line: int) -> None:
        super().__init__(problem)
        self.line = line


def load(source: str) -> Any:
    """The first value in `source`, with every scalar as text. Raises `Invalid`."""
    try:
        events: Iterator[yaml.Event] = yaml.parse(source, Loader=yaml.CBaseLoader)
        values = [_build(event, events, 0) for event in events if isinstance(event, yaml.NodeEvent)]
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise Invalid(problem, mark.line if mark else 0) from None
    return values[0] if values else None


def with_flow_item(source: str, key: str, new: Sequence[str]) -> str:
    """`metadata: {a: 1, b: 2}` with `new` for the item of `key`, and the others as they were."""
    line: Any = yaml.compose(source, yaml.BaseLoader)
    [(_, mapping)] = line.value
    items = [(k.value, source[k.start_mark.index : v.end_mark.index]) for k, v in mapping.value]
    kept = [*(item for name, item in items if name != key), *new]
    head, tail = source[: mapping.start_mark.index], source[mapping.end_mark.index :]
    return f"{head}{{{', '.join(kept)}}}{tail}" if mapping.flow_style else source


def _build(event: yaml.Event, events: Iterator[yaml.Event], depth: int) -> Any:
    """Build from events, which unlike `yaml.load` can stop at an alias or at great depth."""
    if isinstance(event, yaml.ScalarEvent):
        return event.value
    if isinstance(event, yaml.AliasEvent) or depth == MAX_DEPTH:
        problem = f"aliases, and nesting beyond {MAX_DEPTH} levels, are not read"
        raise yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)  # type: ignore[arg-type]
    items = []
    while not isinstance(child := next(events), yaml.CollectionEndEvent):
        items.append(_build(child, events, depth + 1))
    if isinstance(event, yaml.SequenceStartEvent):
        return items
    return dict(zip(map(str, items[::2]), items[1::2], strict=True))
