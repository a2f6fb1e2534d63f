"""A note's text in the `layered` dialect: a heading, the content, and a line of evidence."""

import re
from typing import NamedTuple

from hme_ls.model import Entry
from hme_ls.text.document import Splice
from hme_ls.text.lines import one_line, paragraphs
from hme_ls.text.markdown import CONFLICT_MARKER
from hme_ls.text.names import composed

# It starts with its own words, which lets `re` skip ahead to them, and then looks for a line start.
_EVIDENCE = re.compile(r"> 证据(?<![^\n]> 证据)[:：] ?(.*(?:\n>(?! 证据).*)*)$\n?", re.MULTILINE)
_QUOTED_LINE = re.compile(r"\n> ?")
# Any line that starts with `## ` starts a fact, even in a code block, so content escapes its own.
_HEADING_IN_CONTENT = re.compile(r"^(?=\\*## )", re.MULTILINE)
_ESCAPED_HEADING = re.compile(r"^\\(?=\\*## )", re.MULTILINE)
RULE_MARKER = "<!-- memory-rule -->"
_HEADING = rf"\s*#{{1,2}} .*\n(?:{RULE_MARKER}\r?\n)?"
_BANNER_START = "> [已归档"
_BANNER = re.compile(
    rf"\A({_HEADING}\s*?|\s*?)(?:{re.escape(_BANNER_START)}.*(?:\n|\Z)(?:\r?\n)?)+"
)
_TITLE = re.compile(rf"\A{_HEADING}(?:[ \t]*\r?\n)*|\A")


class Parts(NamedTuple):
    topic: str
    text: str
    evidence: str


def parse(source: str, marker: str) -> Parts:
    """Take apart a fact or a rule (`marker` is "## ") or a procedure ("# ")."""
    text, topic, evidence = paragraphs(source), "", ""
    if (text + " ").startswith(marker):
        heading, _, text = text.partition("\n")
        topic = composed(one_line(heading[len(marker) :]))
    if found := list(_EVIDENCE.finditer(text)):
        last = found[-1]
        evidence = one_line(_QUOTED_LINE.sub(" ", last[1]))
        text = text[: last.start()] + text[last.end() :]
    if marker == "## ":
        text = text.removeprefix(RULE_MARKER)
        text = _ESCAPED_HEADING.sub("", text) if "\\" in text else text
    return Parts(topic, paragraphs(text), evidence)


def render(note: Entry) -> str:
    evidence = f"\n\n> 证据: {one_line(note.evidence)}"
    if note.entry_type == "sop":
        return f"# {note.name}\n\n{note.text}{evidence}"
    content = _HEADING_IN_CONTENT.sub("\\\\", note.text)
    return f"## {note.name}\n{content}{evidence}"


def with_banner(source: str, date: str) -> str:
    """The note with the line that marks it as archived, before its content."""
    title = _TITLE.match(source := without_banner(source))
    if title is None or not source[title.end() :].strip() or source.count("\n") == 0:
        return source
    return f"{title[0]}{_BANNER_START} {date}] Kept for reference.\n\n{source[title.end() :]}"


def without_banner(source: str) -> str:
    return _BANNER.sub(r"\1", source)


def whole_sections(lines: list[str], splice: Splice) -> Splice:
    """A change to facts.md, widened to the facts that it touches."""
    above, below = range(splice.start - 1, -1, -1), range(splice.stop, len(lines))
    start = next((number for number in above if lines[number].startswith("## ")), 0)
    stop = next((number for number in below if lines[number].startswith("## ")), len(lines))
    return Splice(start, splice.old_stop + stop - splice.stop, stop)


def sections(lines: list[str], part: range) -> list[range]:
    """The lines of each fact in this part of facts.md."""
    return sections_at(lines, [n for n in part if lines[n].startswith("## ")], part.stop)


def sections_at(lines: list[str], starts: list[int], end: int) -> list[range]:
    """The lines of each section, without the blanks and merge markers between sections."""
    found = []
    for start, stop in zip(starts, [*starts[1:], end], strict=False):
        while lines[stop - 1].isspace() or CONFLICT_MARKER.match(lines[stop - 1]):
            stop -= 1
        found.append(range(start, stop))
    return found
