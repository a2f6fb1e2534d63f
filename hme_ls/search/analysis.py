"""From entries to the arrays that an index holds, many entries at a time."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hme_ls.search import substring_filter
from hme_ls.search.postings import Integers, make_segment, slots_of, unpack_all
from hme_ls.search.similarity import FEWEST_WORDS, word_codes, wording
from hme_ls.search.term_hashes import LOW, code
from hme_ls.search.text import fold, passages, squeeze, utf8
from hme_ls.search.tokens import STEM, pair, term_codes

_PASSAGE = 1200
_NAME_WEIGHT = 3
_DESCRIPTION_WEIGHT = 2
_LONGEST_LABEL = 300  # A name and a description are repeated in every passage.
_BATCH_CHARACTERS = 400_000
_BATCH_ENTRIES = 4000


class Searchable(NamedTuple):
    """What search needs to know about an entry."""

    key: str
    text: str
    name: str = ""
    description: str = ""


def literal(text: str) -> bytes:
    """`text` in the form in which substrings are compared."""
    return utf8(squeeze(fold(text)))


def wording_code(text: str) -> int:
    """The code under which a text with few words is found by its twins."""
    return code("=" + wording(text))


def batches(entries: Iterable[Searchable]) -> Iterator[list[Searchable]]:
    """Group entries so that each group is quick to analyse and names a key once."""
    batch: dict[str, Searchable] = {}
    size = 0
    for entry in entries:
        batch[entry.key] = entry
        size += len(entry.text)
        if size >= _BATCH_CHARACTERS or len(batch) >= _BATCH_ENTRIES:
            yield list(batch.values())
            batch, size = {}, 0
    if batch:
        yield list(batch.values())


class Batch:
    """The passages of some entries, in slots counted from 0, and the postings of their terms.

    What concerns a whole entry, its words and its literal text, is at its first slot.
    """

    def __init__(self, entries: Sequence[Searchable]) -> None:
        self.keys: list[str] = []
        self.first_slots: dict[str, int] = {}
        self.folded: list[bytes] = []
        terms: list[bytes] = []
        words: list[bytes] = []
        texts = {}
        for key, text, name, description in entries:
            self.first_slots[key], texts[len(terms)] = len(terms), text
            labels = b""
            if name or description:
                labels += term_codes(name[:_LONGEST_LABEL]) * _NAME_WEIGHT
                labels += term_codes(description[:_LONGEST_LABEL]) * _DESCRIPTION_WEIGHT
            own = [labels + term_codes(passage) for _, passage in passages(text, _PASSAGE)]
            blanks = [b""] * (len(own) - 1)
            whole = b"\n".join([literal(part) for part in (text, name, description) if part])
            terms += own
            words += word_codes(text), *blanks
            self.keys += [key] * len(own)
            self.folded += whole, *blanks
        self.terms, self.lengths = _term_postings(terms)
        self.words, self.word_counts = _word_postings(words, texts)
        self.filters = substring_filter.sign(self.folded)


def _term_postings(passages: list[bytes]) -> tuple[Integers, Integers]:
    """The postings of some coded passages, and their lengths."""
    codes, slots = unpack_all(passages)
    places = (codes & LOW == STEM).nonzero()[0]
    stems, stem_slots = codes[places], slots[places]
    together = stem_slots[1:] == stem_slots[:-1]
    postings = make_segment(
        np.concatenate([codes, pair(stems[:-1], stems[1:])[together]]),
        np.concatenate([slots, stem_slots[1:][together]]),
    )
    return postings, np.bincount(slots, minlength=len(passages))


def _word_postings(words: list[bytes], texts: dict[int, str]) -> tuple[Integers, Integers]:
    """The postings of some coded texts, and how many distinct words each has."""
    postings = make_segment(*unpack_all(words))
    counts = np.bincount(slots_of(postings), minlength=len(words))
    short = [slot for slot in texts if counts[slot] < FEWEST_WORDS]
    codes = [wording_code(texts[slot]) for slot in short]
    wordings = make_segment(np.array(codes, np.int64), np.array(short, np.int64))
    return np.concatenate([postings, wordings]), counts
