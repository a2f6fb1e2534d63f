"""The lines of a notes index: which are pointers, which are facts, and which others never load."""

import re
from itertools import dropwhile, filterfalse

from hme_ls.dialects.contents import Pointer
from hme_ls.model import DESCRIPTION_LENGTH, Entry
from hme_ls.text import frontmatter
from hme_ls.text.document import Document
from hme_ls.text.lines import paragraphs, shorten
from hme_ls.text.markdown import (
    CONFLICT_MARKER,
    FILE_LINK,
    GAP,
    HEADING,
    escape_target,
    file_target,
    normal_target,
    plain,
)

MAX_LINES = 200
MAX_UNITS = 25_000
HOOK_LENGTH = DESCRIPTION_LENGTH

_LEAD = re.compile(rf"\s*(?:(?:[-*+•>]|\d{{1,9}}[.)]){GAP})?")
_MARKS = re.compile(r"(?:[^\w\[]|[\d_]|\[[ xX!]\](?!\()){0,20}")
_SEPARATOR = re.compile(r"[*_]*\s*(?:[—–:：|-]+\s*)?")
_COMMENT = re.compile(r"(?<![^\r\n]) {0,3}<!--.*?(?:-->|\Z)", re.DOTALL)
_FENCE = re.compile(r"\s*(?:```|~~~)[^`]*")


def parse_pointer(line: str) -> Pointer | None:
    marks = _MARKS.match(line)
    link = FILE_LINK.match(line, marks.end()) if marks else None
    if link is None or not (target := file_target(link)):
        return None
    gap = _SEPARATOR.match(line, link.end())
    split = gap.end() if gap else link.end()
    return Pointer(target_key(target), line[:split].rstrip("\r\n"), line[split:].strip())


def pointer_target(line: str) -> str:
    """The note that a line is a pointer to, if any. A link out of the folder is part of a fact."""
    pointer = parse_pointer(line)
    return pointer.target if pointer and not pointer.target.startswith(("../", "/")) else ""


target_key, link_target = normal_target, escape_target


def pointer_line(title: str, relative: str, description: str) -> str:
    label = re.sub(r"[\\\[\]`<]", r"\\\g<0>", title)
    return with_hook(f"- [{label}]({link_target(relative)})", description)


def with_hook(line: str, description: str) -> str:
    """A pointer with another hook, and all that comes before the hook as it was."""
    pointer = parse_pointer(line)
    head = pointer.head if pointer and pointer.hook else line.rstrip().rstrip("—").rstrip() + " — "
    closing = " |" if line.lstrip().startswith("|") else ""
    hook = plain(shorten(description, HOOK_LENGTH))
    return (head + hook if hook else head.rstrip("— ")) + closing


def has_own_hook(note: Entry) -> bool:
    """Whether someone has worded the note's pointer otherwise than its description."""
    pointer = parse_pointer(note.pointer)
    return bool(pointer and pointer.hook) and note.pointer != with_hook(
        note.pointer, note.description
    )


def split_fact(line: str) -> tuple[str, str]:
    """The bullet and the text of a line that is no pointer. Without a fact, the text is empty."""
    lead = _LEAD.match(line)
    start = lead.end() if lead else 0
    if not line[:start].strip() and (
        HEADING.match(line) or CONFLICT_MARKER.match(line) or _FENCE.fullmatch(line)
    ):
        return "", ""
    text = line[start:].strip()
    is_fact = text and (line[:start].strip() or any(map(str.isalnum, text)))
    return line[:start], text.replace("]\\(", "](") if is_fact else ""


def fact_line(bullet: str, text: str) -> str:
    """A line that states `text`, escaped if it would otherwise become a pointer."""
    needs_bullet = split_fact(text) != ("", text) or "<!--" in text or text.startswith("---")
    line = (bullet if bullet.strip() or not needs_bullet else "- ") + text
    return line.replace("](", "]\\(") if pointer_target(line) else line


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


def loaded_lines(index: Document, dropped: set[int]) -> list[int]:
    """The lines that readers count towards their caps."""
    kept = list(filterfalse(dropped.__contains__, range(len(index.lines))))
    while kept and index.lines[kept[-1]].isspace():
        kept.pop()
    return list(dropwhile(lambda number: index.lines[number].isspace(), kept))


def loaded_text(index: Document, dropped: set[int]) -> str:
    """The same lines as the text that readers measure."""
    if dropped:
        return paragraphs("".join(map(index.lines.__getitem__, loaded_lines(index, dropped))))
    return paragraphs(index.text)
