import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from hme_ls.server import endpoint
from tests.support import HME_LS


class Probe:
    """Runs probe.py, and reads what it has recorded."""

    command = (sys.executable, str(Path(__file__).with_name("probe.py")))

    def __init__(self, home):
        self.home = home
        self.daemons = []

    def events(self):
        file = self.home / "events"
        return file.read_text().splitlines() if file.exists() else []

    def release(self):
        (self.home / "release").touch()

    def start_daemon(self, idle=60):
        daemon = subprocess.Popen([*self.command, "daemon", str(idle)], stdout=subprocess.PIPE)
        self.daemons.append(daemon)
        with daemon.stdout:
            assert daemon.stdout.read(1), "the daemon did not start"
        return daemon

    def crash_and_replace(self):
        """Kill the daemon, and put another probe in its place before forwarders can start one."""
        changing = endpoint.lock(endpoint.CHANGING, 30)
        try:
            self.daemons[-1].kill()
            self.daemons[-1].wait()
            return self.start_daemon()
        finally:
            os.close(changing)


@pytest.fixture
def probe(home):
    probe = Probe(home)
    yield probe
    for daemon in probe.daemons:
        daemon.kill()
        daemon.wait()


@pytest.fixture
def connect(probe, connect):
    """Sets `probe` up first, so that clients leave before its daemons are killed. No forks."""
    return partial(connect, command=HME_LS)


@pytest.fixture(params=[False, True], ids=["alone", "daemon"])
async def probed(request, probe, connect):
    """A client of the probe, with and without a daemon."""
    if not request.param:
        return await connect(command=probe.command)
    probe.start_daemon()
    return await connect(daemon=True)
