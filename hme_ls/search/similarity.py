"""How alike two texts are: Jaccard similarity over their words, with nothing stemmed or dropped."""

import unicodedata
from collections.abc import Iterator, Mapping

from hme_ls.search.codes import Coder, code
from hme_ls.search.text import RUN_OR_WORD, grams, pieces, squeeze

# In a text with fewer distinct words, one changed word is a different fact.
FEWEST_WORDS = 12
# Thousands of texts from one template would otherwise make millions of pairs.
MOST_PARTNERS = 16


def words(text: str) -> frozenset[str]:
    """The lower-cased words, numbers and CJK bigrams of `text`."""
    found: set[str] = set()
    for piece in pieces(text):
        found.update(_words(piece))
    return frozenset(found)


def jaccard(a: frozenset[str], b: frozenset[str]) -> float:
    """The share of all their words that both sets hold; 0 for two empty sets."""
    shared = len(a & b)
    return shared / (len(a) + len(b) - shared) if shared else 0.0


def similar_pairs(texts: Mapping[str, str], threshold: float) -> Iterator[tuple[str, str, float]]:
    """Each (earlier key, later key, similarity) at `threshold` or above, once.

    A text is paired with at most `MOST_PARTNERS` earlier ones. `pairs` says when the answer is
    exact.
    """
    from hme_ls.search.pairs import find_pairs  # Keeps NumPy out of this module's import.

    keys = list(texts)
    for earlier, later, similarity in find_pairs(list(texts.values()), threshold):
        yield keys[earlier], keys[later], similarity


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


# The codes of `words(text)`, with repeats.
word_codes = Coder(lambda chunk: map(code, _words(chunk)))
