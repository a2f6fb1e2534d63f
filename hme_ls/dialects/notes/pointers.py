"""The lines of a notes index: which are pointers, and which other readers never load."""

import re
from itertools import dropwhile, filterfalse

from hme_ls.dialects.contents import Pointer
from hme_ls.model import DESCRIPTION_LENGTH, Entry
from hme_ls.text import frontmatter
from hme_ls.text.document import Document
from hme_ls.text.lines import paragraphs, shorten
from hme_ls.text.markdown import escape_target, link_at, plain

MAX_LINES = 200
MAX_UNITS = 25_000

_MARKS = re.compile(r"(?:[^\w\[]|[\d_]|\[[ xX!]\](?!\()){0,20}")
_SEPARATOR = re.compile(r"[*_]*\s*([—–:：|-]+\s*|$)?")
_COMMENT = re.compile(r"(?<![^\r\n]) {0,3}<!--.*?(?:-->|\Z)", re.DOTALL)


def parse_pointer(line: str) -> Pointer | None:
    """Read `- [Title](file.md) — hook` or `- [[name]] — hook`, but not `- [[Ann]] likes tea`."""
    marks = _MARKS.match(line)
    link = link_at(line, marks.end()) if marks else None
    gap = _SEPARATOR.match(line, link.span[1]) if link else None
    if link is None or gap is None or (link.wiki and gap[1] is None):
        return None
    return Pointer(link, line[: gap.end()].rstrip("\r\n"), line[gap.end() :].strip())


def pointer_line(title: str, relative: str, description: str) -> str:
    label = re.sub(r"[\\\[\]`<]", r"\\\g<0>", title)
    return with_hook(f"- [{label}]({escape_target(relative)})", description)


def with_hook(line: str, description: str) -> str:
    """A pointer with another hook, and all that comes before the hook as it was."""
    pointer = parse_pointer(line)
    head = pointer.head if pointer and pointer.hook else line.rstrip().rstrip("—").rstrip() + " — "
    closing = " |" if line.lstrip().startswith("|") else ""
    hook = plain(shorten(description, DESCRIPTION_LENGTH))
    return (head + hook if hook else head.rstrip("— ")) + closing


def has_own_hook(note: Entry) -> bool:
    """Whether someone has worded the note's pointer otherwise than its description."""
    pointer = parse_pointer(note.pointer)
    if pointer is None or not pointer.hook:
        return False
    return note.pointer != with_hook(note.pointer, note.description)


def own_words(note: Entry) -> tuple[str, str]:
    """The title and the hook of a note's pointer, unless they repeat its name and description."""
    line = note.pointer
    is_usual = line.startswith(f"- [{note.name}](") and line.endswith(f".md) — {note.description}")
    pointer = None if is_usual and line.count("](") == 1 else parse_pointer(line)
    if pointer is None:
        return "", ""
    label, hook = pointer.link.label, pointer.hook
    return "" if label == note.name else label, "" if hook == note.description else hook


def unloaded_lines(index: Document) -> set[int]:
    """The lines that readers drop: leading frontmatter and top-level comments."""
    spans = [(0, frontmatter.read(index.text).body_offset)]
    if "<" in index.text and "<!--" in index.text:  # One character is found far more quickly.
        comments = _COMMENT.finditer(index.text)
        spans += [comment.span() for comment in comments if comment[0].endswith("-->")]
    dropped: set[int] = set()
    for start, end in spans:
        if start < end:
            last, column = index.position(end - 1)
            is_whole = not index.lines[last][column + 1 :].strip()
            dropped.update(range(index.position(start)[0], last + is_whole))
    return dropped


def loaded_lines(index: Document) -> list[int]:
    """The lines that readers count towards their caps."""
    kept = list(filterfalse(unloaded_lines(index).__contains__, range(len(index.lines))))
    while kept and index.lines[kept[-1]].isspace():
        kept.pop()
    return list(dropwhile(lambda number: index.lines[number].isspace(), kept))


def loaded_text(index: Document) -> str:
    """The same lines as the text that readers measure."""
    if unloaded_lines(index):
        return paragraphs("".join(map(index.lines.__getitem__, loaded_lines(index))))
    return paragraphs(index.text)
