"""Where an archived fact came from. A comment at its end says so, and travels with the file.

force-push to main <!-- from {"under":["Never do"],"line":1,"below":"9f2c","lead":"- "} --> §
"""

import re
from typing import Self

import msgspec
from msgspec.structs import asdict, replace

from hme_ls.dialects import facts
from hme_ls.dialects.facts import Shape
from hme_ls.dialects.placement import Spot
from hme_ls.text.blocks import SIGN
from hme_ls.text.lines import one_line

_COMMENT = re.compile(r"<!-- from (\{[^<>]*\}) -->\s*§?\s*\Z")


class Origin(Spot, frozen=True, kw_only=True):
    """The spot that a fact has left, and the `Shape` that it had there."""

    lead: str = ""
    end: str = ""
    was: str = ""
    """The whole block, if its text and shape are not enough to write it again."""

    @classmethod
    def of(cls, file: str, spot: Spot, shape: Shape, was: str = "") -> Self:
        return cls(**asdict(replace(spot, file=file)), **shape._asdict(), was=was)

    @property
    def spot(self) -> Spot:
        """With headings that can be written as they are: a record may have been edited."""
        return replace(self, under=tuple(filter(None, map(one_line, self.under))))


def split(source: str) -> tuple[str, Origin | None]:
    """An archived block without its origin, and that origin."""
    found = _COMMENT.search(source) if "<!-- from " in source else None
    try:
        if found:
            origin = msgspec.json.decode(found[1], type=Origin)
            return f"{source[: found.start()].rstrip()} {SIGN}", origin
    except msgspec.DecodeError:
        pass
    return source, None


def archived(text: str, origin: Origin | None) -> str:
    """The block for a fact in the archive."""
    source = facts.closed(text)
    # Text that only looks like an origin stays text, if a real one follows it.
    if origin is None and split(source)[1] is None:
        return source
    record = msgspec.json.encode(origin or Origin()).decode()
    record = record.replace("<", "\\u003c").replace(">", "\\u003e")
    head = f"{source}\n  " if "\n" in source else source.removesuffix(SIGN)
    return f"{head}<!-- from {record} --> {SIGN}"
