"""Telling two entries that are merely about one subject from two that may disagree.

A folder that people have written is full of the first kind, and a list of those is never read.
"""

import os
import re
from collections import Counter

from hme_ls.engine.stores.workspace import Workspace
from hme_ls.model import Entry
from hme_ls.text.names import fold_name

_LONG_NOTE = 1000
_LONGEST_COMPARED = 20_000
_OPENING = 300
_MOST_WORDS = 0.5
_NUMBERED = re.compile(r"\s*\d{1,3}[.)] ")
_LINK = re.compile(r"\[\[([^\[\]|#\n]+)")
_TELLING_WORD = re.compile(r"[\u2e80-\ud7ff]{2}|\w{4,}")

Close = tuple[Entry, Entry, float]


def only_related(workspace: Workspace, one: Entry, other: Entry) -> bool:
    """Whether something other than saying the same explains why two entries share their words."""
    short, long = sorted((one, other), key=lambda entry: len(entry.text))
    if any(_is_dead_pointer(workspace, entry) for entry in (one, other)):
        return True
    if _are_parallel(one, other) or _share_only_a_link(one, other) or _points_to(short, long):
        return True
    if len(short.text) > _LONG_NOTE:
        return True
    words = _words(short.text)
    if len(long.text) > _LONG_NOTE:
        subject = _words(f"{long.name or ''} {long.description} {long.text[:_OPENING]}")
        return len(words & subject) < _MOST_WORDS * len(words)
    if _are_neighbours(one, other):
        others = _words(long.text)
        return len(words & others) < _MOST_WORDS * len(words | others)
    return False


def without_series(pairs: list[Close]) -> list[Close]:
    """Three alike facts under one heading are a list of like things, such as one for each host."""
    partners = Counter(e.id for pair in pairs if _are_neighbours(*pair[:2]) for e in pair[:2])
    return [
        (one, other, chance)
        for one, other, chance in pairs
        if not _are_neighbours(one, other) or partners[one.id] == partners[other.id] == 1
    ]


def is_step(entry: Entry) -> bool:
    """The same step can rightly come twice in a numbered list."""
    return entry.name is None and _NUMBERED.match(entry.source) is not None


def _words(text: str) -> set[int]:
    from hme_ls.search.similarity import word_codes

    return set(memoryview(word_codes(text)).cast("q"))


def _is_dead_pointer(workspace: Workspace, entry: Entry) -> bool:
    contents = workspace.mount_of(entry).contents
    return entry.name is None and contents.pointer_on(entry.source) is not None


def _points_to(fact: Entry, note: Entry) -> bool:
    return note.name is not None and f"{os.path.basename(note.path)})" in fact.text


def _are_neighbours(one: Entry, other: Entry) -> bool:
    """Facts under one heading share its subject, so only nearly the same sentence is a sign."""
    is_one_section = (one.path, one.context) == (other.path, other.context)
    return is_one_section and bool(one.context) and one.name is None


def _are_parallel(one: Entry, other: Entry) -> bool:
    """Whether two facts of one file are steps, or stand under two headings, as for two servers."""
    has_own_headings = one.context != other.context and bool(one.context and other.context)
    return one.path == other.path and (has_own_headings or (is_step(one) and is_step(other)))


def _share_only_a_link(one: Entry, other: Entry) -> bool:
    """Whether one links to the other, or both to a third, and they have no other word in common."""
    names, words = [], []
    for entry in (one, other):
        text = entry.text[:_LONGEST_COMPARED].lower()
        names.append(set(map(fold_name, [*_LINK.findall(text), entry.name or entry.id])))
        words.append(set(_TELLING_WORD.findall(_LINK.sub(" ", text))))
    are_linked = "[[" in one.text + other.text and not names[0].isdisjoint(names[1])
    return are_linked and words[0].isdisjoint(words[1])
