"""The part of an entry to show for a text. It is masked before it is cut."""

from hme_ls.model import Entry
from hme_ls.search.cutting import PASSAGE_LENGTH
from hme_ls.text import credentials

_MARGIN = 20_000
"""Characters masked on either side of a passage: half a credential has no shape to find it by."""
_LONGEST_QUERY = 2000


def best_lines(entry: Entry, text: str, size: int, offset: int | None = None) -> str:
    """An entry whole if it fits in `size` characters, else its line or two that best match `text`.

    `offset` is that of a `Match`. Without it, the start of a very long entry stands for all.
    """
    return excerpt(entry, text, size - len("……"), offset)[0]


def best_lines_of(masked: str, text: str, size: int) -> str:
    """The same of an excerpt, which has been masked."""
    return masked if len(masked) <= size else _cut(masked, text, size - len("……"))[0]


def excerpt(entry: Entry, text: str, size: int, offset: int | None = None) -> tuple[str, int]:
    """At most `size` characters and two ellipses, and the line of the file on which they start."""
    first = max((offset or 0) - _MARGIN, 0)
    around = entry.text[first : first + PASSAGE_LENGTH + 2 * _MARGIN]
    masked = credentials.mask(around)
    if len(masked) <= size:
        return masked, entry.line
    if offset is None and len(around) < len(entry.text):
        masked = masked[:-_MARGIN] or masked[:size]
    near = None if offset is None else offset - first
    if near is not None and masked != around:
        near = len(credentials.mask(around[:near]))
    shown, start = _cut(masked, text, size, near)
    if not first + start:
        return shown, entry.line
    lines_above = entry.text.count("\n", 0, first) + masked.count("\n", 0, start)
    return shown, _first_line(entry) + lines_above


def _cut(masked: str, text: str, size: int, near: int | None = None) -> tuple[str, int]:
    from hme_ls.search.excerpt import excerpt

    if len(text) > _LONGEST_QUERY:
        text = f"{text[: _LONGEST_QUERY // 2]}\n{text[-_LONGEST_QUERY // 2 :]}"
    return excerpt(masked, text, size, near)


def _first_line(entry: Entry) -> int:
    """Where the entry's text starts, below any frontmatter or heading."""
    source = entry.source.replace("\r\n", "\n")
    start = source.rfind(entry.text)
    return entry.line + (source.count("\n", 0, start) if start >= 0 else 0)
