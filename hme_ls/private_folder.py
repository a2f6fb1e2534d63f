"""`~/.hme-ls`, which holds history, settings and the daemon's token, and only its user may read."""

import os
import sys


def home() -> str:
    return os.path.abspath(os.path.expanduser("~"))


def path(home: str, *parts: str) -> str:
    return os.path.join(home, ".hme-ls", *parts)


def create(folder: str) -> None:
    """Make a folder that is closed to other users, or close one that exists. Raises OSError.

    On Windows, modes do nothing and the profile folder's access list keeps others out.
    """
    if not os.path.isdir(folder):
        os.makedirs(folder, 0o700, exist_ok=True)
    if sys.platform != "win32":
        status = os.stat(folder)
        if status.st_uid != os.geteuid():
            raise PermissionError(f"{folder} belongs to another user")
        if status.st_mode & 0o077:
            os.chmod(folder, 0o700)
