"""Starting a daemon that owes nothing to the client that happened to need it first."""

import os
import subprocess
import sys
import threading

from hme_ls import hosts
from hme_ls.server import endpoint

# Agents and editors kill a server's whole process tree. This go-between exits at once, so the
# daemon is in nobody's tree. A shell starts far sooner than Python.
if sys.platform == "win32":
    _SPAWN = "subprocess.Popen(sys.argv[1:], stdin=sys.stdin, stdout=sys.stdout, stderr=sys.stderr)"
    _GO_BETWEEN = [sys.executable, "-I", "-S", "-c", f"import subprocess, sys; {_SPAWN}"]
else:
    _GO_BETWEEN = ["/bin/sh", "-c", '"$@" &', "sh"]


def launch(patience: float) -> None:
    """Start a daemon, and wait until it listens or has died."""
    # -E and -P keep PYTHONPATH and the working directory from shadowing our modules.
    daemon = [sys.executable, "-E", "-P", "-m", "hme_ls.server.daemon"]
    go_between = _detach([*_GO_BETWEEN, *daemon])
    assert go_between.stdout is not None
    # The daemon writes one byte when it is ready. Only a thread can time a pipe on Windows.
    waiting = threading.Thread(target=go_between.stdout.read, args=(1,), daemon=True)
    waiting.start()
    waiting.join(patience)
    if waiting.is_alive():
        raise TimeoutError("it took too long to start")
    go_between.stdout.close()
    go_between.wait()


def _detach(command: list[str]) -> "subprocess.Popen[bytes]":
    def spawn(flags: int) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            command,
            bufsize=0,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=endpoint.state_folder(),
            env={name: value for name, value in os.environ.items() if name not in hosts.VARIABLES},
            start_new_session=True,
            creationflags=flags,
        )

    if sys.platform != "win32":
        return spawn(0)
    hidden = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    try:
        return spawn(hidden | subprocess.CREATE_BREAKAWAY_FROM_JOB)
    except PermissionError:  # The job forbids it. Should the job end, other clients recover.
        return spawn(hidden)
