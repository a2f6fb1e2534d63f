"""Finding the entry that an id, a name, a link, a path or a piece of old text means."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from hme_ls.dialects.contents import TAG_LENGTH, NameMatch, stem, unreadable
from hme_ls.dialects.table import is_other_layer
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.errors import InvalidParams, Reason, Refusal
from hme_ls.model import Entry, EntryType, Scope, Tier, in_context
from hme_ls.real_paths import real_path
from hme_ls.text import credentials
from hme_ls.text.markdown import file_links, wiki_links
from hme_ls.text.names import bare_name, fold_name, fold_spacing

ANY_TIER: tuple[Tier, ...] = ("core", "note", "archive")
LIVE: tuple[Tier, ...] = ("core", "note")

_ID = re.compile(rf"[0-9a-f]{{{TAG_LENGTH}}}-[0-9a-f]{{12}}(-\d+)?")
_NOTE_REFERENCE = re.compile(r"\[\[.*\]\]|mem:\S+|\S+\.md", re.IGNORECASE)
_LIKE_A_NAME = re.compile(r"[!-~]+|[\w/-]{1,16}|.*\.md", re.IGNORECASE)
"""One word, a few Chinese ones, or the name of a file."""
_PUNCTUATION = str.maketrans("‘’‚`“”„‐‑‒–—―−", "''''\"\"\"-------")
_MOST_LISTED = 5
_TYPING_SLIP = 75
"""From this likeness in percent, a name that misses is taken for a mistyped one."""


class Target(NamedTuple):
    """How a request names an entry: by `id`, `name`, `old_text` or `entry`, which is any of them.

    `scope` and `entry_type` narrow the search.
    """

    id: str | None = None
    name: str | None = None
    old_text: str | None = None
    scope: Scope | None = None
    entry_type: EntryType | None = None
    entry: str | None = None

    @property
    def asked(self) -> str:
        """What the request said, or nothing if it named no entry."""
        return (self.id or self.name or self.old_text or self.entry or "").strip()

    def admits(self, entry: Entry) -> bool:
        return self.scope in (None, entry.scope) and not is_other_layer(entry, self.entry_type)


def find(
    workspace: Workspace, target: Target, tiers: Sequence[Tier] = ANY_TIER, *, as_link: bool = False
) -> Entry:
    """The one entry that `target` means in `tiers`. A miss or a tie lists the closest ones.

    `as_link` is for reading, which may guess more freely than a change: `user_x` then leads to
    `project_x`, and one word to the only note that mentions it.
    """
    target = interpret(workspace, target)
    found = _matches(workspace, target, tiers, as_link=as_link)
    if len(found) > 1:
        raise ambiguity(target, found)
    if not found:
        raise _miss(workspace, target, tiers)
    return found[0]


def interpret(workspace: Workspace, target: Target) -> Target:
    """Decide whether what was asked is an id, a name or text. This is the only place that guesses.

    `entry` is a name if it is spelled as a link or a Markdown file, or if a note has or once had
    that name. So a note that is gone, or in another tier, is never replaced by a mention of it.
    """
    asked = target.asked
    if not asked:
        raise InvalidParams("Name the entry with one of `entry`, `id`, `name` or `oldText`.")
    narrowing = Target(scope=target.scope, entry_type=target.entry_type)
    if target.id or (_ID.fullmatch(asked) and not resolve(workspace, asked)):
        return narrowing._replace(id=asked)
    if target.name or (not target.old_text and _is_name(workspace, asked)):
        return narrowing._replace(name=asked)
    return narrowing._replace(old_text=asked, entry=target.entry)


def resolve(
    workspace: Workspace,
    name: str,
    own: Mount | None = None,
    admits: Callable[[Entry], bool] = lambda entry: True,
) -> list[Entry]:
    """The notes that a name means: none, one, or several that tie.

    The closest match decides. Then live beats archived, and `own` beats the project, which beats
    global.
    """
    ranked = []
    for mount in workspace:
        is_own = own is not None and mount.store is own.store
        for match, note in mount.contents.matches(name):
            if admits(note):
                ranked.append(((match, not note.live, not is_own, note.scope == "global"), note))
    nearest = min((rank for rank, _ in ranked), default=None)
    notes = [note for rank, note in ranked if rank == nearest]
    return sorted(notes, key=lambda note: (note.path, note.line))


def is_called(workspace: Workspace, note: Entry, name: str) -> bool:
    """Whether `name` is the note's name or file, in any case and with any spaces or dashes."""
    matches = workspace.mount_of(note).contents.matches(name)
    return any(match <= NameMatch.FOLDED and other.id == note.id for match, other in matches)


def at_path(workspace: Workspace, path: str) -> list[Entry]:
    """The notes whose file `path` could be, as in `.dsh/hme/notes/deploy.md`."""
    file_name = stem(unquote(path).removesuffix(".md") + ".md")
    namesakes = [note for mount in workspace for note in mount.contents.namesakes(file_name)]
    exact = [note for note in namesakes if is_at(workspace, note, path)]
    ending = fold_name(os.sep + os.path.normpath(path))
    return exact or [note for note in namesakes if fold_name(note.path).endswith(ending)]


def is_at(workspace: Workspace, note: Entry, path: str) -> bool:
    """Whether `path`, whole or from some folder on, is the file that a note has to itself."""
    if workspace.mount_of(note).contents.stem(note) is None:
        return False
    file = path.removesuffix(".md") + ".md"
    ending = os.sep + os.path.normpath(unquote(file))
    return note.path.endswith(ending) or _is_same_file(workspace, note, file)


def unwrapped(name: str) -> str:
    """The name inside a link: `[[deploy|how]]`, `[how](deploy)` and `mem:deploy` give `deploy`."""
    links = wiki_links(name) + file_links(name)
    is_link = len(links) == 1 and links[0].span == (0, len(name))
    return links[0].target if is_link else name.removeprefix("mem:")


def by_text(entries: list[Entry], old_text: str) -> list[Entry]:
    """Whole-entry matches, else substring matches, else either with spacing and signs folded."""
    for matches in _text_matches(entries, old_text):
        if matches:
            # Copies of one fact are interchangeable. The first is the live one, or the project's.
            alike = all(e.name is None and in_context(e) == in_context(matches[0]) for e in matches)
            return [min(matches, key=lambda entry: not entry.live)] if alike else matches
    return []


def may_match_text(target: Target, entry: Entry) -> bool:
    """Whether `entry` may be found by the text of an interpreted target.

    Text that might have been meant as a name does not pick a note that only mentions it.
    """
    is_like_name = target.entry is not None and _LIKE_A_NAME.fullmatch(target.asked) is not None
    return entry.name is None or not is_like_name or entry.text == target.asked


def closest(entries: list[Entry], asked: str, *, by_name: bool) -> list[Entry]:
    """The few entries whose names, or else whose words, are most like `asked`."""
    from rapidfuzz import fuzz, process

    choices = [(entry.name or "") if by_name else entry.text[:300] for entry in entries]
    scorer = fuzz.ratio if by_name else fuzz.token_set_ratio
    found = process.extract(
        asked[:300], choices, scorer=scorer, processor=str.casefold, limit=_MOST_LISTED
    )
    return [entries[index] for choice, _, index in found if choice]


def ambiguity(target: Target, entries: list[Entry]) -> Refusal:
    advice = f"{len(entries)} entries match {_quoted(target)}. Give more of the text, or the id:"
    return _listing("ambiguous", advice, entries)


def label(entry: Entry) -> str:
    """A short way to tell a person or a model which entry is meant."""
    return credentials.preview(in_context(entry) if entry.name is None else entry.name, 160)


def _is_name(workspace: Workspace, asked: str) -> bool:
    if _NOTE_REFERENCE.fullmatch(asked) or _by_name(workspace, asked, lambda entry: True):
        return True
    unread = (stem(path) for mount in workspace for path in mount.contents.faults)
    is_unread = fold_name(asked) in map(fold_name, unread)
    return is_unread or any(mount.store.history.knows_name(asked) for mount in workspace)


def _matches(
    workspace: Workspace, target: Target, tiers: Sequence[Tier], *, as_link: bool = False
) -> list[Entry]:
    def admits(entry: Entry) -> bool:
        return entry.tier in tiers and target.admits(entry)

    if target.id:
        mount = workspace.mounts.get(target.id[:TAG_LENGTH])
        entry = mount and (workspace.get(target.id) or mount.contents.by_former_id(target.id))
        return [entry] if entry and entry.tier in tiers else []
    if target.name:
        notes = _by_name(workspace, target.name, admits)
        has_type_prefix = fold_name(target.name) != bare_name(target.name)
        if has_type_prefix and not as_link:
            return [note for note in notes if not _differs_in_prefix(workspace, note, target.name)]
        return notes
    entries = [
        e for e in workspace.entries() if admits(e) and (as_link or may_match_text(target, e))
    ]
    return by_text(entries, target.asked)


def _by_name(workspace: Workspace, asked: str, admits: Callable[[Entry], bool]) -> list[Entry]:
    """The notes that a name, a link, a path or a title in an index means, tried in that order."""
    name = asked if resolve(workspace, asked) else unwrapped(asked)
    in_file = list(filter(admits, at_path(workspace, name)))
    if name.endswith(".md") and (same := [n for n in in_file if _is_same_file(workspace, n, name)]):
        return same
    if notes := resolve(workspace, name, admits=admits) or in_file:
        return notes
    title = f"[{name}]("
    listed = (e for e in workspace.entries() if title in e.pointer and e.pointer.count("](") == 1)
    return list(filter(admits, listed))


def _is_same_file(workspace: Workspace, note: Entry, path: str) -> bool:
    """Whether `path` leads to the note's file from the folder in which the request was made."""
    folder = workspace.project.workspace if workspace.project else workspace.state.home
    whole = os.path.join(folder, os.path.expanduser(path))
    try:
        return real_path(whole) == real_path(note.path)
    except (OSError, ValueError):  # No file can have that name: it holds NUL, or is `CON`.
        return False


def _differs_in_prefix(workspace: Workspace, note: Entry, name: str) -> bool:
    return (NameMatch.UNPREFIXED, note) in workspace.mount_of(note).contents.matches(name)


def _text_matches(entries: list[Entry], old_text: str) -> Iterator[list[Entry]]:
    exact = old_text.strip()
    yield [e for e in entries if exact in (e.text, e.source.strip(), in_context(e))]
    yield [entry for entry in entries if exact in entry.text]
    folded = _folded(exact.removesuffix("§")) or exact
    texts = [(_folded(entry.text), entry) for entry in entries]
    yield [entry for text, entry in texts if folded == text]
    yield [entry for text, entry in texts if folded in text]


def _folded(text: str) -> str:
    return fold_spacing(
        text if text.isascii() and "`" not in text else text.translate(_PUNCTUATION)
    )


def _miss(workspace: Workspace, target: Target, tiers: Sequence[Tier]) -> Refusal:
    """Say where else the entry is, or else which entries come closest."""
    from rapidfuzz import fuzz

    where = "" if tiers == ANY_TIER else f" in the {' or '.join(tiers)} tier"
    where += f" of {target.scope} scope" if target.scope and not target.id else ""
    message = f"No entry{where} matches {_quoted(target)}."
    _blame_unreadable(workspace, target, tiers)
    as_name = Target(name=target.asked, entry_type=target.entry_type)
    wider = target, target._replace(scope=None), as_name
    if others := next(filter(None, (_matches(workspace, t, ANY_TIER) for t in wider)), None):
        first = others[0]
        refusal = _listing(
            "no-match", f"{message} It is in the {first.scope} {first.tier} tier:", others
        )
        refusal.data["elsewhere"] = {"id": first.id, "tier": first.tier, "scope": first.scope}
        return refusal
    if target.id:
        return Refusal("no-match", f"No entry has the id {_quoted(target)}. List them anew.")
    admitted = [e for e in workspace.entries() if e.tier in tiers and target.admits(e)]
    for note in closest(admitted, target.asked, by_name=True)[:1]:
        if fuzz.ratio(fold_name(note.name or ""), fold_name(target.asked)) >= _TYPING_SLIP:
            advice = f'{message} Did you mean "{label(note)}"?'
            return Refusal("no-match", advice, candidates=_candidates([note]))
    near = closest(admitted, target.asked, by_name=bool(target.name))
    return _listing("no-match", message + (" The closest:" if near else ""), near)


def _blame_unreadable(workspace: Workspace, target: Target, tiers: Sequence[Tier]) -> None:
    """A miss is no miss if the file that would hold the entry could not be read."""
    for mount in workspace:
        for path, cause in mount.contents.faults.items():
            names = {target.name, target.entry or target.name}
            could_hold = any(mount.contents.could_hold(path, tiers, name) for name in names)
            if could_hold and not target.id and target.scope in (None, mount.place.scope):
                raise unreadable(path, cause)


def _quoted(target: Target) -> str:
    return f'"{credentials.preview(target.asked, 80)}"'


def _listing(reason: Reason, message: str, entries: list[Entry]) -> Refusal:
    listed = entries[:_MOST_LISTED]
    lines = "".join(f"\n- {label(e)} ({e.scope} {e.tier}, id {e.id})" for e in listed)
    return Refusal(reason, message + lines, candidates=_candidates(listed))


def _candidates(entries: list[Entry]) -> list[dict[str, str]]:
    return [{"id": entry.id, "text": label(entry)} for entry in entries]
