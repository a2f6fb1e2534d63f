"""One file can have several paths. These rules pick the editor's, or the store's."""

import os
from collections.abc import Iterable

from hme_ls.real_paths import real_path


def distinct(folders: Iterable[str]) -> list[str]:
    """The folders, without those that only spell an earlier one in another way."""
    by_real_path: dict[str, str] = {}
    for folder in folders:
        by_real_path.setdefault(real_path(folder), folder)
    return list(by_real_path.values())


def through(folders: Iterable[str], path: str) -> str:
    """`path` as it is reached through one of `folders`, or unchanged if none leads to it.

    If `/link` points to `/real`, then `through(["/link"], "/real/a.md")` is `/link/a.md`.
    """
    prefixes = [os.path.join(folder, "") for folder in folders]
    if path.startswith(tuple(prefixes)):
        return path
    parent, name = os.path.split(path)
    real = os.path.join(real_path(parent), name)
    for prefix in prefixes:
        real_prefix = os.path.join(real_path(prefix), "")
        if real.startswith(real_prefix):
            return prefix + real.removeprefix(real_prefix)
    return path
