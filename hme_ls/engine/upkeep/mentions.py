"""Telling whether a file of ours, such as a digest or a candidate, gives away purged text."""

import json
import re
from collections.abc import Iterable

from hme_ls.dialects.contents import stem
from hme_ls.engine.conversations.records import fingerprint
from hme_ls.engine.history.lineage import Lineage

_SHORTEST_QUOTATION = 12
_EDGE = r"(?:(?<![A-Za-z0-9])|(?![A-Za-z0-9]))"
_TELLING_WORD = re.compile(r"\b(?:(?=[^\W\d]*\d)\w{4,}|[A-Z]{5,}|\w{12,})\b")
"""One that few other texts would have: `4711`, `hunter2`, `XYZZY`, or a long one."""


class Mentions:
    """`shown_to` are the conversations that saw the text, and may have repeated any part of it."""

    def __init__(self, purged: Lineage, shown_to: Iterable[str]) -> None:
        versions = purged.versions
        lines = {line.strip() for version in versions for line in version.text.splitlines()}
        whole = {version.text for version in versions}
        self._quotations = _spellings({q for q in lines | whole if len(q) >= _SHORTEST_QUOTATION})
        sessions = {*shown_to, *(change.author.session for change in purged.changes)}
        sessions |= {version.session for version in versions}
        words = {word for text in whole for word in _TELLING_WORD.findall(text)}
        ids = {version.id for version in versions} | set(map(fingerprint, versions))
        self._hints = _spellings(whole | words | ids)
        self._hints |= {json.dumps(session).encode().lower() for session in sessions if session}
        self._pointers = {version.pointer for version in versions} - {""}
        notes = [version for version in versions if version.name]
        listings = {line.strip() for note in notes for line in note.hooks.splitlines()}
        names = {name for note in notes for name in (note.name or "", stem(note.path))}
        self._phrases = {p.lower() for p in whole | listings | names | self._pointers if p}

    def is_quoted_in(self, data: bytes) -> bool:
        """Whether the file has a whole line of the text. That alone condemns a candidate."""
        lowered = data.lower()
        return any(quotation in lowered for quotation in self._quotations)

    def is_hinted_at_in(self, data: bytes) -> bool:
        """Whether it has even a telling word, an id, or a conversation that knew the entry."""
        lowered = data.lower()
        return self.is_quoted_in(data) or any(hint in lowered for hint in self._hints)

    def is_told_in(self, line: str) -> bool:
        """Whether a line of a core, archive or index quotes the entry, or names or lists it."""
        lowered = line.lower()
        is_named = any(has_phrase(lowered, phrase) for phrase in self._phrases)
        return is_named or self.is_quoted_in(line.encode())

    def is_pointer(self, source: str) -> bool:
        """Whether `source` is the line in the index that a purged note once had."""
        return source.rstrip("\r\n") in self._pointers


def has_phrase(text: str, phrase: str) -> bool:
    """Whether `text` has `phrase`, and not as part of a longer word or number."""
    return phrase in text and bool(re.search(_EDGE + re.escape(phrase) + _EDGE, text))


def is_telling(words: str) -> bool:
    """Whether these words are more than a name, or a slip in typing one."""
    return " " in words or not words.isascii() or _TELLING_WORD.search(words) is not None


def _spellings(texts: set[str]) -> set[bytes]:
    """Each text as it stands in a plain file and in a JSON string, in lower case."""
    escaped = {json.dumps(text, ensure_ascii=False)[1:-1] for text in texts}
    return {text.encode().lower() for text in texts | escaped if text}
