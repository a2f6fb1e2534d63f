"""Dividing a core, an archive or an index into blocks: headings, and the entries under them.

This is Markdown as people keep lists of facts in it, so it departs from CommonMark. Plain lines
are separate entries unless they read as one wrapped sentence, a closing `§` ends an entry, lone
`§` lines part entries, and a fence or comment that is never closed hides nothing.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hme_ls.text.markdown import COMMENT, CONFLICT_MARKER, GAP, HEADING

SIGN = "§"
ITEM = re.compile(rf"\s*(?:[-*+•]|\d{{1,9}}[.)]){GAP}")
LEAD_IN = 7
"""The level of a line such as `Never:`, which the list below it completes."""
_PARENT = 8
"""Plus its indentation, the level of a list item whose nested lines are entries of their own."""

_FENCE = re.compile(r"\s*(?:[-*+] +)?(`{3,}(?=[^`]*$)|~{3,})")
_NO_ENTRY = re.compile(r"[-=*_ ]{3,}|[-*+•§>]|`{3,}\w*|~{3,}\w*")
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[-|: \t]+\s*")
_STARTS_BLOCK = re.compile(r"[-*+•]\s|\d{1,9}[.)]\s|#{1,6}\s|[>|\[]|```|~~~|<!--|[-=*_ ]{3,}$")
_SENTENCE_END = re.compile(r"""[.!?:。！？：][*_`"'”’)）\]]*$""")
_INTRODUCES = re.compile(r".*[:：][*_]*|\*\*[^*]+\*\*")
_LIKE_A_HEADING = re.compile(r"(?:#{2,6}|＃{1,6})\s*([^#＃§]+)|.*<summary>(.+)</summary>")
"""Markdown takes neither `##Never` nor the title of a folded part for a heading, but readers do."""
_TYPED_ITEM = re.compile(r"[・·●▪◦]|-\D|[(（]?\d{1,2}[、．）)]|\d{1,2}\.\D")
"""Nor does it take these for the start of a list item."""
_FILE_TITLE = re.compile(
    r"(?!.*(?:never|not\b|n't|avoid|不|禁))"
    r"(?:.*(?:\bmemory\b|\bmemories\b|记忆).*"
    r"|(?:my |project |user )?(?:notes|facts|archive|index))",
    re.IGNORECASE,
)
_WRAP_WIDTHS = range(50, 121)


class Heading(NamedTuple):
    """Level 0 is the title of the whole file, such as `# My memory`, which qualifies no entry."""

    level: int
    title: str


class Block(NamedTuple):
    """An entry or, if it has a `heading`, that heading. `size` counts its lines."""

    size: int
    context: tuple[Heading, ...]
    heading: Heading | None = None

    @property
    def titles(self) -> tuple[str, ...]:
        return tuple(heading.title for heading in self.context) if self.context else ()

    @property
    def chain(self) -> tuple[Heading, ...]:
        """Its context and, if it is the heading of a section, itself."""
        is_section = self.heading and self.heading.level and self.heading.title
        return (*self.context, self.heading) if self.heading and is_section else self.context


def is_closed(line: str) -> bool:
    """Whether a line has text and ends with `§`."""
    return SIGN in line and line.rstrip().endswith(SIGN) and not is_separator(line)


def is_separator(line: str) -> bool:
    return line.strip() == SIGN


def indentation(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


class Scanner:
    """Finds the blocks in `lines`. With `is_parted`, each entry runs to the next lone `§`."""

    def __init__(self, lines: list[str], first: int, *, is_parted: bool) -> None:
        self._lines, self._first, self._is_parted = lines, first, is_parted
        self._never_closed: set[str] = set()

    def blocks(self, after: tuple[int, Block] | None = None) -> Iterator[tuple[int, Block]]:
        """Each block with its first line: all of them, or those `after` a known one."""
        lines, previous = self._lines, after
        number = after[0] + after[1].size if after else self._first
        while number < len(lines):
            if (stop := self._skipped(number)) > number:
                number = stop
                continue
            heading, size = self._heading(number, is_first=previous is None)
            context = self._context(previous, number, heading) if previous else ()
            previous = number, Block(size or self._entry_stop(number) - number, context, heading)
            yield previous
            number += previous[1].size

    def _skipped(self, number: int) -> int:
        """The end of the blank line, rule, merge marker or comment at `number`, if there is one."""
        line = self._lines[number].strip()
        if not line:
            return number + 1
        if line[0].isalnum() or is_closed(line):
            return number
        if line.startswith("<!--"):
            stop = self._comment_stop(number)
            comments = "".join(self._lines[number:stop]).strip()
            is_whole = comments.endswith("-->") and not COMMENT.sub("", comments).strip()
            return stop if is_whole or line == "<!--" else number
        is_empty = _NO_ENTRY.fullmatch(line) and self._fence_stop(number) == number + 1
        return number + bool(is_empty or CONFLICT_MARKER.match(line))

    def _heading(self, number: int, *, is_first: bool) -> tuple[Heading | None, int]:
        """The heading at `number` and how many lines it takes, or None and 0."""
        line, below = self._lines[number], self._line(number + 1).strip()
        if is_closed(line):
            return None, 0
        if "#" in line and (found := HEADING.match(line)):
            level, title, size = len(found[1]), re.sub(r"\s#+$", "", (found[2] or "").strip()), 1
        elif _UNDERLINE.fullmatch(below) and _is_underlined(line.strip(), below):
            level, title, size = 1 if below[0] == "=" else 2, line.strip(), 2
        else:
            return None, 0
        is_file_title = is_first and level == 1 and _FILE_TITLE.fullmatch(title)
        return Heading(0 if is_file_title else level, title.strip()), size

    def _context(
        self, previous: tuple[int, Block], number: int, heading: Heading | None
    ) -> tuple[Heading, ...]:
        """The headings, lead-in and parent items that stand over the block at `number`."""
        (start, above), line = previous, self._lines[number]
        context = above.chain
        if self._is_parted and any(map(is_separator, self._lines[start + above.size : number])):
            return ()
        if not (above.heading or heading) and (opened := self._opened_by(start, above, line)):
            context = (*context, opened)
        if heading:
            level = heading.level
        elif not context or context[-1].level < LEAD_IN:
            return context
        else:
            # A lead-in covers the one list, table, quotation or fence that comes right after it.
            if context == above.chain:
                is_listed = _is_in_list(line) and _is_in_list(self._lines[start])
            else:
                is_listed = _is_in_list(line) or line.startswith(("|", ">", "```", "~~~"))
            level = _PARENT + indentation(line) if is_listed else LEAD_IN
        return tuple(outer for outer in context if outer.level < level)

    def _opened_by(self, start: int, entry: Block, below: str) -> Heading | None:
        """What an entry is to the line `below` it: a parent item, a lead-in, or nothing."""
        first, last = self._lines[start], self._lines[start + entry.size - 1].strip()
        item = ITEM.match(first)
        if below[0] in " \t" and indentation(below) >= indentation(first) + 2:
            title = first[item.end() if item else 0 :].strip().removesuffix(SIGN).strip()
            return Heading(_PARENT + indentation(first), title)
        if not item and last[-1] in ":：*_" and _INTRODUCES.fullmatch(last):
            return Heading(LEAD_IN, last.replace("**", "").strip(":：_ ") or last)
        if last[0] in "#＃<" and (found := _LIKE_A_HEADING.fullmatch(last)):
            return Heading(LEAD_IN, (found[1] or found[2]).strip())
        return None

    def _entry_stop(self, start: int) -> int:
        line = self._lines[start]
        if is_closed(line):
            return start + 1
        if self._is_parted:
            return self._part_stop(start)
        if "|" in line and not ITEM.match(line) and _TABLE_RULE.fullmatch(self._line(start + 1)):
            return self._run_stop(start + 2, re.compile(r"(?!\s*[-*+] |#).*\|"))
        if line.lstrip().startswith(">"):
            return self._run_stop(start + 1, re.compile(r"\s*>"))
        stop = self._past(start)
        if stop > start + 1 and not ITEM.match(line) and _FENCE.match(line):
            return stop
        return self._nested_stop(start, stop)

    def _part_stop(self, start: int) -> int:
        stop = number = start + 1
        while line := self._line(number):
            if line.rstrip().endswith(SIGN) or CONFLICT_MARKER.match(line):
                break
            number += 1
            stop = stop if line.isspace() else number
        return stop

    def _run_stop(self, number: int, row: re.Pattern[str]) -> int:
        """The end of a table or a quotation."""
        while row.match(line := self._line(number)):
            if is_closed(line) or CONFLICT_MARKER.match(line):
                break
            number += 1
        return number

    def _nested_stop(self, start: int, stop: int) -> int:
        """The end of the lines that are indented under the one at `start`, or wrapped from it."""
        first, number = self._lines[start], stop
        while line := self._line(number):
            if line.isspace():
                number += 1
            elif line[0] in " \t" and indentation(line) >= indentation(first) + 2:
                if is_closed(line):
                    return stop if ITEM.match(line) else number + 1
                stop = number = self._past(number)
            elif number == stop and _is_wrapped(first, self._lines[number - 1], line):
                stop = number = self._past(number)
            else:
                break
        return stop

    def _past(self, number: int) -> int:
        """The line after `number`, or after the fence or comment that it opens."""
        line = self._lines[number]
        if "<!--" in line and re.search(r"(?:^|\s)<!--(?!.*(?:-->|`))", line):
            return self._comment_stop(number)
        return self._fence_stop(number)

    def _comment_stop(self, number: int) -> int:
        if "-->" in self._lines[number].rpartition("<!--")[2]:
            return number + 1
        return self._closer_stop(number, r".*-->(?!.*§\s*$)")

    def _fence_stop(self, number: int) -> int:
        line = self._lines[number]
        fence = ("```" in line or "~~~" in line) and _FENCE.match(line)
        return self._closer_stop(number, rf"\s*{fence[1][:8]}+\s*$") if fence else number + 1

    def _closer_stop(self, number: int, closer: str) -> int:
        """The line after the next match of `closer`. Without one, the opener stands alone."""
        if closer not in self._never_closed:
            matches = re.compile(closer).match
            for later in range(number + 1, len(self._lines)):
                if matches(self._lines[later]):
                    return later + 1
            self._never_closed.add(closer)
        return number + 1

    def _line(self, number: int) -> str:
        return self._lines[number] if number < len(self._lines) else ""


def _is_in_list(line: str) -> bool:
    return line[0] in " \t" or bool(ITEM.match(line) or _TYPED_ITEM.match(line))


def _is_underlined(title: str, rule: str) -> bool:
    """`---` under a fact only parts it from the next. An underline is about as long as its text."""
    is_plain = not (_STARTS_BLOCK.match(title) or _SENTENCE_END.search(title))
    return is_plain and len(rule) >= len(title) - 2 and not CONFLICT_MARKER.match(rule)


def _is_wrapped(first: str, above: str, line: str) -> bool:
    """Whether `line` goes on with the sentence `above` it, in the entry that starts at `first`."""
    above, line = above.rstrip(), line.strip()
    if _STARTS_BLOCK.match(line) or line.endswith(SIGN) or CONFLICT_MARKER.match(line):
        return False
    if _SENTENCE_END.search(above) or above.endswith(("```", "~~~", "-->")):
        return False
    if above.endswith((",", "，", "、")) or (line[0].islower() and ITEM.match(first)):
        return True
    width = len(above) if above.isascii() else (len(above) + len(above.encode())) // 2
    return width in _WRAP_WIDTHS and (line[0].islower() or bool(_SENTENCE_END.search(line)))
