"""The real DeepSeek Harness runtime in a scratch folder, talking to a scripted model.

The tests and the benchmark share it. It needs the `dsh-tests` extra:

    with Rig(folder) as rig:
        rig.hme_ls("install", "dsh", "--no-model")
        turn = rig.turn("hello", call("recall", query="x"), say("done"))
        assert "recall" in turn.requests[0].tool_names

Telemetry, the account service and the web tools are off, and the API key is a dummy. On Linux the
host's `bash` tool needs `bwrap` on PATH.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from deepseek_harness import DeepSeekHarness
from deepseek_harness_runtime import bundled_runtime_path

from tests.dsh.model import Json, MockModel, ModelRequest, Step, wait_for

_TIMEOUT = 120.0

# Host rows that could contact something other than the model, or that add model calls.
_OFFLINE_ROWS = (
    "session-telemetry-otel",
    "session-log-deepseek",
    "plugin-package-inventory-deepseek",
    "session-title-llm",
    "deepseek-account",
    "llm-deepseek-account",
    "web-search-deepseek",
    "web-deepseek-api",
    "web-fetch-http",
    "tool-web",
)


@dataclass(frozen=True)
class Turn:
    """What one prompt caused. `requests` includes subagent and compaction requests."""

    session: str
    text: str
    finish_reason: str | None
    requests: list[ModelRequest]

    @property
    def results(self) -> list[str]:
        """The texts of the tool results that this turn added."""
        earlier = len(self.requests[0].tool_results)
        return [text for text, _ in self.requests[-1].tool_results[earlier:]]


class Rig:
    """The runtime starts with the first turn. A turn that never ends raises TimeoutError."""

    def __init__(self, root: Path) -> None:
        root = root.resolve()
        self.home, self.workspace = root / "home", root / "workspace"
        for folder in (self.home, self.workspace, root / "tmp"):
            folder.mkdir(parents=True, exist_ok=True)
        self.model = MockModel()
        self.env = {
            "HOME": str(self.home),
            "USERPROFILE": str(self.home),
            "TMPDIR": str(root / "tmp"),
            "DSH_HOME": str(self.home / ".dsh"),
            "DSH_TELEMETRY_DISABLED": "1",
            "DEEPSEEK_BASE_URL": self.model.url,
            "DEEPSEEK_API_KEY": "dummy",
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }
        self._port_file = root / "remote.port"
        remote = {
            "id": "remote-for-tests",
            "name": str(Path(__file__).with_name("remote.mjs")),
            "config": {"portFile": str(self._port_file)},
        }
        self.rows: list[Json] = [
            *({"id": row, "disabled": True} for row in _OFFLINE_ROWS),
            {"id": "compaction-basic", "config": {"retainTokens": 1, "compactionRetries": 0}},
            {"insert": [remote]},
        ]
        """The patch for the next start."""
        self._patch_file = root / "rig.patch.yml"
        self._harness: DeepSeekHarness | None = None
        self._live: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self.model.close()
        self.hme_ls("stop")

    def stop(self) -> None:
        """Shut the runtime down. The next turn starts a new one on the same home."""
        harness, self._harness = self._harness, None
        self._live.clear()
        if harness is not None:
            harness.close()

    def turn(self, prompt: str, *script: Step, session: str | None = None) -> Turn:
        """Run one prompt in a new session, or in `session`, resumed from disk if need be."""
        harness = self._running()
        if session is not None and session not in self._live:
            harness.resume_session(session)
        handle = harness.start_session(session)
        self._live.add(handle.id)
        self.model.script = deque(script)
        first = len(self.model.requests)
        watchdog = threading.Timer(_TIMEOUT, self.stop)
        watchdog.start()
        try:
            result = handle.run(prompt)
        finally:
            watchdog.cancel()
            if self._harness is None:
                raise TimeoutError("The turn did not end.")
        requests = self.model.requests[first:]
        return Turn(handle.id, result.final_response, result.finish_reason, requests)

    def command(self, session: str, line: str) -> str:
        """Type a slash command, which the SDK itself would pass to the model."""
        return self._ask("command", session, line)

    @contextmanager
    def web(self) -> Iterator[Callable[..., Turn]]:
        """Run the `web` profile. Yields `turn(preset, prompt, *script)`; a preset is a session."""

        def turn(preset: str, prompt: str, *script: Step) -> Turn:
            self.model.script, first = deque(script), len(self.model.requests)
            reason = self._ask("prompt", preset, str(self.workspace), prompt)
            return Turn(preset, "", reason, self.model.requests[first:])

        self._port_file.unlink(missing_ok=True)
        runtime = Path(bundled_runtime_path())
        if runtime.is_relative_to("/tmp"):
            # `run_code` starts the runtime again, in a sandbox that has a /tmp of its own.
            runtime = shutil.copytree(runtime.parent, self.workspace / ".runtime") / runtime.name
        command = [runtime, "web", "--patch", self._patch(), "--no-open", "--port=0"]
        env = os.environ | self.env
        with subprocess.Popen(command, cwd=self.workspace, env=env, stdout=subprocess.PIPE) as host:
            try:
                assert b"http://127.0.0.1" in host.stdout.readline()
                yield turn
            finally:
                host.terminate()

    def headless(self, task: str, *script: Step) -> subprocess.CompletedProcess[str]:
        """Run one task under the `headless` profile. Its requests land in `model.requests`."""
        self.model.script = deque(script)
        return self.dsh("--profile", "headless", "--patch", self._patch(), task)

    def dsh(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return self._run(str(bundled_runtime_path()), *arguments)

    def hme_ls(self, *arguments: str) -> str:
        return self._run(sys.executable, "-P", "-m", "hme_ls", *arguments).stdout

    def remote(self, *request: object) -> str:
        """Carry out one of the actions of remote.mjs."""
        self._running()
        return self._ask(*request)

    def _ask(self, *request: object) -> str:
        wait_for(lambda: self._port_file.exists() and self._port_file.read_text())
        address = "127.0.0.1", int(self._port_file.read_text())
        with socket.create_connection(address, _TIMEOUT) as link:
            link.sendall(json.dumps(request).encode())
            with link.makefile(encoding="utf-8") as answer:
                return answer.read()

    def _run(self, *command: str) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            command,
            cwd=self.workspace,
            env=os.environ | self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=_TIMEOUT,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def _patch(self) -> str:
        self._patch_file.write_text(json.dumps(self.rows), "utf-8")  # JSON is YAML too.
        return str(self._patch_file)

    def _running(self) -> DeepSeekHarness:
        if self._harness is None:
            self._port_file.unlink(missing_ok=True)
            self._harness = DeepSeekHarness(
                model="deepseek-flash",
                cwd=str(self.workspace),
                patches=(self._patch(),),
                env=self.env,
                initialize_timeout_seconds=_TIMEOUT,
                request_timeout_seconds=_TIMEOUT,
                shutdown_timeout_seconds=_TIMEOUT,
            )
            self._harness.start()
        return self._harness
