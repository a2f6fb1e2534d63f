"""Keeping a correction when room is made, for as long as the fact that it corrects is kept."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from hme_ls.model import Entry

_CALLS_ITSELF_A_CORRECTION = re.compile(
    r"\W*(?:correction|corrected|update[d:]|actually|更正|纠正|修正|其实)", re.IGNORECASE
)
_WORD = re.compile(r"[a-z]{3,}|[^\W\d_a-z]{2}")
_STEM_LENGTH = 4
_MOST_HOLDERS = 5
"""A word that more facts have says nothing about their subject."""
_FILLER = {"the", "and", "for", "are", "not", "use", "uses", "with", "that", "this", "from"}


def corrections_last(ordered: Sequence[Entry], oldest_first: Sequence[Entry]) -> list[Entry]:
    """`ordered`, with each fact moved behind the older ones that it may correct.

    Two facts count as being about one thing if they share two words, or half the words of one.
    A wrong guess costs little: it only changes which is offered first.
    """
    places = {entry.id: (place, 0) for place, entry in enumerate(ordered)}
    holders: dict[str, list[str]] = defaultdict(list)
    sizes: dict[str, int] = {}
    words_of = {fact.id: _words(fact) for fact in oldest_first}
    holder_counts = Counter(word for words in words_of.values() for word in words)
    for age, fact in enumerate(oldest_first, 1):
        words = words_of[fact.id]
        telling = (holders[word] for word in words if holder_counts[word] <= _MOST_HOLDERS)
        shared = Counter(id for ids in telling for id in ids)
        corrected = [id for id, n in shared.items() if n >= min(2, sizes[id] / 2, len(words) / 2)]
        if _CALLS_ITSELF_A_CORRECTION.match(fact.text):
            corrected = list(shared or sizes)
        latest = max((places[id][0] for id in corrected), default=-1)
        if latest >= places[fact.id][0]:
            places[fact.id] = latest, age
        sizes[fact.id] = len(words)
        for word in words:
            holders[word].append(fact.id)
    return sorted(ordered, key=lambda entry: places[entry.id])


def _words(fact: Entry) -> set[str]:
    found = _WORD.findall(fact.text.lower())
    return {word[:_STEM_LENGTH] for word in found if word not in _FILLER}
