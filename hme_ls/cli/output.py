"""Writing for a pipe. Every stored character that the command line prints passes through here."""

import contextlib
import json
from collections.abc import Iterable, Sequence
from typing import TextIO

Span = str | tuple[str, str]
"""Text, or text and the style that it has on a terminal."""
Cell = Span | list[Span]

_C0 = [*range(0x20)]
# What else can drive a terminal or reorder a line: DEL, C1, separators and direction overrides.
_OTHER = [*range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A)]
# One character for one, so that a snapshot stays within its budget.
_IN_TEXT = {code: 0x2400 + code for code in _C0 if chr(code) not in "\t\n"}
_IN_TEXT |= dict.fromkeys(_OTHER, 0xFFFD)
_IN_LINE = _IN_TEXT | dict.fromkeys(b"\t\n", ord(" "))
_IN_JSON = {code: f"\\u{code:04x}" for code in _OTHER}


def visible(text: str, *, lines: bool = False) -> str:
    """`text` with a harmless sign for each control character, on one line unless `lines`."""
    return text.translate(_IN_TEXT if lines else _IN_LINE)


def spans(cell: Cell) -> list[tuple[str, str]]:
    styled = (
        (s, "") if isinstance(s, str) else s for s in (cell if isinstance(cell, list) else [cell])
    )
    return [(visible(text), style) for text, style in styled]


class Output:
    is_terminal = False

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def line(self, *parts: Span) -> None:
        self._stream.write(_plain(list(parts)) + "\n")

    def text(self, text: str) -> None:
        """Whole lines, as they are."""
        self._stream.write(visible(text.removesuffix("\n"), lines=True) + "\n" if text else "")

    def table(self, rows: Iterable[Sequence[Cell]], *, indent: int = 0, clip: bool = False) -> None:
        """On a terminal, the last column wraps, or with `clip` is cut at the edge."""
        for row in rows:
            self._stream.write(" " * indent + "\t".join(map(_plain, row)) + "\n")

    def json(self, value: object) -> None:
        self.text(json.dumps(value, ensure_ascii=False, indent=2).translate(_IN_JSON))

    def working(self, label: str) -> contextlib.AbstractContextManager[None]:
        """Show that work is going on, if it takes long and someone is watching."""
        return contextlib.nullcontext()


def _plain(cell: Cell) -> str:
    return "".join(text for text, _ in spans(cell))
