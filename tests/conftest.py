"""Fixtures for every test: a scratch home folder, a workspace and clients of the real server."""

import asyncio
import os
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from hme_ls.server.dial import stop_daemon
from tests.support import HME_LS, RpcClient
from tests.support import require as require_program
from tests.support.forking import FORKS, ForkedServer

# The same examples in every run, however busy the machine is.
settings.register_profile(
    "steady", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("steady")
if not os.environ.get("HME_LS_FUZZ"):
    # Or it would draw on the constants of whichever modules earlier tests happened to import.
    providers.is_local_module_file = lambda path: False


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The home folder of this test and of the processes it starts. Its daemon ends with it."""
    folder = tmp_path.resolve() / "home"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")  # No test downloads a model by accident.
    hosts_variables = ("DSH_", "CLAUDE_", "CODEX_", "GEMINI_")
    for name in [name for name in os.environ if name.startswith(hosts_variables)]:
        monkeypatch.delenv(name)
    yield folder
    with mock.patch.dict(os.environ, HOME=str(folder), USERPROFILE=str(folder)):
        stop_daemon()


@pytest.fixture
def workspace(tmp_path, home):
    """It brings `home` along, so that no command run here can reach the real one."""
    folder = tmp_path.resolve() / "workspace"
    folder.mkdir()
    return folder


@pytest.fixture
async def connect(home, workspace):
    """`await connect(...)` starts `hme-ls serve` and returns an initialized RpcClient.

    Without a daemon the server is a fork. To have a newly started program, give a `command`.
    """
    clients = []

    async def connect(
        root=workspace,
        *,
        options=None,
        editor=False,
        capabilities=None,
        environment=None,
        daemon=False,
        initialize=True,
        name="tests",
        command=None,
        **spawn_options,
    ):
        env = os.environ | {key: str(value) for key, value in (environment or {}).items()}
        if command or daemon or spawn_options or not FORKS:
            line = [*(command or HME_LS), "serve", *([] if daemon else ["--no-daemon"])]
            client = await RpcClient.spawn(line, env=env, **spawn_options)
        else:
            client = RpcClient(await ForkedServer.start(env))
        clients.append(client)
        if initialize:
            declared = {} if editor else {"experimental": {"hme": {"editor": False}}}
            client.initialize_result = await client.request(
                "initialize",
                processId=None,
                clientInfo={"name": name},
                rootUri=root and root.as_uri(),
                capabilities=declared | (capabilities or {}),
                initializationOptions=options,
            )
            client.notify("initialized", {})
        return client

    yield connect
    for outcome in await asyncio.gather(*(c.close() for c in clients), return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome


@pytest.fixture
def require():
    """`require(program)` returns its path, or else skips the test (fails it under CI)."""
    return require_program
