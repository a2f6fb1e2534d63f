"""Finding the files in a store's folders."""

import os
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
    listing = Listing([], {}, {})
    waiting = list(folders)
    while waiting:
        folder, recursive = waiting.pop()
        listing.folders[folder] = files.stamp(folder)
        if listing.folders[folder] is None:
            continue
        try:
            if fence:
                files.resolve(folder, fence)
            with os.scandir(folder) as items:
                for item in items:
                    if not item.is_dir(follow_symlinks=False):
                        listing.paths.append(item.path)
                    elif recursive and not item.name.startswith("."):
                        waiting.append(Folder(item.path, recursive))
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            listing.faults[folder] = files.describe(error)
        except files.Unreadable as error:
            listing.faults[folder] = str(error)
    return listing
