"""The Memory view and the gauge: the first minute, following the agent, and losing the daemon."""

import json
import os
import signal
import sys
from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.support import becomes, hme_ls
from tests.support.memory import put
from tests.vscode.agent import until
from tests.vscode.window import PATIENCE

pytestmark = pytest.mark.slow


async def test_the_first_minute(launch, code_server, home, workspace):
    def use_program(path):
        code_server.machine_settings.write_text(json.dumps({"hme-ls.path": str(path)}))

    folder = "".join(sign if sign.isalnum() else "-" for sign in str(workspace))
    found = {"MEMORY.md": "- [Style](style.md) — terse\n", "style.md": "Keep it short.\n"}
    put(home / ".claude" / "projects" / folder / "memory", found)
    put(workspace, {"broken": "#!/bin/sh\necho No module named pygls >&2\nexit 1\n"})
    (workspace / "broken").chmod(0o755)
    put(home, {".hme-ls/config.toml": "model = false\n"})
    use_program("absent-program")
    window = await launch()
    await expect(window.view).to_contain_text("is not installed")
    await expect(window.messages).to_contain_text('"absent-program" was not found')

    use_program(workspace / "broken")
    await expect(window.view).to_contain_text("installed, but it failed")
    await window.button("Show Log", window.view).click()
    await expect(window.page.locator(".part.panel")).to_contain_text("pygls")

    use_program(Path(sys.executable).with_name("hme-ls"))
    await expect(window.view).to_contain_text("Nothing is stored yet")
    await window.button("Connect an Agent", window.view).click()
    await window.choose("Codex")
    await until(home / ".codex" / "config.toml", "hme-ls")
    await window.button("Use Memory That Was Found", window.view).click()
    await window.choose("Claude Code")
    await expect(window.row("style")).to_be_visible()

    put(home, {".hme-ls/config.toml": "enabled = false\n"})
    await expect(window.view).to_contain_text("Memory is switched off")


async def test_following_the_agent(launch, agent):
    await agent.facts("Tests run with pnpm")
    window = await launch()
    await window.row("Tests run").click()
    await expect(window.line("Tests run")).to_be_visible()
    await agent.write("Backups follow [[backup-plan]]")
    await expect(window.line("Backups follow")).to_be_visible()
    await expect(window.row("Backups follow")).to_be_visible()
    await expect(window.warnings).to_have_count(1)
    await agent.note("backup-plan", "Dump the orders table nightly.")
    await expect(window.warnings).to_have_count(0)

    await window.command("Memory: Show What the Agent Sees")
    await expect(window.line("Backups follow")).to_be_visible()
    await agent.write("Prefers short answers" + ", please" * 98, scope="global")
    await expect(window.line("Prefers short answers")).to_be_visible()
    await expect(window.gauge).to_contain_text("Memory 50%")


async def test_outliving_the_daemon(launch, agent, home):
    async def has_stayed_stopped():
        """A redraw that is under way starts the daemon again, as any request does."""
        is_told = "hme-ls was stopped" in await window.view.inner_text()
        return hme_ls("stop", check=True).stdout.startswith("No daemon") and is_told

    await agent.facts("Written before")
    window = await launch()
    await expect(window.row("Written before")).to_be_visible()

    os.kill((await agent.request("server/status"))["pid"], signal.SIGKILL)
    await agent.write("Written after a crash")
    await expect(window.row("Written after a crash")).to_be_visible()

    await becomes(has_stayed_stopped, True, PATIENCE)
    await agent.write("Written after a stop")
    await expect(window.row("Written after a stop")).to_be_visible()

    await becomes(has_stayed_stopped, True, PATIENCE)
    await window.button("Reconnect", window.view).click()
    await expect(window.row("Written after a stop")).to_be_visible()
    put(home, {".hme-ls/config.toml": "userCharLimt = 1\n"})
    await expect(window.row("Unknown setting")).to_be_visible()


async def test_two_folders_and_memory_outside_them(launch, agent, home, tmp_path):
    shop, blog, layered = tmp_path / "shop", tmp_path / "blog", home / ".dsh" / "layered"
    shop.mkdir()
    blog.mkdir()
    put(home, {".hme-ls/config.toml": f'[projects."{blog}"]\nmemoryDir = "{layered}"\n'})
    put(tmp_path, {"both.code-workspace": {"folders": [{"path": "shop"}, {"path": "blog"}]}})
    await agent.write("The shop sells tea", workspace=str(shop))
    await agent.note("drafts", "Drafts stay unpublished.", workspace=str(blog))
    window = await launch(tmp_path / "both.code-workspace", blog)
    await expect(window.gauge).to_contain_text("Memory (shop)")

    await agent.write("The blog is static", workspace=str(blog))
    await window.menu(window.row("The blog is static"), "Archive Entry")
    await window.choose("facts")
    await until(blog / ".dsh" / "hme" / "archive.md", "The blog is static")

    await window.open(index := layered / "blog" / "index.txt")
    await expect(window.gauge).to_contain_text("Memory (blog)")
    await window.command("Memory: Recall")
    await expect(window.picker).to_contain_text("Recall (blog)")
    await window.keyboard.press("Escape")
    await window.hover(window.line("[L2] drafts"), "Drafts stay unpublished")
    await window.menu(window.line("[L2] drafts"), "Archive Entry")
    await window.choose("facts")
    await until(index, "drafts", present=False)
