"""From entries to their passages and tokens, and to the arrays that an index holds."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from hme_ls.search import substring_filter
from hme_ls.search.cutting import PASSAGE_LENGTH, passages, utf8
from hme_ls.search.postings import Integers, make_segment, unpack_all
from hme_ls.search.term_hashes import LOW
from hme_ls.search.text import fold, squeeze
from hme_ls.search.tokens import PREFIX, STEM, pair, term_codes

_NAME_WEIGHT = 3
_DESCRIPTION_WEIGHT = 2
_LONGEST_LABEL = 300  # A name and a description are repeated in every passage.
_LONGEST_FILTERED = 1 << 16  # A longer text sets every bit of its substring filter anyway.
_LONGEST_HINTED = 1 << 20  # Hints are two thirds of an index. Further down, a text gets none.
_LONGEST_COPIED = 1 << 18  # A longer text is worked on in parts: it may fill a file of 32 MiB.
_BATCH_CHARACTERS = 400_000
_BATCH_PASSAGES = 4000


class Searchable(NamedTuple):
    """What search needs to know about an entry."""

    key: str
    text: str
    name: str = ""
    description: str = ""
    aside: str = ""
    """What it is not about, such as how it was verified. It is found letter for letter."""

    def body(self) -> str:
        """What is cut into passages: the text, then any label that is too long to repeat whole."""
        if len(self.name) <= _LONGEST_LABEL >= len(self.description):
            return self.text
        return f"{self.text}\n{self.name}\n{self.description}"

    def literal(self) -> bytearray:
        """All of it in the form of `literal`, with a line for each field."""
        whole = bytearray()
        for field in filter(None, self[1:]):
            for _, part in passages(field, _LONGEST_COPIED):
                whole += literal(part) + b" "
            whole[-1:] = b"\n"
        return whole

    def fingerprint(self) -> int:
        if len(self.text) <= _LONGEST_COPIED:
            return xxh3_64_intdigest(utf8("\0".join(self)))
        parts = [xxh3_64_intdigest(utf8(part)) for _, part in passages(self.text, _LONGEST_COPIED)]
        return self._replace(text=str(parts)).fingerprint()


class Passage(NamedTuple):
    """A stretch of an entry's body."""

    entry: Searchable
    start: int
    end: int

    def codes(self) -> bytes:
        name, description = self.entry.name, self.entry.description
        codes = term_codes(self.entry.body()[self.start : self.end])
        if name:
            codes = term_codes(name[:_LONGEST_LABEL]) * _NAME_WEIGHT + codes
        if description:
            codes = term_codes(description[:_LONGEST_LABEL]) * _DESCRIPTION_WEIGHT + codes
        return codes


class Tokens(NamedTuple):
    """Every term of some passages, with repeats."""

    codes: Integers
    owners: Integers
    """For each code, the position of its passage."""
    lengths: Integers
    """For each passage, its number of tokens. Pairs of stems are not counted."""


def tokenize(some: Sequence[Passage], coded: Sequence[bytes]) -> Tokens:
    """`coded` holds the `codes` of each passage."""
    codes, owners = unpack_all(coded)
    at_stems = (codes & LOW == STEM).nonzero()[0]
    stems, stem_owners = codes[at_stems], owners[at_stems]
    together = stem_owners[1:] == stem_owners[:-1]
    lengths = np.bincount(owners, minlength=len(some))
    codes = np.concatenate([codes, pair(stems[:-1], stems[1:])[together]])
    owners = np.concatenate([owners, stem_owners[1:][together]])
    if any(has_no_hints := [passage.start >= _LONGEST_HINTED for passage in some]):
        kept = (codes & LOW < PREFIX) | ~np.array(has_no_hints)[owners]
        codes, owners = codes[kept], owners[kept]
    return Tokens(codes & ~LOW, owners, lengths)


def literal(text: str) -> bytes:
    """`text` in the form in which substrings are compared."""
    return utf8(squeeze(fold(text)))


def passages_of(entry: Searchable) -> Iterator[Passage]:
    for start, text in passages(entry.body(), PASSAGE_LENGTH):
        yield Passage(entry, start, start + len(text))


class Batch:
    """Some passages, in slots counted from 0, with their postings and substring filters."""

    def __init__(self, prepared: list[tuple[Passage, bytes, bytes | bytearray | None]]) -> None:
        self.passages, coded, filtered = zip(*prepared, strict=True)
        codes, slots, self.lengths = tokenize(self.passages, coded)
        self.postings = make_segment(codes, slots)
        self.filters = substring_filter.filters_of(filtered)


def batches(entries: Iterable[Searchable]) -> Iterator[Batch]:
    """The entries' passages in order, in groups that take little time and room to analyse.

    The slow part is done as each entry is taken, so `entries` can spread it out.
    """
    group, size = [], 0
    for entry in entries:
        for passage in passages_of(entry):
            group.append((passage, passage.codes(), _filtered_text(passage)))
            size += passage.end - passage.start
            if size >= _BATCH_CHARACTERS or len(group) >= _BATCH_PASSAGES:
                yield Batch(group)
                group, size = [], 0
    if group:
        yield Batch(group)


def _filtered_text(passage: Passage) -> bytes | bytearray | None:
    """A phrase may span passages, so the first passage's filter is that of the whole entry."""
    if passage.start:
        return b""
    return passage.entry.literal() if len(passage.entry.text) <= _LONGEST_FILTERED else None
