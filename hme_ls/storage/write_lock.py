"""dsh-layered-memory's own lock on a namespace, which we hold beside ours while we write there.

`.write.lock` is a folder that holds one JSON file, naming its owner. A writer prepares such a
folder and renames it into place, which fails while another's is there.
"""

import os
import shutil
import socket
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec

from hme_ls.errors import Refusal
from hme_ls.storage import files
from hme_ls.text.times import to_iso

_NAME = ".write.lock"
_SIGNS = (_NAME, ".namespace.json", os.path.join(".history", "sequence.json"))
"""Only the versions of the plugin that leave one of these take the lock."""
_PATIENCE = 5.0
_PAUSE = 0.01


class _Owner(msgspec.Struct, rename="camel"):
    pid: int
    host: str
    id: str = ""
    started_at: str = ""


@contextmanager
def held(namespace_folder: str) -> Iterator[None]:
    """Raises OSError, or refuses as `busy`."""
    if not any(os.path.lexists(os.path.join(namespace_folder, sign)) for sign in _SIGNS):
        yield
        return
    lock = os.path.join(namespace_folder, _NAME)
    owner = _Owner(os.getpid(), socket.gethostname(), str(uuid.uuid4()), to_iso(time.time()))
    # Our own lock is held, so one name will do, and a killed writer leaves nothing to pile up.
    prepared = f"{lock}.owner-hme-ls"
    try:
        shutil.rmtree(prepared, ignore_errors=True)
        os.mkdir(prepared)
        with open(os.path.join(prepared, f"{owner.id}.json"), "wb") as file:
            file.write(msgspec.json.encode(owner))
        _take(prepared, lock)
    finally:
        shutil.rmtree(prepared, ignore_errors=True)
    try:
        yield
    finally:
        _release(lock, os.path.join(lock, f"{owner.id}.json"))


def _take(prepared: str, lock: str) -> None:
    deadline = time.monotonic() + _PATIENCE
    while True:
        _clear_if_abandoned(lock)
        with suppress(OSError):
            os.rename(prepared, lock)
            return
        if time.monotonic() > deadline:
            message = (
                f"dsh-layered-memory has held {lock} too long. Try again, or delete it if the "
                "plugin is not running."
            )
            raise Refusal("busy", message)
        time.sleep(_PAUSE)


def _clear_if_abandoned(lock: str) -> None:
    with suppress(OSError, files.Unreadable, msgspec.DecodeError):
        # Earlier versions made the lock a plain file.
        paths = [os.path.join(lock, name) for name in files.names(lock)] or [lock]
        if os.path.isdir(paths[0]):
            os.rmdir(lock)  # Its owner was cut off as it let go.
        elif document := files.read(paths[0]):
            owner = msgspec.json.decode(document.text, type=_Owner)
            if owner.host == socket.gethostname() and not _is_running(owner.pid):
                _release(lock, paths[0])


def _release(lock: str, owner_file: str) -> None:
    with suppress(OSError):
        os.unlink(owner_file)
        os.rmdir(lock)


def _is_running(pid: int) -> bool:
    if sys.platform == "win32":
        import ctypes

        # There, `os.kill` would end the process.
        kernel, synchronize, still_waiting = ctypes.windll.kernel32, 0x100000, 0x102
        handle = kernel.OpenProcess(synchronize, False, pid)
        is_running = bool(handle) and kernel.WaitForSingleObject(handle, 0) == still_waiting
        kernel.CloseHandle(handle)
        return is_running
    try:
        os.kill(pid, 0)
    except (ProcessLookupError, OverflowError):
        return False
    except PermissionError:
        pass
    return True
