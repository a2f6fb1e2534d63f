"""Our own folder, `~/.hme-ls`, and changes to small files that hold no entries."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from hme_ls.dialects.contents import Edit, unreadable
from hme_ls.model import Place
from hme_ls.storage import files, git
from hme_ls.storage.commit import Conflict, commit
from hme_ls.storage.journal import Journal
from hme_ls.storage.locks import refusing_failures
from hme_ls.text.document import Document


class State:
    def __init__(self, home: str) -> None:
        self.home = home
        self.root = os.path.join(home, ".hme-ls")
        self.journal = Journal(self.path("journal"))

    def path(self, *parts: str) -> str:
        return os.path.join(self.root, *parts)

    def prepare(self) -> None:
        """Make the folder private before anything is put in it. The user may have created it."""
        if not os.path.isdir(self.root) or os.stat(self.root).st_mode & 0o077:
            os.makedirs(self.root, mode=0o700, exist_ok=True)
            os.chmod(self.root, 0o700)

    @contextmanager
    def writing(self, places: Sequence[Place]) -> Iterator[list[str]]:
        """Create and lock stores, and yield their real folders."""
        with refusing_failures():
            self.prepare()
            folders = []
            for place in places:
                try:
                    folders.append(files.resolve(place.root, place.fence))
                except files.Unreadable as error:
                    raise unreadable(place.root, str(error)) from None
                git.exclude_own_files(folders[-1], self.home)
            with self.journal.locked(folders):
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
