"""Merging two versions of a core, an archive or an index, entry by entry.

Both sides' additions and removals hold. An entry that one side edited conflicts if the other side
edited it differently, or removed it.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple, TypeVar

from hme_ls.text import markdown, outline
from hme_ls.text.document import Document
from hme_ls.text.lines import changed_span, with_line_feeds
from hme_ls.text.names import fold_spacing

Key = TypeVar("Key")

_EDITED_FROM = 0.6
"""From this likeness, a new last entry is an edit of the one that it replaces."""


class Merged(NamedTuple):
    text: str
    has_conflict: bool


class _Block(NamedTuple):
    gap: str
    """The blank lines or separators above it."""
    text: str

    @property
    def wording(self) -> str:
        """Equal for two spellings of one entry, such as with and without its closing sign."""
        return fold_spacing(self.text).removesuffix("§").rstrip()


_Name = tuple[str, int]
"""A wording, and how many equal ones came before it."""


class _Section(NamedTuple):
    heading: _Block
    entries: dict[_Name, _Block]


_NO_SECTION = _Section(_Block("", ""), {})


def merge(base: str, ours: str, theirs: str, marker_size: int = 7) -> Merged:
    """The text that holds both sides' changes to `base`, with our line ends and byte order mark."""
    own = Document.of("", ours)
    base, ours, theirs = map(_plain, (base, ours, theirs))
    merger = _Merger(base, ours, theirs, marker_size)
    text = "".join(merger.parts())
    # Blocks that are sound apart can read otherwise together, as below a lead-in that is gone.
    if not merger.has_conflict and not _meanings(text) <= _meanings(ours) | _meanings(theirs):
        start, our_end, their_end = changed_span(ours, theirs)
        conflict = merger.conflict(ours[start:our_end], theirs[start:their_end])
        text = ours[:start] + conflict + ours[our_end:]
    return Merged(own.bom + text.replace("\n", own.newline), merger.has_conflict)


class _Merger:
    def __init__(self, base: str, ours: str, theirs: str, marker_size: int) -> None:
        self.has_conflict = False
        self._marker_size = marker_size
        self._base, self._ours, self._theirs = map(_sections, (base, ours, theirs))
        was, kept = _wordings(self._base), _wordings(self._ours) & _wordings(self._theirs)
        self._retired = was - kept
        """What one side removed stays removed, even if the other moved it to another section."""

    def parts(self) -> Iterator[str]:
        for name in _order(self._base, self._ours, self._theirs):
            sides = (self._base, self._ours, self._theirs)
            base, ours, theirs = (side.get(name, _NO_SECTION) for side in sides)
            body = "".join(self._entries(base, ours, theirs))
            is_removed = name in self._base and not (name in self._ours and name in self._theirs)
            if body or not is_removed:
                yield from ours.heading if name in self._ours else theirs.heading
                yield body

    def conflict(self, ours: str, theirs: str) -> str:
        self.has_conflict = True
        opening, middle, closing = (sign * self._marker_size for sign in "<=>")
        return f"{opening} ours\n{ours}{middle}\n{theirs}{closing} theirs\n"

    def _entries(self, base: _Section, *sides: _Section) -> Iterator[str]:
        ours, theirs = (_named_as_in(base.entries, side.entries) for side in sides)
        for name in _order(base.entries, ours, theirs):
            old, our, their = (
                side[name].text if name in side else "" for side in (base.entries, ours, theirs)
            )
            block = ours.get(name) or theirs[name]
            old_words, our_words, their_words = (_Block("", t).wording for t in (old, our, their))
            if not old and block.wording in self._retired:
                continue
            if our_words == their_words:
                text = their if our == old else our
            elif our_words == old_words:
                text = their
            else:
                text = our if their_words == old_words else self.conflict(our, their)
            yield block.gap + text if text else ""


def _plain(saved: str) -> str:
    text = with_line_feeds(Document.of("", saved).text)
    return text if text[-1:] in "\n" else text + "\n"


def _sections(text: str) -> dict[_Name, _Section]:
    """The title and the text above the first heading, then each heading with its blocks."""
    groups: list[tuple[str, _Block, list[_Block]]] = [("", _NO_SECTION.heading, [])]
    pieces, gap = outline.split(text), ""
    title = _title(pieces)
    for piece in pieces:
        if piece.kind == "other" and not piece.text.strip(" \t\n§"):
            gap += piece.text
            continue
        block, gap = _Block(gap, piece.text), ""
        if piece.kind == "heading" and piece is not title:
            groups.append(("\n".join([*piece.context, block.wording]), block, []))
        else:
            groups[-1][2].append(block)
    sections = (
        _Section(heading, dict(zip(_names(b.wording for b in below), below, strict=True)))
        for _, heading, below in groups
    )
    return dict(zip(_names(title for title, _, _ in groups), sections, strict=True))


def _title(pieces: list[outline.Piece]) -> outline.Piece | None:
    """The heading of the whole file. It is no context, so a side without it has the same facts."""
    first = next((piece for piece in pieces if piece.kind != "other"), None)
    if first is None or first.kind != "heading":
        return None
    return None if outline.split(f"{first.text}- A fact\n")[-1].context else first


def _names(wordings: Iterable[str]) -> Iterator[_Name]:
    seen: Counter[str] = Counter()
    for wording in wordings:
        yield wording, seen[wording]
        seen[wording] += 1


def _wordings(sections: dict[_Name, _Section]) -> set[str]:
    return {wording for section in sections.values() for wording, _ in section.entries}


def _meanings(text: str) -> set[tuple[tuple[str, ...], str]]:
    entries = (piece for piece in outline.split(text) if piece.kind == "entry")
    return {(piece.context, _Block("", piece.text).wording) for piece in entries}


def _named_as_in(base: dict[_Name, _Block], side: dict[_Name, _Block]) -> dict[_Name, _Block]:
    """A side's entries, with each edited one under the name that it had in `base`."""
    old, new = list(base), list(side)
    former: dict[_Name, _Name] = {}
    for _, i, i_end, j, j_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        gone = [name for name in old[i:i_end] if name not in side]
        come = [name for name in new[j:j_end] if name not in base]
        former |= _edits(gone, come, is_at_end=j_end == len(new))
    return {former.get(name, name): block for name, block in side.items()}


def _edits(gone: list[_Name], come: list[_Name], *, is_at_end: bool) -> dict[_Name, _Name]:
    """For each entry that came where others went, the one that it is an edit of, if any.

    New entries are added at the end of a section. So anywhere else, one that takes another's
    place is an edit of it however little they share.
    """
    pairs = [(_likeness(old[0], new[0]), old, new) for old in gone for new in come]
    edits: dict[_Name, _Name] = {}
    for likeness, old, new in sorted(pairs, reverse=True):
        is_free = new not in edits and old not in edits.values()
        if is_free and likeness >= (_EDITED_FROM if is_at_end else 0):
            edits[new] = old
    return edits


def _likeness(old: str, new: str) -> float:
    """From 0 to 1. Two pointers are one entry just if they lead to one note, and else give -1."""
    old_links, new_links = markdown.file_links(old), markdown.file_links(new)
    if old_links and new_links:
        return 1 if old_links[0].target == new_links[0].target else -1
    return SequenceMatcher(None, old[:500], new[:500]).ratio()


def _order(base: Collection[Key], ours: Collection[Key], theirs: Collection[Key]) -> list[Key]:
    """Both sides' keys. One that only a side has stays above the shared key that followed it."""
    shared_by_us = [key for key in ours if key in base and key in theirs]
    shared_by_them = [key for key in theirs if key in base and key in ours]
    if shared_by_us != shared_by_them and shared_by_us == [k for k in base if k in shared_by_us]:
        ours, theirs = theirs, ours  # They have sorted the entries, and we have not.
    above: dict[Key, list[Key]] = {}
    waiting: list[Key] = []
    for key in theirs:
        if key in ours:
            above[key], waiting = waiting, []
        else:
            waiting.append(key)
    return [placed for key in ours for placed in (*above.get(key, ()), key)] + waiting
