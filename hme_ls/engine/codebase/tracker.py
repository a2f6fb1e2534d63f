"""Keeping one project's stale citations current, on the background queue.

A survey takes in what has changed in the code and in memory, and judges again the entries that
this can concern. Its results are saved, so that a new process has them before its first survey.
"""

import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple, TypeVar

import msgspec

from hme_ls.background import Background
from hme_ls.dialects.contents import Contents
from hme_ls.engine.codebase import loose_lines
from hme_ls.engine.codebase.codebase import Codebase
from hme_ls.engine.codebase.record import CodeRecord
from hme_ls.engine.codebase.resolving import (
    Cited,
    Resolved,
    Stale,
    resolve,
    sole_files,
    stale_among,
)
from hme_ls.model import DAY, Entry
from hme_ls.storage.derived import CITED_PATHS, Derived
from hme_ls.storage.git import Checkout
from hme_ls.storage.state import State
from hme_ls.storage.store import Store

_Saved = TypeVar("_Saved")
Findings = dict[str, tuple[Stale, ...]]
"""By the id of the entry."""

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.1, 5.0
"""Seconds between two surveys."""
_BUSY_SHARE = 0.02
"""The most of its time that a tracker spends on looking at code that has not changed."""
_STEP_SECONDS = 0.002
_IDLE_SECONDS = 600.0
_KEPT_SECONDS = 90 * DAY
"""The files of a worktree that has been removed are deleted after this long."""
_NOTHING = Cited([], [])


class _Judged(NamedTuple):
    entry: Entry
    cited: Cited
    names: frozenset[str]
    """The last part of each cited path."""
    files: tuple[str, ...] = ()
    """The cited files that exist."""
    stale: Sequence[Resolved] | None = ()
    """None until the citations have been resolved."""

    def is_for(self, entry: Entry) -> bool:
        return self.entry.source == entry.source and self.entry.context == entry.context


class Tracker:
    def __init__(self, root: str, checkout: Checkout | None, saved: Derived) -> None:
        self.root, self._checkout, self._saved = root, checkout, saved
        self._name = (checkout and checkout.worktree_name) or ""
        self.codebase: Codebase | None = None
        """None until the code has been read once."""
        self.findings: Findings = self._load("findings", Findings) or {}
        self.version = 0
        """Grows whenever a citation may have changed its meaning."""
        self.listeners: list[Callable[[], None]] = []
        self.last_used = time.monotonic()
        self.known_tags: set[str] = set()
        """Of every store that was open when a survey was asked for, checked or not."""
        self._wanted: dict[str, Store] = {}
        self.needs_code = False
        """Unless it is set, the code is read only once an entry cites something."""
        self._next_survey = 0.0
        self._stepping = threading.Lock()
        """Held for each step of a survey. It guards the fields below."""
        self._survey: Iterator[None] = iter(())
        self._cost = 0.0
        """The processor time that the running survey has taken."""
        self._last_purge = b""
        self._surveyed: dict[str, Contents] = {}
        self._judged: dict[str, dict[str, _Judged]] = {}
        self._cited_files: set[str] = set()

    def start(self, stores: Mapping[str, Store], background: Background) -> None:
        """Queue a survey, for when the pause after the last one is over."""
        self._wanted |= stores
        background.submit(self, self._steps(), delay=max(self._next_survey - time.monotonic(), 0))

    def wait(self, stores: Mapping[str, Store], seconds: float) -> None:
        """Run a whole survey on the caller's thread, after the rest of one that has begun."""
        self._wanted |= stores
        end = time.monotonic() + seconds
        for _ in self._steps():
            if time.monotonic() > end:
                return

    def cited_by(self, tag: str, entry: Entry) -> Cited | None:
        """What the last survey found in an entry, if that is unchanged."""
        judged = self._judged.get(tag, {}).get(entry.id)
        return judged.cited if judged and judged.is_for(entry) else None

    def stale_in(self, contents: Contents, entry: Entry) -> Sequence[Resolved]:
        """An entry's stale citations: as the last survey found them, unless it has been edited."""
        judged = self._judged.get(contents.tag, {}).get(entry.id)
        if judged and judged.stale is not None and judged.is_for(entry):
            return judged.stale
        found = resolve(self.codebase, contents, entry) if self.codebase else []
        return [resolved for resolved in found if resolved.stale]

    def in_doubt(self, contents: Contents, entries: Iterable[Entry]) -> list[Entry]:
        """Those of `entries` that the last survey has not found sound, as they now read."""
        judged = self._judged.get(contents.tag, {})
        return [
            entry
            for entry in entries
            if not (last := judged.get(entry.id))
            or last.stale is None
            or last.stale
            or not (last.entry is entry or last.is_for(entry))
        ]

    def _steps(self) -> Iterator[None]:
        """Several threads may take the steps of one survey, but no two surveys run at once."""
        with self._stepping:
            survey = self._survey = chain(self._survey, self._new_survey())
        while self._step(survey):
            yield

    def _step(self, survey: Iterator[None]) -> bool:
        """Returns whether the survey goes on."""
        with self._stepping:
            start, used = time.monotonic(), time.thread_time()
            goes_on = any(time.monotonic() > start + _STEP_SECONDS for _ in survey)
            self._cost += time.thread_time() - used
            if not goes_on and survey is self._survey:
                pause = min(max(self._cost / _BUSY_SHARE, _SHORTEST_PAUSE), _LONGEST_PAUSE)
                self._survey, self._cost = iter(()), 0
                self._next_survey = time.monotonic() + pause
            return goes_on

    def _new_survey(self) -> Iterator[None]:
        self._last_purge = self._saved.last_purge()
        stores = {tag: store.contents for tag, store in list(self._wanted.items())}
        for tag, contents in stores.items():
            if self._surveyed.get(tag) is not contents:
                yield from self._scan(tag, contents)
        has_new_entries, self._surveyed = self._surveyed != stores, stores
        codebase, has_new_code = self.codebase, False
        if codebase is None and (self.needs_code or any(j.stale is None for _, j in self._all())):
            codebase = Codebase(
                self.root, self._checkout, self._load("record", CodeRecord) or CodeRecord()
            )
        if codebase:
            names = yield from codebase.update(
                lambda path: any(c.owns(path) for c in stores.values())
            )
            has_new_code = names != set()
            if has_new_code or has_new_entries:
                yield from self._judge_all(codebase, names)
            yield from codebase.date_changes(self._cited_files)
            self.codebase = codebase
        if has_new_code or has_new_entries:
            self._publish(
                {id: stale_among(j.stale) for id, j in self._all() if j.stale},
                has_news=has_new_code,
            )
            self._cost = 0  # Only a survey that finds nothing earns a long pause.
        if codebase and not codebase.is_saved:
            codebase.is_saved = True
            self._save("record", codebase.record)

    def _all(self) -> Iterator[tuple[str, _Judged]]:
        return chain.from_iterable(entries.items() for entries in self._judged.values())

    def _scan(self, tag: str, contents: Contents) -> Iterator[None]:
        """Find the citations in those of a store's facts and live notes that have changed."""
        known, scanned = self._judged.get(tag, {}), {}
        for entry in chain(contents.entries.values(), loose_lines.as_facts(contents)):
            if entry.live or entry.name is None:
                judged = known.get(entry.id)
                if judged is None or not judged.is_for(entry):
                    judged = _scanned(entry)
                scanned[entry.id] = judged
                yield
        self._judged[tag] = scanned

    def _judge_all(self, codebase: Codebase, names: set[str] | None) -> Iterator[None]:
        """Judge the new entries, and those that a change of `names` in the code can concern."""
        for tag, entries in self._judged.items():
            contents = self._surveyed[tag]
            for id, judged in entries.items():
                is_concerned = names is None or (names and (judged.stale or names & judged.names))
                if judged.stale is None or (is_concerned and any(judged.cited)):
                    entries[id] = yield from _judge(codebase, contents, judged)
                    yield
        self._cited_files = {path for _, judged in self._all() for path in judged.files}

    def _publish(self, findings: Findings, *, has_news: bool) -> None:
        # Stores that this process has not been asked about keep what was saved for them.
        tags = tuple(self._surveyed)
        findings |= {id: old for id, old in self.findings.items() if not id.startswith(tags)}
        if findings != self.findings:
            self.findings, has_news = findings, True
            self._save("findings", findings)
        if has_news:
            self.version += 1
            for listener in tuple(self.listeners):
                listener()

    def _load(self, kind: str, shape: type[_Saved]) -> _Saved | None:
        with suppress(msgspec.DecodeError):
            return msgspec.msgpack.decode(
                self._saved.read(f"{kind}-{self._name}") or b"", type=shape
            )
        return None

    def _save(self, kind: str, value: object) -> None:
        self._saved.expire(_KEPT_SECONDS)
        data = msgspec.msgpack.encode(value)
        self._saved.write(f"{kind}-{self._name}", data, last_purge=self._last_purge)


def _scanned(entry: Entry) -> _Judged:
    cited = Cited.in_text(entry.source)
    if not any(cited):
        return _Judged(entry, _NOTHING, frozenset())
    return _Judged(entry, cited, frozenset(path.name for path in cited.paths), stale=None)


def _judge(
    codebase: Codebase, contents: Contents, judged: _Judged
) -> Generator[None, None, _Judged]:
    """Read from git what only this entry's citations need, then resolve them."""
    if not all(codebase.has_command(cited.command) for cited in judged.cited.commands):
        yield from codebase.recall_commands()
    found = resolve(codebase, contents, judged.entry, judged.cited)
    lost = [resolved.stale.path for resolved in found if resolved.stale and resolved.stale.path]
    has_news = False
    for path in lost:
        has_news |= yield from codebase.trace(path)
    if has_news:
        found = resolve(codebase, contents, judged.entry, judged.cited)
    return judged._replace(files=sole_files(found), stale=[one for one in found if one.stale])


class Trackers:
    """The trackers of one process, by the folder of their code."""

    def __init__(self) -> None:
        self._open: dict[tuple[str, Checkout | None, str], Tracker] = {}

    def of(self, root: str, checkout: Checkout | None, state: State, state_folder: str) -> Tracker:
        key = root, checkout, state_folder
        if (tracker := self._open.get(key)) is None:
            saved = Derived(state, CITED_PATHS, state_folder)
            tracker = self._open.setdefault(key, Tracker(root, checkout, saved))
        tracker.last_used = time.monotonic()
        return tracker

    def forget_idle(self) -> None:
        for key, tracker in list(self._open.items()):
            if time.monotonic() - tracker.last_used > _IDLE_SECONDS and not tracker.listeners:
                del self._open[key]
