"""How alike two texts are: Jaccard similarity over their words, with nothing stemmed or dropped."""

import unicodedata

from hme_ls.search.cutting import pieces
from hme_ls.search.term_hashes import Coder, code
from hme_ls.search.text import RUN_OR_WORD, grams, squeeze

# In a text with fewer distinct words, one changed word is a different fact.
FEWEST_WORDS = 12
# Thousands of texts from one template would otherwise make millions of pairs.
MOST_PARTNERS = 16


def similarity(a: str, b: str) -> float:
    """How alike two texts are, from 0 to 1."""
    words_a, words_b = (frozenset(memoryview(word_codes(text)).cast("q")) for text in (a, b))
    if min(len(words_a), len(words_b)) < FEWEST_WORDS:
        return float(words_a == words_b and wording(a) == wording(b))
    return len(words_a & words_b) / len(words_a | words_b)


def wording(text: str) -> str:
    """`text` with case and spacing folded. Short texts are alike only when this is equal."""
    return squeeze("".join(map(_lower, pieces(text))))


def _lower(piece: str) -> str:
    return unicodedata.normalize("NFKC", piece).casefold()


def _words(piece: str) -> list[str]:
    if piece.isascii() and piece.isalnum():
        return [piece.lower()]
    found: list[str] = []
    for run, word in RUN_OR_WORD.findall(_lower(piece)):
        found += grams(run, 2) if run else [word]
    return found


# The codes of a text's lower-cased words, numbers and CJK pairs, with repeats.
word_codes = Coder(lambda word: map(code, _words(word)))
