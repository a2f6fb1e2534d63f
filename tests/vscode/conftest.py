"""The packaged extension in a real VS Code: code-server, shown in Chromium.

All tests share one code-server. Each has its own browser, window, workspace and daemon, and an
emptied home folder. A failure leaves `last.png` in the test's temporary folder.
"""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import pytest
from filelock import FileLock
from playwright.async_api import async_playwright

from tests.support import eventually, hme_ls, require
from tests.vscode.agent import Agent
from tests.vscode.window import PATIENCE, Window

EXTENSION = Path(__file__).parents[2] / "clients" / "vscode"
SETTINGS = {
    # Nothing may call the network.
    "telemetry.telemetryLevel": "off",
    "update.mode": "none",
    "extensions.autoUpdate": False,
    "extensions.autoCheckUpdates": False,
    "workbench.enableExperiments": False,
    "json.schemaDownload.enable": False,
    "npm.fetchOnlinePackageInfo": False,
    "remote.autoForwardPorts": False,
    "chat.disableAIFeatures": True,
    # Nothing may move, take the focus or save on its own.
    "git.enabled": False,
    "files.autoSave": "off",
    "workbench.startupEditor": "none",
    "workbench.reduceMotion": "on",
    "workbench.hover.delay": 3_600_000,
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "editor.minimap.enabled": False,
    "editor.stickyScroll.enabled": False,
    "workbench.colorTheme": "Default Dark Modern",
}
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="session")
def tools():
    """A PATH that has code-server and the Node that it came with, and no hme-ls."""
    return os.pathsep.join([os.path.dirname(require("code-server")), os.defpath])


@pytest.fixture(scope="session")
def vsix(tools, tmp_path_factory):
    require(str(EXTENSION / "node_modules" / ".bin" / "vsce"))
    path = tmp_path_factory.mktemp("extension") / "hme-ls.vsix"
    command = ["npm", "--no-update-notifier", "run", "package", "--", "--out", path]
    # Test processes share the folder that the bundle is built in.
    with FileLock(EXTENSION / "dist" / "build.lock"):
        subprocess.run(command, cwd=EXTENSION, env=os.environ | {"PATH": tools}, check=True)
    return path


class CodeServer(NamedTuple):
    pid: int
    address: str
    home: Path
    machine_settings: Path


@pytest.fixture(scope="session")
def code_server(tools, vsix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("code-server").resolve()
    home, data, output = folder / "home", folder / "data", folder / "output"
    for made in (home, data / "User", data / "Machine"):
        made.mkdir(parents=True)
    (data / "User" / "settings.json").write_text(json.dumps(SETTINGS))
    # Extensions get the PATH of a login shell.
    search = os.pathsep.join([tools, os.path.dirname(sys.executable)])
    (home / ".profile").write_text(f"export PATH={shlex.quote(search)}\n")
    environment = {"HOME": str(home), "PATH": tools, "SHELL": "/bin/sh"}
    environment |= {"EXTENSIONS_GALLERY": "{}", "HF_HUB_DISABLE_TELEMETRY": "1"}
    command = [
        *("code-server", "--disable-telemetry", "--disable-update-check"),
        *("--user-data-dir", data, "--extensions-dir", data / "extensions"),
    ]
    subprocess.run([*command, "--install-extension", vsix], env=environment, check=True)
    command += ["--auth", "none", "--bind-addr", "127.0.0.1:0", "--disable-proxy"]
    command += ["--disable-workspace-trust", "--disable-getting-started-override"]
    command += ["--reconnection-grace-time", "1"]
    with output.open("w") as log:
        process = subprocess.Popen(
            command, env=environment, stdout=log, stderr=log, start_new_session=True
        )
    try:
        while not (found := re.search(r"listening on (http://127\S+/)", output.read_text())):
            assert process.poll() is None, output.read_text()
            time.sleep(0.1)
        yield CodeServer(process.pid, found[1], home, data / "Machine" / "settings.json")
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def is_watched(code_server, folder):
    """Whether VS Code's file watcher has started. An open file never shows a write made before."""
    watch = f" ino:{folder.stat().st_ino:x} "
    for process in psutil.Process(code_server.pid).children(recursive=True):
        with suppress(OSError, psutil.Error):
            if "--type=fileWatcher" in process.cmdline():
                descriptors = Path(f"/proc/{process.pid}/fdinfo").iterdir()
                if any(watch in descriptor.read_text() for descriptor in descriptors):
                    return True
    return False


def is_attached(code_server):
    """Whether a window's `hme-ls serve` still runs. As it closes, it can start a daemon."""
    for process in psutil.Process(code_server.pid).children(recursive=True):
        with suppress(psutil.Error):
            if process.cmdline()[-1:] == ["serve"]:
                return True
    return False


@pytest.fixture
def home(code_server, monkeypatch):
    """The home folder of code-server, without the memory of earlier tests."""
    monkeypatch.setenv("HOME", str(code_server.home))
    for name in [name for name in os.environ if name.startswith(("DSH_", "CLAUDE_"))]:
        monkeypatch.delenv(name)
    code_server.machine_settings.write_text("{}")
    yield code_server.home
    stopped = hme_ls("stop")
    for name in (".hme-ls", ".dsh", ".claude", ".codex"):
        shutil.rmtree(code_server.home / name, ignore_errors=True)
    assert stopped.returncode == 0, stopped.stderr


@pytest.fixture
async def agent(connect):
    return Agent(await connect(daemon=True, name="agent"))


@pytest.fixture
async def launch(code_server, home, workspace, tmp_path):
    """`await launch()` opens the workspace, or a .code-workspace file that has `folder`."""

    async def launch(path=workspace, folder=workspace):
        playwright = await stack.enter_async_context(async_playwright())
        chromium = require("chromium")
        browser = await playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        stack.push_async_callback(browser.close)
        page = await browser.new_page(viewport={"width": 1280, "height": 760})
        page.set_default_timeout(PATIENCE * 1000)
        stack.push_async_callback(page.close)  # This ends its extension host.
        stack.push_async_callback(page.screenshot, path=tmp_path / "last.png")
        await page.goto(
            f"{code_server.address}?{'folder' if path.is_dir() else 'workspace'}={path}"
        )
        if not path.is_dir():
            try:
                await eventually(lambda: is_watched(code_server, folder))
            except AssertionError:  # Now and then, VS Code opens such a file with no folders.
                await page.reload()
        window = Window(page)
        await window.show_view()
        await eventually(lambda: is_watched(code_server, folder), PATIENCE)
        return window

    async with AsyncExitStack() as stack:
        yield launch
    await eventually(lambda: not is_attached(code_server), PATIENCE)
