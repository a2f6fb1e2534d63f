"""Cutting text at natural breaks. Unlike the rest of `search`, this is quick to import."""

from collections.abc import Iterator

PASSAGE_LENGTH = 1200
BREAKS = ("\n\n", "\n", ". ", "。", " ", "，")

# One call into C holds the GIL, and normalizing a run of combining marks takes the square of its
# length, so long texts are worked on in pieces of this many characters.
_PIECE = 1200


def passages(text: str, size: int) -> Iterator[tuple[int, str]]:
    """Cut `text` at natural breaks into (offset, passage), each of at most `size` characters."""
    start = 0
    while len(text) - start > size:
        end = start + size
        for mark in BREAKS:
            if (found := text.rfind(mark, start + size // 2, end)) >= 0:
                end = found + len(mark)
                break
        yield start, text[start:end]
        start = end
    yield start, text[start:]


def pieces(text: str) -> list[str]:
    """`text` in parts short enough to hand to C."""
    return [text] if len(text) <= _PIECE else [piece for _, piece in passages(text, _PIECE)]


def utf8(text: str) -> bytes:
    """Encode `text`, even with the lone surrogates that JSON can carry."""
    return text.encode("utf-8", "surrogatepass")
