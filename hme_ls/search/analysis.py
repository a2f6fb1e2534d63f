"""From entries to the arrays that an index holds, many entries at a time."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hme_ls.search import sieve
from hme_ls.search.codes import code
from hme_ls.search.postings import make_segment, pair_codes, slots_of, unpack_all
from hme_ls.search.similarity import FEWEST_WORDS, word_codes, wording
from hme_ls.search.text import fold, passages, squeeze, utf8
from hme_ls.search.tokens import term_codes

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


class Passages:
    """The passages of some entries, in slots counted from 0, and the postings of their terms."""

    def __init__(self, entries: Sequence[Searchable]) -> None:
        self.keys: list[str] = []
        self.first_slots: dict[str, int] = {}
        packed = []
        for key, text, name, description in entries:
            self.first_slots[key] = len(self.keys)
            labels = b""
            if name or description:
                labels += term_codes(name[:_LONGEST_LABEL]) * _NAME_WEIGHT
                labels += term_codes(description[:_LONGEST_LABEL]) * _DESCRIPTION_WEIGHT
            for _, passage in passages(text, _PASSAGE):
                self.keys.append(key)
                packed.append(labels + term_codes(passage))
        codes, slots = unpack_all(packed)
        self.lengths = np.bincount(slots, minlength=len(packed))
        pairs, places = pair_codes(codes)
        stem_slots = slots[places]
        together = stem_slots[1:] == stem_slots[:-1]
        self.terms = make_segment(
            np.concatenate([codes, pairs[together]]),
            np.concatenate([slots, stem_slots[1:][together]]),
        )


class Batch(Passages):
    """Passages, with what concerns a whole entry at its first slot: its words and literal text."""

    def __init__(self, entries: Sequence[Searchable]) -> None:
        super().__init__(entries)
        self.folded, packed = [b""] * len(self.keys), [b""] * len(self.keys)
        texts = {}
        for slot, entry in zip(self.first_slots.values(), entries, strict=True):
            texts[slot], packed[slot] = entry.text, word_codes(entry.text)
            self.folded[slot] = b"\n".join([literal(part) for part in entry[1:] if part])
        self.signatures = sieve.sign(self.folded)
        words = make_segment(*unpack_all(packed))
        self.word_counts = np.bincount(slots_of(words), minlength=len(packed))
        short = [slot for slot in texts if self.word_counts[slot] < FEWEST_WORDS]
        codes = [wording_code(texts[slot]) for slot in short]
        wordings = make_segment(np.array(codes, np.int64), np.array(short, np.int64))
        self.words = np.concatenate([words, wordings])
