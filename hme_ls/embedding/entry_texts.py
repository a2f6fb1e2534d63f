"""Which texts of an entry get a vector."""

import re
from itertools import islice

from hme_ls.model import Entry, in_context
from hme_ls.search.cutting import passages, utf8

_PASSAGE_BYTES = 700
"""Bytes come nearer to tokens than characters do, whatever the script."""
_MOST_PASSAGES = 128
"""The rest of a longer note is found by its words."""
_JOINTS = re.compile(r"[-_]+")


def texts_to_encode(entry: Entry) -> list[str]:
    """A fact under its headings. For a note its description, then each passage, behind its name."""
    if entry.name is None:
        return [text for _, text in _cut(in_context(entry))]
    name = _JOINTS.sub(" ", entry.name)
    texts = [entry.description, *(text for _, text in _cut(entry.text))]
    return [f"{name}: {text}"[: _PASSAGE_BYTES * 2] for text in texts]


def offset_of_row(entry: Entry, row: int) -> int:
    """About where in the entry's text the `row`th of its `texts_to_encode` starts."""
    offsets = [0] * (entry.name is not None) + [offset for offset, _ in _cut(entry.text)]
    return offsets[min(row, len(offsets) - 1)]


def _cut(text: str) -> list[tuple[int, str]]:
    text = text[: _PASSAGE_BYTES * _MOST_PASSAGES]
    size = _PASSAGE_BYTES if text.isascii() else _PASSAGE_BYTES * len(text) // len(utf8(text))
    return [(at, part.strip()) for at, part in islice(passages(text, size), _MOST_PASSAGES)]
