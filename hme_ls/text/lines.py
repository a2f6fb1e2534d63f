"""Lines of text: splitting, counting and shortening them, and finding those that changed."""

import io
import re

_NOT_SPACE = re.compile(r"\S")
_LINE_BREAK = re.compile(r"[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_MOST_COMPARED = 32_768
"""Characters at a time. Each part is copied, which is quick while it fits the processor's cache."""


def split_lines(text: str) -> list[str]:
    """Lines with their ends, broken where editors break them: not at U+2028 or a form feed."""
    return io.StringIO(text, newline="").readlines()


def count_lines(text: str) -> int:
    lone_returns = text.count("\r") - text.count("\r\n") if "\r" in text else 0
    return text.count("\n") + lone_returns + (text[-1:] not in "\r\n")


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def one_line(text: str) -> str:
    """`text` with everything that any reader takes for a line break turned into a space."""
    if text.isprintable():
        return text.strip()
    return " ".join(filter(None, map(str.strip, _LINE_BREAK.split(text))))


def paragraphs(text: str, start: int = 0) -> str:
    """The text from `start` as entries hold it: LF line ends, and no blank lines around it."""
    if "\r" in text:
        text, start = with_line_feeds(text[start:]), 0
    # Found by offsets, since each copy of a long note takes as much memory again.
    first, end = _NOT_SPACE.search(text, start), len(text)
    if first is None:
        return ""
    while text[end - 1].isspace():
        end -= 1
    return text[max(text.rfind("\n", start, first.start()) + 1, start) : end]


def shorten(text: str, size: int) -> str:
    """One line of at most `size` characters."""
    line = one_line(text[: size * 4])
    return line if len(line) <= size else line[: size - 1].rstrip() + "…"


def utf16_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


def changed_span(before: str, after: str) -> tuple[int, int, int]:
    """The whole lines that differ: where they start, and where they end in each text."""
    shortest = min(len(before), len(after))
    start = before.rfind("\n", 0, _shared_length(before, after, shortest, at_end=False)) + 1
    tail = _shared_length(before, after, shortest - start, at_end=True)
    if not all(len(text) == tail or text[-tail - 1] == "\n" for text in (before, after)):
        line_end = before.find("\n", len(before) - tail)
        tail = 0 if line_end < 0 else len(before) - line_end - 1
    return start, len(before) - tail, len(after) - tail


def _shared_length(a: str, b: str, most: int, *, at_end: bool) -> int:
    """How much two texts share at one end, found by bisection so that C does the comparing."""
    if not at_end and most == len(a) and b.startswith(a):
        return most
    low, high = 0, most
    while low < high:
        middle = min((low + high + 1) // 2, low + _MOST_COMPARED)
        if at_end:
            same = a.startswith(b[len(b) - middle : len(b) - low], len(a) - middle)
        else:
            same = a.startswith(b[low:middle], low)
        low, high = (middle, high) if same else (low, middle - 1)
    return low
