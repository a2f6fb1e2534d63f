"""The terms that ranking matches on: stems, identifiers, prefixes and runs of characters."""

import re
import unicodedata
from typing import TYPE_CHECKING, TypeVar

import Stemmer

from hme_ls.search.lexicon import BASE_FORMS, STOP_WORDS, UNSPACED_STOP_WORDS
from hme_ls.search.term_hashes import LOW, Coder, code
from hme_ls.search.text import HAN, RUN_OR_WORD, THAI_LIKE, fold, grams

if TYPE_CHECKING:
    from hme_ls.search.postings import Integers

Code = TypeVar("Code", int, "Integers")
Term = tuple[str, int]
"""Its letters and its kind."""

# The kinds of term. Those from PREFIX on are hints: by themselves they are not a match.
STEM, WHOLE, COMPOUND, TRANSLATION, PREFIX, CHARACTER, SYNONYM, PAIR = range(8)

_PREFIX_LENGTH = 4
_IDENTIFIER_JOINTS = re.compile(
    r"_+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=\d)(?=\D)|(?<=\D)(?=\d)"
)
_IS_HAN = re.compile(f"[{HAN}]").match
_IS_THAI_LIKE = re.compile(f"[{THAI_LIKE}]").match
_UNSPACED_STOPS = re.compile("|".join(UNSPACED_STOP_WORDS))

# Keyed by Unicode page. Without its cache a stemmer is safe to share between threads.
_ENGLISH = Stemmer.Stemmer("english", 0)
_STEMMERS = {
    page: Stemmer.Stemmer(language, 0)
    for page, language in {3: "greek", 4: "russian", 6: "arabic", 9: "hindi"}.items()
}


def terms(text: str) -> list[Term]:
    """The terms of a short text, in order."""
    if text.isascii() and text.isalpha() and text[1:].islower():
        return _word_terms(text.lower())
    found: list[Term] = []
    for run, word in RUN_OR_WORD.findall(unicodedata.normalize("NFKC", text)):
        if run:
            found += _run_terms(run)
            continue
        parts = [folded for part in _IDENTIFIER_JOINTS.split(word) if (folded := fold(part))]
        if len(parts) > 1:
            # Joined, so that `max_retries`, `maxRetries` and `maxretries` are one term.
            found.append((stem("".join(parts)), WHOLE))
        for part in parts:
            found += _word_terms(part)
    return found


def pair(first: Code, second: Code) -> Code:
    """The term for two stems in a row, or for two arrays of them."""
    return (first >> 1 ^ second) & ~LOW | PAIR


def stem(word: str) -> str:
    """The stem of a folded word, in the main language of its script."""
    root: str = _STEMMERS.get(ord(word[0]) >> 8, _ENGLISH).stemWord(word)
    return root


def _word_terms(word: str) -> list[Term]:
    if word in STOP_WORDS:
        return []
    root = stem(BASE_FORMS.get(word, word))
    if word.isdigit():
        return [(root, STEM)]
    return [(root, STEM), (root[:_PREFIX_LENGTH] + "*", PREFIX)]


def _run_terms(run: str) -> list[Term]:
    if _IS_THAI_LIKE(run):
        # These are alphabets: two letters say as little as they do in English.
        return [(gram, WHOLE) for gram in grams(run, 3)]
    found: list[Term] = []
    for part in _UNSPACED_STOPS.split(run):
        kind = WHOLE if len(part) == 1 and _IS_HAN(part) else CHARACTER  # Alone, it is a word.
        found += [(character, kind) for character in part]
        if len(part) > 1:
            found += [(gram, WHOLE) for gram in grams(part, 2)]
    return found


term_codes = Coder(lambda word: [code(term) | kind for term, kind in terms(word)])
