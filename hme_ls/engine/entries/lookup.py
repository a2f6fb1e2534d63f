"""Finding the entry that an id, a name, a link or a piece of old text means."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz import fuzz, process

from hme_ls.dialects.contents import stem, unreadable
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.errors import InvalidParams, Reason, Refusal
from hme_ls.model import Entry, EntryType, Scope, Tier
from hme_ls.text import credentials
from hme_ls.text.lines import shorten
from hme_ls.text.names import bare_name, composed, fold_name, fold_spacing

_PUNCTUATION = str.maketrans("‘’‚`“”„‐‑‒–—―−", "''''\"\"\"-------")
_CLOSEST = 5


class Target(NamedTuple):
    """How a request names an entry: by one of the first three, narrowed by the rest."""

    id: str | None = None
    name: str | None = None
    old_text: str | None = None
    scope: Scope | None = None
    entry_type: EntryType | None = None

    def admits(self, entry: Entry) -> bool:
        # Only a layered store can hold a fact and a procedure under one name.
        is_type = entry.dialect != "layered" or self.entry_type in (None, entry.entry_type)
        return is_type and self.scope in (None, entry.scope)


ANY_TIER: tuple[Tier, ...] = ("core", "note", "archive")
LIVE: tuple[Tier, ...] = ("core", "note")


def find(
    workspace: Workspace, target: Target, tiers: Sequence[Tier] = ANY_TIER, *, as_link: bool = False
) -> Entry:
    """The one entry that `target` means in `tiers`. A miss or a tie lists the closest ones.

    A link to `user_x` may lead to `project_x`, but a request to change the one leaves the other.
    """

    def admits(entry: Entry) -> bool:
        return entry.tier in tiers and target.admits(entry)

    if target.id:
        entry = workspace.get(target.id)
        if entry and entry.tier not in tiers:
            raise Refusal("no-match", f"Entry {entry.id} is in the {entry.tier} tier{_in(tiers)}.")
        if entry is None:
            raise Refusal(
                "no-match", f"No entry has the id {shorten(target.id, 60)}. List them anew."
            )
        return entry
    if target.name:
        asked, matches = target.name, resolve(workspace, target.name, admits=admits)
        if not as_link and fold_name(asked) != bare_name(asked):
            matches = [note for note in matches if is_called(workspace, note, asked)]
    elif target.old_text and target.old_text.strip():
        asked, matches = (
            target.old_text,
            by_text(list(filter(admits, workspace.entries())), target.old_text),
        )
    else:
        raise InvalidParams("Name the entry with one of `id`, `name` or `oldText`.")
    if len(matches) == 1:
        return matches[0]
    quoted = f'"{shorten(asked, 80)}"'
    if matches:
        advice = f"{len(matches)} entries match {quoted}. Give more of the text, or the id:"
        raise _listing("ambiguous", advice, matches[:_CLOSEST])
    _blame_unreadable(workspace, target, tiers)
    near = closest(list(filter(admits, workspace.entries())), asked, by_name=bool(target.name))
    where = "" if tiers == ANY_TIER else f" in the {' or '.join(tiers)} tier"
    where += f" of {target.scope} scope" if target.scope else ""
    raise _listing(
        "no-match", f"No entry{where} matches {quoted}." + " The closest:" * bool(near), near
    )


def resolve(
    workspace: Workspace,
    name: str,
    own: Mount | None = None,
    admits: Callable[[Entry], bool] = lambda entry: True,
) -> list[Entry]:
    """The notes that a name or a link means: none, one, or several that tie.

    The first step with a match decides: exact name, exact file stem, both folded, both without a
    type prefix. Then live beats archived, and `own` beats the project, which beats global.
    """
    name = composed(name.strip())
    found = [
        (mount, note)
        for mount in workspace
        for note in mount.contents.namesakes(name)
        if admits(note)
    ]
    if len(found) < 2:
        return [note for _, note in found]

    def distance(mount: Mount, note: Entry) -> tuple[int, bool, bool, bool]:
        spellings = note.name or "", composed(mount.contents.stem(note) or "")
        steps = (
            *(name == s for s in spellings),
            fold_name(name) in map(fold_name, spellings),
            True,
        )
        is_own = own is not None and mount.store is own.store
        return steps.index(True), not note.live, not is_own, note.scope == "global"

    distances = [distance(*pair) for pair in found]
    nearest = min(distances)
    notes = [note for (_, note), d in zip(found, distances, strict=True) if d == nearest]
    return sorted(notes, key=lambda note: (note.path, note.line))


def is_called(workspace: Workspace, note: Entry, name: str) -> bool:
    """Whether `name` is the note's name or that of its file, in any case and with any dashes."""
    spellings = note.name or "", workspace.mount_of(note).contents.stem(note) or ""
    return fold_name(name) in map(fold_name, spellings)


def by_text(entries: list[Entry], old_text: str) -> list[Entry]:
    """Whole-entry matches, else substring matches, else either with spacing and signs folded."""
    for matches in _text_matches(entries, old_text):
        if matches:
            # Copies of one fact are interchangeable. The first is the live one, or the project's.
            alike = all(e.text == matches[0].text and e.name is None for e in matches)
            return [min(matches, key=lambda entry: not entry.live)] if alike else matches
    return []


def closest(entries: list[Entry], asked: str, *, by_name: bool) -> list[Entry]:
    choices = [(entry.name or "") if by_name else entry.text[:300] for entry in entries]
    scorer = fuzz.ratio if by_name else fuzz.token_set_ratio
    found = process.extract(
        asked[:300], choices, scorer=scorer, processor=str.casefold, limit=_CLOSEST
    )
    return [entries[index] for choice, _, index in found if choice]


def label(entry: Entry) -> str:
    """A short way to tell a person or a model which entry is meant."""
    text = entry.text if entry.name is None else entry.name
    # Masked before it is cut, because half a credential has no shape left to find it by.
    return shorten(credentials.mask(text[:20_000]), 160)


def _blame_unreadable(workspace: Workspace, target: Target, tiers: Sequence[Tier]) -> None:
    """A miss is no miss if the file that would hold the entry could not be read."""
    for mount in workspace:
        for path, cause in mount.contents.faults.items():
            if mount.place.dialect == "hme":
                tier = "core" if path == mount.place.core else "archive"
                may_hold = tier in tiers and not target.name
            else:
                is_namesake = bare_name(stem(path)) in (bare_name(target.name or ""), "facts")
                may_hold = is_namesake and "note" in tiers
            if may_hold and target.scope in (None, mount.place.scope):
                raise unreadable(path, cause)


def _text_matches(entries: list[Entry], old_text: str) -> Iterator[list[Entry]]:
    exact = old_text.strip()
    yield [entry for entry in entries if exact in (entry.text, entry.source.strip())]
    yield [entry for entry in entries if exact in entry.text]
    folded = _folded(exact.removesuffix("§")) or exact
    texts = [(_folded(entry.text), entry) for entry in entries]
    yield [entry for text, entry in texts if folded == text]
    yield [entry for text, entry in texts if folded in text]


def _folded(text: str) -> str:
    return fold_spacing(
        text if text.isascii() and "`" not in text else text.translate(_PUNCTUATION)
    )


def _in(tiers: Sequence[Tier]) -> str:
    return f", and this acts on the {' or '.join(tiers)} tier"


def _listing(reason: Reason, message: str, entries: list[Entry]) -> Refusal:
    lines = "".join(
        f"\n- {label(entry)} ({entry.scope} {entry.tier}, id {entry.id})" for entry in entries
    )
    candidates = [{"id": entry.id, "text": label(entry)} for entry in entries]
    return Refusal(reason, message + lines, candidates=candidates)
