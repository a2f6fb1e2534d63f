"""What a benchmark runs in: a scratch home folder with a daemon of its own."""

import os
import subprocess
import sys
import sysconfig
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from benchmarks import stores
from benchmarks.client import Client, Failure
from benchmarks.stores import Project

HME_LS = str(Path(sysconfig.get_path("scripts"), "hme-ls"))
PYTHON_PASS = [sys.executable, "-c", "pass"]
_AGENT = {"experimental": {"hme": {"editor": False}}}
_PATIENCE = 600
_SETTLING = 0.4
_RESTING_PERCENT = 5


@dataclass
class Rig:
    home: Path
    seed: str
    marksman: str | None = None
    previous: str | None = None
    """The `hme-ls` of version 0.1, for the figures that are compared with it."""
    program: str = HME_LS
    clients: list[Client] = field(default_factory=list)

    @property
    def environment(self) -> dict[str, str]:
        kept = {key: value for key, value in os.environ.items() if not key.startswith("DSH_")}
        kept.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
        return kept | {"HOME": str(self.home), "USERPROFILE": str(self.home)}

    def project(self, dialect: str, count: int, label: str = "", **shape: int) -> Project:
        """A generated project, with its settings in config.toml so that every client has them."""
        project = stores.generate(self.home, dialect, count, seed=self.seed + label, **shape)
        config = self.home / ".hme-ls" / "config.toml"
        config.parent.mkdir(mode=0o700, exist_ok=True)
        with config.open("a", encoding="utf-8") as file:
            print(f"[projects.'{project.root}']", file=file)
            file.writelines(f"{key} = {value!r}\n" for key, value in project.options.items())
        return project

    def spawn(self, command: Sequence[str], cwd: Path, kind: type = Client, **extra: str) -> Client:
        self.clients.append(kind(command, self.environment | extra, cwd))
        return self.clients[-1]

    def attach(self, project: Project) -> Client:
        """A client of the daemon that is not an editor, through `hme-ls serve`."""
        client = self.spawn([self.program, "serve"], project.root)
        root = project.root.as_uri()
        client.call("initialize", processId=None, rootUri=root, capabilities=_AGENT)
        return client

    def command(self, project: Project, *words: str, given: str = "") -> bytes:
        """Run one of hme-ls's commands in a project, with `given` as its standard input."""
        return self.run([self.program, *words], project.root, given=given)

    def daemon_pid(self) -> int:
        """The daemon's process id, without the work that a request would cause it."""
        return int((self.home / ".hme-ls" / "daemon" / "endpoint").read_text().split("\n")[2])

    def run(
        self, command: Sequence[str], cwd: Path | None = None, most_status: int = 0, given: str = ""
    ) -> bytes:
        done = subprocess.run(
            command, cwd=cwd, env=self.environment, capture_output=True, input=given.encode()
        )
        if not 0 <= done.returncode <= most_status:
            raise Failure(f"{' '.join(command[1:3])}: {done.stderr.decode().strip()}")
        return done.stdout

    def disconnect(self) -> None:
        while self.clients:
            self.clients.pop().close()

    def stop(self) -> None:
        """End every client and the daemon, so that the next client starts cold."""
        self.disconnect()
        self.run([self.program, "stop"])

    def abandon(self) -> None:
        for client in self.clients:
            client.process.kill()


@contextmanager
def scratch(seed: str, marksman: str | None = None, previous: str | None = None) -> Iterator[Rig]:
    with tempfile.TemporaryDirectory(prefix="hme-") as folder, ExitStack() as leaving:
        rig = Rig(Path(folder).resolve(), seed, marksman, previous)
        leaving.callback(rig.stop)
        # Reads block, so a server that never answers is noticed by ending its client.
        watchdog = threading.Timer(_PATIENCE, rig.abandon)
        watchdog.start()
        leaving.callback(watchdog.cancel)
        yield rig


def megabytes(*pids: int) -> float:
    """The resident memory of some processes together."""
    return sum(psutil.Process(pid).memory_info().rss for pid in set(pids)) / 1e6


def daemon_pid(client: Client) -> int:
    return client.call("server/status")["pid"]


def daemon_megabytes(client: Client) -> float:
    return megabytes(daemon_pid(client))


def settle(client: Client) -> None:
    """Wait until the daemon has finished what it does in the background."""
    daemon = psutil.Process(daemon_pid(client))
    while daemon.cpu_percent(_SETTLING) > _RESTING_PERCENT:
        pass
