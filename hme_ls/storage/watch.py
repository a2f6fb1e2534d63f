"""Hearing at once that another program has changed a file. One thread serves every store."""

import logging
import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Hashable, Iterable, Mapping
from typing import Any, NamedTuple

from hme_ls.real_paths import real_path
from hme_ls.storage import files

SECOND_LOOK = 1.5
"""Seconds. Where the system is polled, as on WSL2, times count in whole seconds. An edit in the
same second as the one before it is then never reported, so we look for it ourselves."""
_RETRY_SECONDS = 2.0

Heard = Callable[[set[str]], None]
"""Called on the watcher's thread with the paths that changed, or with none if any may have."""
_Stream = Generator[set[tuple[Any, str]], None, None]


class _Listener(NamedTuple):
    folders: Mapping[str, int]
    """With their inodes, as a folder that was replaced needs a new watch."""
    heard: Heard


class Watcher:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        """Guards `_wanted` and `_thread`. The other fields belong to the watcher's thread."""
        self._wanted: dict[Hashable, _Listener] = {}
        self._thread: threading.Thread | None = None
        self._closing = threading.Event()
        self._stream: _Stream | None = None
        self._listening: dict[Hashable, _Listener] = {}
        self._spellings: dict[str, list[tuple[Hashable, str]]] = {}
        """By real folder: who listens to it, and under which path."""
        self._recent: dict[str, tuple[files.Stamp, float]] = {}
        """The files reported lately, with their stamps then and the time to stop looking."""

    def watch(self, key: Hashable, folders: Mapping[str, int], heard: Heard) -> None:
        """Report changes directly inside `folders`, in place of what `key` asked for before."""
        with self._changed:
            if key not in self._wanted or self._wanted[key].folders != folders:
                self._wanted = {**self._wanted, key: _Listener(folders, heard)}
                self._changed.notify()
            if folders and self._thread is None and not self._closing.is_set():
                self._thread = threading.Thread(target=self._run, name="watch", daemon=True)
                self._thread.start()

    def forget(self, key: Hashable) -> None:
        with self._changed:
            self._wanted = {other: who for other, who in self._wanted.items() if other != key}

    def is_listening(self, key: Hashable) -> bool:
        """Whether every change to the folders that `key` asked for will be reported."""
        listener = self._listening.get(key)
        return listener is not None and listener is self._wanted.get(key)

    def look_again(self, stamps: Mapping[str, files.Stamp]) -> None:
        """For a listener that has just begun: report these files if they soon get other stamps."""
        until = time.monotonic() + SECOND_LOOK
        for path, stamp in stamps.items():
            folder, name = os.path.split(path)
            self._recent[os.path.join(real_path(folder), name)] = stamp, until

    def close(self) -> None:
        with self._changed:
            self._closing.set()
            self._changed.notify()
        if self._thread:
            self._thread.join()

    def _run(self) -> None:
        started: dict[Hashable, _Listener] | None = None
        while not self._closing.is_set():
            try:
                if started is not self._wanted:
                    self._restart(started := self._wanted)
                if self._stream is None:
                    with self._changed:
                        if started is self._wanted and not self._closing.is_set():
                            self._changed.wait()
                elif not self._take_batch(self._stream):
                    started = None
            except (OSError, RuntimeError):
                # A folder has gone, or the system has no watches left. Stores check all files.
                self._stream, self._listening, started = None, {}, None
                with self._changed:
                    self._changed.wait(0 if self._closing.is_set() else _RETRY_SECONDS)
        if self._stream:
            self._stream.close()  # On Windows, a folder cannot be deleted while it is watched.

    def _restart(self, wanted: dict[Hashable, _Listener]) -> None:
        """The new stream starts before the old one ends, so those who stay miss nothing."""
        spellings: dict[str, list[tuple[Hashable, str]]] = defaultdict(list)
        for key, listener in wanted.items():
            for folder in filter(os.path.isdir, listener.folders):
                spellings[real_path(folder)].append((key, folder))
        old, self._spellings = self._stream, spellings
        self._stream = self._open(spellings) if spellings else None
        if self._stream:
            self._take_batch(self._stream)
        if old:
            self._take_batch(old)
            old.close()
        for key, listener in wanted.items():
            if listener.folders and self._listening.get(key) is not listener:
                _tell(listener, set())
        self._listening = {key: listener for key, listener in wanted.items() if listener.folders}

    def _open(self, folders: Iterable[str]) -> _Stream:
        import watchfiles

        logging.getLogger("watchfiles").setLevel(logging.ERROR)
        return watchfiles.watch(
            *folders,
            watch_filter=None,
            recursive=False,
            debounce=200,
            step=25,
            rust_timeout=100,
            yield_on_timeout=True,
            stop_event=self._closing,
            ignore_permission_denied=True,
        )

    def _take_batch(self, stream: _Stream) -> bool:
        """Wait a moment for changes, and report them. False if a watched folder has gone."""
        batch, now = next(stream, set()), time.monotonic()
        paths = {path for _, path in batch}
        paths.update(path for path, (old, _) in self._recent.items() if not files.has(path, old))
        self._recent = {path: seen for path, seen in self._recent.items() if seen[1] > now}
        self._recent |= {path: (files.stamp(path), now + SECOND_LOOK) for path in paths}
        self._report(paths)
        deleted = {path for change, path in batch if change.name == "deleted"}
        bereft = {key for folder in deleted for key, _ in self._spellings.get(folder, ())}
        if bereft:
            self._listening = {k: who for k, who in self._listening.items() if k not in bereft}
        return not bereft

    def _report(self, paths: Iterable[str]) -> None:
        by_key: dict[Hashable, set[str]] = defaultdict(set)
        for path in paths:
            parent, name = os.path.split(path)
            for key, folder in self._spellings.get(parent, ()):
                by_key[key].add(os.path.join(folder, name))
            for key, folder in self._spellings.get(path, ()):
                by_key[key].add(folder)
        for key, changed in by_key.items():
            if listener := self._wanted.get(key):
                _tell(listener, changed)


def _tell(listener: _Listener, paths: set[str]) -> None:
    try:
        listener.heard(paths)
    except Exception:
        logging.getLogger(__name__).exception("A change to a file could not be taken in")
