"""Finding what may be a path in a text.

It errs towards more: `os.path` and `and/or` are found too. Only what the project has, or once had,
counts in the end.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple
from urllib.parse import unquote

from hme_ls.text.names import composed

_SIGN = r"[\w\u0300-\u036f\u3099\u309a@+~%$*-]"
"""With the accents that macOS saves apart from their letters."""
_ROUTE = r"(?<=/)(?:\[{1,2}[\w.-]+\]{1,2}|\([\w.-]+\))"
"""A part such as `[id]` or `(shop)`, as web frameworks name their files."""
_WORD = re.compile(
    rf"(?<!{_SIGN})(?:[a-z]++://[^\s`)]*+"
    rf"|(?P<path>(?:[A-Za-z]:(?=[/\\]))?{_SIGN}*+(?!\.\s)(?:[./\\](?:{_SIGN}|{_ROUTE})*+)++))"
)
_FROM_SEPARATOR = re.compile(r"[./\\](?<!\.(?=\s))[^ \n]*+")
_DELIMITED = re.compile(r"`([^`\n]{1,300})`|\]\(<([^<>\n]{1,300})>")
_WITH_SPACES = re.compile(r"([\w./\\@+-]+(?: [\w./\\@+()-]+)+|[A-Z][a-z]+file)(?::\d[\d:-]*)?")
_LINE_NUMBER = re.compile(r"(?::|#L)([1-9]\d{0,6})")
_QUALIFIER = re.compile(r"[A-Za-z0-9]:")
"""Before a path it names another place, as in `owner/repo:src/main.py` or `host:8080/a/b`."""
_EMPHASIS = re.compile(r"(?:\*{2,3}(?=\w|\.\w+/)|\*(?=\w.*\*))?(.*?)\.*(?:(?<=[\w/])\*{1,3}\.*)?")
_MARKED_FILE = re.compile(r"(?:@([\w-]+/[\w./-]+\.\w+)|_([^_*][^*]*\.[A-Za-z]+)_)\.*")
"""A file as people mention it to an agent, or in italics. `@scope/name` is a package."""
_UNSPACED_SCRIPT = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_BETWEEN_UNSPACED = re.compile(f"[^{_UNSPACED_SCRIPT}]+")
_UP_TO_EXTENSION = re.compile(rf".+?(?:\.[A-Za-z0-9]+(?=[{_UNSPACED_SCRIPT}])|\Z)")
_WORD_START = re.compile(
    rf"[{_UNSPACED_SCRIPT}](?=[^./\\]{{0,15}}[./\\])|(?<=[{_UNSPACED_SCRIPT}])[A-Za-z0-9_]"
)
"""Where a path may start in unspaced text, if its first part has 16 characters at most."""
_FIRST_PART = re.compile(r"[^./\\]*.?")
_LONGEST = 300
MOST_SCANNED = 200_000
"""Characters of one entry. A longer one is a pasted log rather than a note."""

Form = Literal["code", "link", "bare"]


class Citation(NamedTuple):
    """`written` is the text from `start` on, without a `:line` after it."""

    start: int
    written: str
    form: Form
    line: int | None
    """The line that it names, counted from 0."""

    @property
    def end(self) -> int:
        return self.start + len(self.written)

    @property
    def target(self) -> str:
        """The path with forward slashes, and without a link's escapes."""
        path = unquote(self.written) if self.form == "link" else self.written
        return composed(path.replace("\\", "/"))

    @property
    def name(self) -> str:
        return name_of(self.target)


def name_of(path: str) -> str:
    """The last part of a path: `a.py` for `src/a.py`, and `src` for `src/`."""
    return path.rstrip("/").rpartition("/")[2]


def citations(text: str) -> list[Citation]:
    """The paths in a text, in order. URLs and patterns such as `src/*.py` are left out."""
    spans = {*_words(text), *_delimited(text)}
    longest_first = sorted(spans, key=lambda span: (span[0], -span[1]))
    return [_citation(text, start, end) for start, end in longest_first]


def _words(text: str) -> Iterator[tuple[int, int]]:
    for match in _words_with_separators(text):
        word, start = match["path"], match.start()
        if not word or len(word) > _LONGEST or _QUALIFIER.match(text, max(start - 2, 0), start):
            continue
        if word.endswith(("/", "_", "-", ".")) and text.startswith(("{", "<"), match.end()):
            continue
        first, last = _without_marks(word)
        if "*" not in word[first:last] and _has_separator(word[first:last]):
            yield start + first, start + last
            if not word.isascii():
                yield from _among_words(text, start + first, start + last)
                if not text.endswith(("`", "]("), 0, start):
                    yield from _run_into_words(text, start + first, start + last)


def _words_with_separators(text: str) -> Iterator[re.Match[str]]:
    """Most prose has none, and looking for a separator is many times as fast as reading words."""
    for tail in _FROM_SEPARATOR.finditer(text):
        nearest = max(tail.start() - _LONGEST - 1, 0)
        gap = max(text.rfind(space, nearest, tail.start()) for space in " \n")
        yield from _WORD.finditer(text, max(gap + 1, nearest), tail.end() + 1)


def _among_words(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Chinese and Japanese put no space between a path and the words around it."""
    for part in _BETWEEN_UNSPACED.finditer(text, start, end):
        path = part[0].rstrip(".")
        goes_on = path.endswith("/") and re.search(r"[./]", text[part.end() : end])
        if _has_separator(path) and path[0] not in "/\\" and not goes_on:
            yield part.start(), part.start() + len(path)


def _run_into_words(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """A path in that script too, as in 详见文档/说明.md里, ends with its extension.

    Nothing shows its start, so each one is tried.
    """
    for piece in _UP_TO_EXTENSION.finditer(text, start, end):
        first_part = _FIRST_PART.match(text, *piece.span()) or piece
        starts = (word.start() for word in _WORD_START.finditer(text, *first_part.span()))
        for at in (piece.start(), *starts):
            if _has_separator(text[at : piece.end()]):
                yield at, piece.end()


def _without_marks(word: str) -> tuple[int, int]:
    """Where the path is in `**a/b.c**`, `@a/b.c` or `a/b.c.`. In `a/**` the stars are a pattern."""
    if marked := _MARKED_FILE.fullmatch(word):
        return marked.span(marked.lastindex or 0)
    if "*" not in word:
        return 0, len(word.rstrip("."))
    found = _EMPHASIS.fullmatch(word)
    is_pattern = not found or (not word.startswith("*") and "." not in name_of(found[1]))
    return found.span(1) if found and not is_pattern else (0, len(word))


def _delimited(text: str) -> Iterator[tuple[int, int]]:
    """What only backticks or a link show to be one path: `docs/Read me.md`, `Makefile`."""
    if "`" not in text and "](<" not in text:
        return
    for match in _DELIMITED.finditer(text):
        found = _WITH_SPACES.fullmatch(text, *match.span(match.lastindex or 0))
        if found and (_has_separator(found[1]) or " " not in found[1]):
            yield found.span(1)


def _has_separator(word: str) -> bool:
    return len(word) > 2 and ("." in word or "/" in word or "\\" in word)


def _citation(text: str, start: int, end: int) -> Citation:
    form: Form = "bare"
    if text.endswith(("](", "](<"), 0, start):
        form = "link"
    elif text.endswith("`", 0, start):
        form = "code"
    number = _LINE_NUMBER.match(text, end)
    return Citation(start, text[start:end], form, int(number[1]) - 1 if number else None)
