"""Putting memory's text into Markdown so that it stays text: no link, image or HTML."""

import re

from hme_ls.text import credentials
from hme_ls.text.names import fold_spacing

_ENTITIES = {"<": "&lt;", "&": "&amp;"}
# Only what could open something is escaped, because some editors show the source.
_ACTIVE = re.compile(
    r"[\\`*\[\]~<@]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|(?<=[\]$])\(|:(?=//)|(?<=www)\."
    r"|^[#>+=-]|(?<=\d)[.)](?= )",
    re.IGNORECASE,
)


def brief(text: str, size: int) -> str:
    """The start of a text on one line, with single spaces and without credentials."""
    return fold_spacing(credentials.preview(text, size))


def escaped(line: str) -> str:
    return _ACTIVE.sub(lambda sign: _ENTITIES.get(sign[0], "\\" + sign[0]), line)
