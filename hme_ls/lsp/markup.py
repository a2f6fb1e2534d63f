"""Putting memory's text into Markdown so that it stays text: no link, image or HTML."""

import re

from hme_ls.text import credentials
from hme_ls.text.lines import shorten
from hme_ls.text.names import fold_spacing

_ENTITIES = {"<": "&lt;", "&": "&amp;"}
# Only what could open something is escaped, because some editors show the source.
_ACTIVE = re.compile(
    r"[\\`*\[\]~<@]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|(?<=[\]$])\(|:(?=//)|(?<=www)\."
    r"|^[#>+=-]|(?<=\d)[.)](?= )",
    re.IGNORECASE,
)


def brief(text: str, size: int) -> str:
    """One line without credentials. Masked first, as a secret cut short looks like none."""
    return shorten(fold_spacing(credentials.mask(text[: size * 4 + 20_000])), size)


def escaped(line: str) -> str:
    return _ACTIVE.sub(lambda sign: _ENTITIES.get(sign[0], "\\" + sign[0]), line)
