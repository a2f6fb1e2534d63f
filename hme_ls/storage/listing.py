"""Finding the files in a store's folders."""

import os
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from hme_ls.dialects.contents import Folder
from hme_ls.storage import files


class Listing(NamedTuple):
    paths: list[str]
    folders: dict[str, files.Stamp]
    """Stamped before they were read: while these stamps hold, no file has come or gone."""
    faults: dict[str, str]


def list_folders(folders: Iterable[Folder], fence: str | None) -> Listing:
    """Linked folders come last, so a folder that is reached twice is read under its own name."""
    listing = Listing([], {}, {})
    waiting = deque(folders)
    read: set[str] = set()
    while waiting:
        folder, recursive = waiting.popleft()
        listing.folders[folder] = files.stamp(folder)
        if listing.folders[folder] is None:
            continue
        try:
            real = files.resolve(folder, fence)
            if real in read:
                del listing.folders[folder]
                continue
            if os.path.islink(folder) and any(_is_inside(other, real) for other in read):
                raise files.Unreadable("it is a link to a folder that holds this store's notes")
            read.add(real)
            links = []
            with os.scandir(folder) as items:
                for item in items:
                    if not _is_folder(item):
                        listing.paths.append(item.path)
                    elif recursive and not item.name.startswith("."):
                        if item.is_symlink():
                            links.append(item.path)
                        else:
                            waiting.appendleft(Folder(item.path, recursive))
            waiting.extend(Folder(path, recursive) for path in sorted(links))
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            listing.faults[folder] = files.describe(error)
        except files.Unreadable as error:
            listing.faults[folder] = str(error)
    return listing


def _is_inside(path: str, folder: str) -> bool:
    return path.startswith(os.path.join(folder, ""))


def _is_folder(item: os.DirEntry[str]) -> bool:
    """A link that leads round in a circle counts as a file, which then cannot be read."""
    return os.path.isdir(item.path) if item.is_symlink() else item.is_dir()
