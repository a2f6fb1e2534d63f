"""Telling whether a daemon and a client have the same view of the machine.

A daemon keeps the limits of the process that started it. If that was in a sandbox, it may be unable
to write a client's project, may see another `/tmp`, or may listen on another loopback.
"""

import os
import sys

from hme_ls import private_folder

_FIRST_SHELL = 2
"""The id of the process that a sandbox with process ids of its own was made to run."""


class Sandboxed(OSError):
    """This process has to serve itself. That is no fault, so nothing is reported."""


def view() -> str:
    """The same text for two processes unless a sandbox stands between them, where that shows."""
    try:
        namespaces = [os.readlink(f"/proc/self/ns/{kind}") for kind in ("mnt", "net")]
    except OSError:
        return ""
    return " ".join([*namespaces, f"confined:{is_confined()}"])


def is_confined() -> bool:
    """Linux's sandboxes (bubblewrap, Landlock, seccomp) all make a process give up privileges."""
    if sys.platform != "linux":
        return False
    try:
        with open("/proc/self/status", "rb") as status:
            return b"NoNewPrivs:\t1" in status.read()
    except OSError:
        return False


def check_may_start_daemon() -> None:
    """On every system, agents' sandboxes keep them from writing in the home folder.

    Only an attempt shows that: `os.access` knows nothing of Landlock or of Windows's access lists.
    """
    if is_confined() and os.getppid() <= _FIRST_SHELL:
        raise Sandboxed("its sandbox was made for this command, and would wait for a daemon")
    probe = os.path.join(private_folder.home(), f".hme-ls-{os.urandom(8).hex()}")
    try:
        os.makedirs(probe)
        os.rmdir(probe)
    except OSError as error:
        raise Sandboxed(f"the home folder cannot be written: {error}") from None
