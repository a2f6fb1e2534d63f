"""The packaged extension in a real VS Code: code-server, shown in Chromium."""

import asyncio
import json
import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import pytest
from filelock import FileLock
from playwright.async_api import async_playwright

from tests.support import eventually, require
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


@pytest.fixture
async def launch(tools, vsix, home, tmp_path):
    """`await launch(path)` opens a folder or a .code-workspace file, and returns the Window."""
    chromium, data = require("chromium"), tmp_path / "vscode"
    command = [
        *("code-server", "--disable-telemetry", "--disable-update-check"),
        *("--user-data-dir", data, "--extensions-dir", data / "extensions"),
    ]

    async def launch(path, *, on_path=True):
        (data / "User").mkdir(parents=True)
        (data / "Machine").mkdir()
        (data / "User" / "settings.json").write_text(json.dumps(SETTINGS))
        (data / "Machine" / "settings.json").write_text("{}")
        # Extensions get the PATH of a login shell.
        search = os.pathsep.join([tools, os.path.dirname(sys.executable)]) if on_path else tools
        (home / ".profile").write_text(f"export PATH={shlex.quote(search)}\n")
        environment = {"HOME": str(home), "PATH": tools, "SHELL": "/bin/sh"}
        environment["EXTENSIONS_GALLERY"] = "{}"
        subprocess.run([*command, "--install-extension", vsix], env=environment, check=True)
        address = await stack.enter_async_context(serving(command, environment, data / "output"))

        playwright = await stack.enter_async_context(async_playwright())
        browser = await playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        stack.push_async_callback(browser.close)
        page = await browser.new_page(viewport={"width": 1280, "height": 760})
        page.set_default_timeout(PATIENCE * 1000)
        stack.push_async_callback(page.screenshot, path=tmp_path / "last.png")
        await page.goto(f"{address}?{'folder' if path.is_dir() else 'workspace'}={path}")
        return Window(page, data / "Machine" / "settings.json")

    async with AsyncExitStack() as stack:
        yield launch


@asynccontextmanager
async def serving(command, environment, output):
    """Run code-server on a free loopback port, and give its address."""
    flags = ["--auth", "none", "--bind-addr", "127.0.0.1:0", "--disable-proxy"]
    flags += ["--disable-workspace-trust", "--disable-getting-started-override"]
    with output.open("w") as log:
        process = await asyncio.create_subprocess_exec(
            *command, *flags, env=environment, stdout=log, stderr=log, start_new_session=True
        )
    try:
        listening = re.compile(r"listening on (http://127\S+/)")
        yield (await eventually(lambda: listening.search(output.read_text()), PATIENCE))[1]
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
