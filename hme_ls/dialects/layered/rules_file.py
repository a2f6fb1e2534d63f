"""rules.md of the `layered` dialect: the user's standing rules, each a `##` section.

A rule may hold headings of its own, so the plugin puts a marker line under each rule's heading.
In a file with no marker, every heading starts a rule.
"""

from collections.abc import Sequence

from hme_ls.dialects.layered import note_text
from hme_ls.dialects.layered.note_text import RULE_MARKER
from hme_ls.model import Entry
from hme_ls.text.document import Document

_TITLE = "# Rules"


def is_ours(rules: Document) -> bool:
    """Other plugins keep a `rules.md` in the same folder."""
    return rules.text.partition("\n")[0].strip() == _TITLE or RULE_MARKER in rules.text


def sections(rules: Document) -> list[range]:
    lines = rules.lines
    headings = [number for number, line in enumerate(lines) if line.startswith("## ")]
    marked = [n for n in headings if "".join(lines[n + 1 : n + 2]).strip() == RULE_MARKER]
    return note_text.sections_at(lines, marked or headings, len(lines)) if is_ours(rules) else []


def preamble(rules: Document) -> list[str]:
    """The lines above the first rule."""
    first = next((section.start for section in sections(rules)), len(rules.lines))
    return [line.rstrip() for line in rules.lines[:first] if line.strip() not in ("", _TITLE)]


def render(rule: Entry, old: Entry) -> str:
    """It keeps the marker or the lack of one, since that must be alike for all rules of a file."""
    heading, _, body = note_text.render(rule).partition("\n")
    body = body if rule.evidence else body.rpartition("\n\n")[0]
    return "\n".join([heading, *[RULE_MARKER] * (RULE_MARKER in old.source), body])


def copy_for_index(rules: Document, live: Sequence[Entry]) -> list[str]:
    """What the index holds below its generated block."""
    return ["[RULES]", *preamble(rules), *(rule.text for rule in live)]
