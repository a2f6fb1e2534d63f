"""Telling what the user typed from what came with it."""

import re

_END = 30_000
"""Characters kept at either end of a long prompt. The middle is something pasted."""
_OURS = re.compile(
    r"^(?:# Memory(?: changed)?$|Memory(?:: use|: search| needs tidying| is back| is unavailable)"
    r"|From memory, for |That change to memory caused |That retry worked\.)"
    r".*(?:\n(?:\n(?=## ))?.+)*",
    re.MULTILINE,
)
"""One of our own messages: from its opening to the next blank line that no `##` follows."""
_SNAPSHOT_CLOSING = re.compile(r"(?:^.+\n){0,8}^Folder for new notes: .*(?:\n.+)*", re.MULTILINE)


def typed_by_user(prompt: str) -> str:
    """The prompt without our own messages, which a host may hand back as a part of it."""
    if len(prompt) > 2 * _END:
        prompt = f"{prompt[:_END]}\n{prompt[-_END:]}"
    typed, found = _OURS.subn("", prompt)
    return (_SNAPSHOT_CLOSING.sub("", typed) if found else typed).strip()
