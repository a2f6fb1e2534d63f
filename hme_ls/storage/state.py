"""Our own folder, `~/.hme-ls`, and changes to small files that hold no entries."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from hme_ls import private_folder
from hme_ls.dialects.contents import Edit, unreadable
from hme_ls.model import Place
from hme_ls.real_paths import real_path
from hme_ls.storage import files, git, write_lock
from hme_ls.storage.commit import Conflict, commit
from hme_ls.storage.journal import Journal
from hme_ls.storage.locks import refusing_failures
from hme_ls.text.document import Document


class State:
    def __init__(self, home: str) -> None:
        self.home = home
        self.root = private_folder.path(home)
        self.journal = Journal(self.path("journal"))
        self._real_home = real_path(home)

    def path(self, *parts: str) -> str:
        return os.path.join(self.root, *parts)

    def project_folder(self, id: str) -> str:
        """Holds what we keep about a project as a whole. It may not exist yet."""
        return self.path("projects", id)

    def project_folders(self) -> list[str]:
        return list(map(self.project_folder, files.names(self.path("projects"))))

    def relative(self, path: str) -> str:
        """A path as our state spells it: from the home folder, so that it holds on another machine.

        `/home/me/code/shop` is `code/shop`, and `/srv/shop` is `../../srv/shop`.
        """
        real = real_path(path)
        with suppress(ValueError):  # On Windows, no such path leads to another drive.
            real = os.path.relpath(real, self._real_home)
        return real.replace(os.sep, "/")

    def absolute(self, relative: str) -> str:
        return os.path.normpath(os.path.join(self._real_home, relative))

    @property
    def is_writable(self) -> bool:
        """False in a sandbox that mounts the home folder read-only."""
        return os.access(self.root if os.path.exists(self.root) else self.home, os.W_OK)

    def prepare(self) -> None:
        """Make the folder private before anything is put in it. Raises OSError."""
        private_folder.create(self.root)

    @contextmanager
    def writing(self, places: Sequence[Place]) -> Iterator[list[str]]:
        """Create and lock stores, and yield their real folders."""
        with refusing_failures():
            if self.is_writable:
                self.prepare()
            folders = []
            for place in places:
                try:
                    folders.append(files.resolve(place.root, place.fence))
                except files.Unreadable as error:
                    raise unreadable(place.root, str(error)) from None
                git.exclude_own_files(folders[-1], self.home)
            with self.journal.locked(folders), ExitStack() as held:
                pairs = zip(places, folders, strict=True)
                for folder in sorted({folder for place, folder in pairs if place.namespace}):
                    held.enter_context(write_lock.held(folder))
                yield folders

    def rewrite(
        self,
        path: str,
        change: Callable[[Document | None], str | None],
        place: Place | None = None,
    ) -> None:
        """Change or delete one file, in the store at `place` or else in our own folder.

        `change` raises ValueError for a corrupt file, which is then left as it is.
        """
        place = place or Place("hme", "global", os.path.dirname(path))
        with self.writing([place]) as folders:
            while True:
                try:
                    old = files.read(path, place.fence)
                    text = change(old)
                except (files.Unreadable, ValueError) as error:
                    raise unreadable(path, str(error)) from None
                new = None if text is None else Document(path, text, old.bom if old else "")
                with suppress(Conflict):
                    if text != (old.text if old else None):
                        commit([(Edit(path, old, new), place.fence)], self.journal, folders)
                    return
