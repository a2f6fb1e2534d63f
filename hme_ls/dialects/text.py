"""Small conversions of text that all dialects must make in the same way."""

import hashlib
import io
import re
import unicodedata
from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache
from itertools import count

_LINE_BREAK = re.compile(r"[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_TYPE_PREFIX = re.compile(r"^(?:user|feedback|project|reference)-")
_DEVICE_NAME = re.compile(r"con|prn|aux|nul|(?:com|lpt)\d")
_SLUG_LENGTH = 48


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
    return " ".join(filter(None, map(str.strip, _LINE_BREAK.split(text))))


def paragraphs(text: str) -> str:
    """A note's text as entries hold it: LF line ends, and no blank lines around it."""
    text = with_line_feeds(text).rstrip()
    indent = len(text) - len(text.lstrip())
    return text[text.rfind("\n", 0, indent) + 1 :]


def shorten(text: str, size: int) -> str:
    """One line of at most `size` characters."""
    line = one_line(text[: size * 4])
    return line if len(line) <= size else line[: size - 1].rstrip() + "…"


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def fold_spacing(text: str) -> str:
    return " ".join(composed(text).split())


def fold_name(name: str) -> str:
    """A name without the differences that links ignore: case, `_` and `-`, `.md`."""
    return composed(name).strip().casefold().removesuffix(".md").replace("_", "-")


@lru_cache(maxsize=1 << 15)
def bare_name(name: str) -> str:
    """A folded name without the prefix that states a note's type."""
    return _TYPE_PREFIX.sub("", fold_name(name))


def slug(name: str) -> str:
    return re.sub(r"[\W_]+", "-", composed(name).lower()).strip("-")[:_SLUG_LENGTH] or "entry"


def free_stem(stem: str, is_taken: Callable[[str], bool]) -> str:
    """`stem`, numbered if need be, as a file name that is free and that Windows accepts too."""
    numbered = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in numbered if not (is_taken(name) or _DEVICE_NAME.fullmatch(name)))


def digest(text: str, size: int = 6) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=size).hexdigest()


def utf16_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


def to_iso(time: float) -> str:
    moment = datetime.fromtimestamp(time, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def from_iso(value: object) -> float:
    """The time in an ISO string, or 0 if there is none."""
    if not value or not isinstance(value, str):
        return 0.0
    try:
        moment = datetime.fromisoformat(value)
    except ValueError:
        return 0.0
    is_plausible = 1970 < moment.year < 3000
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if is_plausible else 0.0


def changed_span(before: str, after: str) -> tuple[int, int, int]:
    """The whole lines that differ: where they start, and where they end in each text."""
    start = before.rfind("\n", 0, _shared_length(before, after, at_end=False)) + 1
    tail = _shared_length(before[start:], after[start:], at_end=True)
    if not all(len(text) == tail or text[-tail - 1] == "\n" for text in (before, after)):
        line_end = before.find("\n", len(before) - tail)
        tail = 0 if line_end < 0 else len(before) - line_end - 1
    return start, len(before) - tail, len(after) - tail


def _shared_length(a: str, b: str, *, at_end: bool) -> int:
    """How much two texts share at one end, found by bisection so that C does the comparing."""
    low, high = 0, min(len(a), len(b))
    while low < high:
        middle = (low + high + 1) // 2
        if at_end:
            same = a.startswith(b[len(b) - middle : len(b) - low], len(a) - middle)
        else:
            same = a.startswith(b[low:middle], low)
        low, high = (middle, high) if same else (low, middle - 1)
    return low
