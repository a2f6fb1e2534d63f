"""A fact's text and the block that states it, in a core, an archive or an index.

The text leaves out the block's bullet, its closing `§`, its comments, and the indentation that the
bullet gives its other lines.
"""

import re
from typing import NamedTuple

from hme_ls.text.blocks import ITEM, SIGN
from hme_ls.text.lines import with_line_feeds
from hme_ls.text.markdown import BULLET, GAP, without_comments


class Style(NamedTuple):
    """What a dialect does not count as text: the `lead` of a line, and perhaps a closing `§`."""

    lead: re.Pattern[str]
    drops_sign: bool


class Shape(NamedTuple):
    """What surrounds a fact's text in its block."""

    lead: str = ""
    end: str = ""

    def around(self, text: str) -> str:
        return self.lead + re.sub(r"\n(?=.)", "\n" + " " * len(self.lead), text) + self.end


CORE_STYLE = Style(re.compile(rf"\s*(?:[-*+•]{GAP})?"), drops_sign=True)
INDEX_STYLE = Style(re.compile(rf"\s*(?:(?:[-*+•>]|\d{{1,9}}[.)]){GAP})?"), drops_sign=False)


def read(source: str, style: Style) -> tuple[str, Shape]:
    """The text and the shape of a block: `- Do not\\n  deploy §` has the text `Do not\\ndeploy`."""
    block = with_line_feeds(source).removesuffix("\n")
    body = block.rstrip()
    is_closed = body.endswith(SIGN)
    if is_closed and style.drops_sign:
        body = body[:-1].rstrip()
    end = block[len(body) :]
    # A line that we have closed holds what it was given, comments and all.
    if "<!--" in body and ("\n" in body or not is_closed):
        body = without_comments(body).strip("\n").rstrip()
    found = style.lead.match(body)
    lead = found[0] if found else ""
    if "\n" not in body:
        return body[len(lead) :].strip(), Shape(lead, end)
    if ">" in lead or "\n" in lead or _has_sibling_items(body, lead):
        lead = ""
    margin = re.compile(rf"(?:(?<![ \t])[ \t]++)?\n {{0,{len(lead)}}}")
    return margin.sub("\n", body[len(lead) :]).lstrip(), Shape(lead, end)


def _has_sibling_items(block: str, lead: str) -> bool:
    """Between lone `§` lines a whole list is one entry, and its first bullet belongs to it."""
    return bool(lead) and f"\n{lead}" in block and bool(lead.strip())


def closed(text: str) -> str:
    """A fact as hme-ls writes it. One bullet is dropped on reading, so text with one gets two."""
    if "\n" in text:
        return Shape("- ").around(text)
    return f"- {text} {SIGN}" if BULLET.match(text) else f"{text} {SIGN}"


def shown(source: str, text: str) -> str:
    """A block as a model should see it: without comments, and plainly one entry."""
    block = with_line_feeds(source).rstrip()
    if "\n" not in block:
        is_closed = block.endswith(SIGN)
        return block if is_closed or "<!--" not in block else without_comments(block).rstrip()
    if ITEM.match(block) or block.lstrip().startswith(("|", ">", "```", "~~~")):
        return without_comments(block).rstrip()
    return Shape("- ").around(text)
