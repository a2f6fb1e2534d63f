"""Choosing what to search for in a long prompt, a pasted log or a failed command's output.

Searched whole, such a text shares some words with every entry. So a few short parts of it are
searched one by one.
"""

import re

from hme_ls.search.cutting import passages, utf8

_PART_LENGTH = 300
_COMMAND_LENGTH = 60
_MOST_PARTS = 5
_LONGEST_READ = 40_000
"""Characters from each end."""
_TROUBLE = re.compile(
    r"error|err\b(?<!\werr)|err[_!]|exception|fatal|fail|panic|denied|refused|cannot|can't"
    r"|could ?n[o']t|unable|not found|no such|undefined|invalid|timed? ?out"
    r"|错误|失败|异常|无法|找不到"
)
"""Each choice starts with a letter, which lets the search skip most positions."""
_DIGITS = b"0123456789"


def parts(text: str, *, is_output: bool) -> list[str]:
    """A short prompt whole, else its ends and the lines that report trouble. The gist comes first.

    With `is_output`, the text is a failed command's line, followed by what the command printed.
    """
    text = text.strip()
    if not text or (len(text) <= _PART_LENGTH and not is_output):
        return [text]
    if len(text) > 2 * _LONGEST_READ:
        text = f"{text[:_LONGEST_READ]}\n{text[-_LONGEST_READ:]}"
    first, *lines = _distinct_lines(text)
    troubles = [line for line in lines if _TROUBLE.search(line.lower())]
    chosen = [*troubles[:1], *troubles[-2:], *lines[-1:], *troubles[1:2]]
    others = [line for line in lines[: _MOST_PARTS * 10] if line not in chosen]
    chosen += [part for _, part in passages("\n".join(others), _PART_LENGTH) if part]
    chosen = list(dict.fromkeys(chosen))[: _MOST_PARTS - 1]
    if is_output:
        return [f"{first[:_COMMAND_LENGTH]}\n{part}" for part in chosen] or [first]
    return [first, *chosen]


def _distinct_lines(text: str) -> list[str]:
    """The lines, with long ones cut up, and only the first of those that differ in digits alone."""
    distinct: dict[bytes, str] = {}
    for line in filter(None, map(str.strip, text.splitlines())):
        for _, piece in passages(line, _PART_LENGTH):
            distinct.setdefault(utf8(piece).translate(None, _DIGITS), piece)
    return list(distinct.values())
