"""Two sittings with the packaged extension, since starting VS Code costs more than any step.

A failure leaves `last.png` in the test's temporary folder.
"""

import json
import os
import signal
import sys
from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.support import eventually
from tests.vscode.window import PATIENCE, words

# On a busy machine, VS Code now and then drops a gesture.
pytestmark = [pytest.mark.slow, pytest.mark.flaky(reruns=1)]

CORE = [
    "Tests run with pnpm test --run",
    "Releases follow [[deploy-checklst]]",
    "The legacy importer reads CSV",
    "Commit subjects are imperative",
    "Staging listens on port 8080",
]
MARKUP = "[run](command:workbench.action.closeWindow) <b>bold</b> ![i](/logo.png) $(zap)"


async def until(path, text, *, present=True):
    await eventually(lambda: path.exists() and (text in path.read_text()) == present, PATIENCE)


async def remember(agent, text, **fields):
    return await agent.request("memory/write", {"tier": "core", "content": text} | fields)


async def note(agent, name, text, **fields):
    result = await remember(agent, text, tier="note", name=name, evidence="It ran.", **fields)
    return Path(result["entry"]["path"])


async def test_one_folder(launch, connect, workspace):
    agent = await connect(daemon=True, name="agent")
    for fact in CORE:
        core = Path((await remember(agent, fact))["entry"]["path"])
    await note(agent, "deploy-checklist", "Migrate the database, then shift traffic.")
    (workspace / ".vscode").mkdir()
    (workspace / ".vscode" / "settings.json").write_text('{"hme-ls.path": "not-this-program"}')

    window = await launch(workspace)
    await expect(window.gauge).to_contain_text("Memory 6%")
    await window.gauge.click()
    await expect(window.row("deploy-checklist")).to_be_visible()
    await window.row(CORE[0]).click()

    for step in (
        fix_a_broken_link,
        hover_over_a_link,
        archive_from_an_unsaved_file,
        restore_from_the_view,
        archive_with_a_code_action,
        promote_from_the_menu,
        follow_the_agent,
        recall_as_you_type,
        roll_back_from_history,
        accept_and_discard_candidates,
        run_upkeep,
        rename_a_note,
        complete_a_link_and_create_a_note,
        outlive_the_daemon,
        keep_memory_as_text,
    ):
        await step(window, agent, core)


async def fix_a_broken_link(window, agent, core):
    await window.hover(window.warnings, "broken-link")
    await window.enter_link("Releases follow")
    await window.quick_fix("deploy-checklist")
    await expect(window.line("[[deploy-checklist]]")).to_be_visible()
    await expect(window.warnings).to_have_count(0)


async def hover_over_a_link(window, agent, core):
    link = window.line("Releases follow").get_by_text("deploy-checklist")
    await window.hover(link, "Migrate the database")


async def archive_from_an_unsaved_file(window, agent, core):
    assert "deploy-checklst" in core.read_text()
    await window.put_cursor("legacy importer")
    await window.command("Memory: Archive Entry")
    await window.choose("lessons")
    await expect(window.line("legacy importer")).to_have_count(0)
    assert "deploy-checklist" in core.read_text()
    [entry] = (await agent.request("memory/list", tier="archive"))["entries"]
    assert (entry["text"], entry["category"]) == (CORE[2], "lessons")


async def restore_from_the_view(window, agent, core):
    await window.row("Archive1").click()
    archived = window.row(f"{CORE[2]}lessons")
    await archived.hover()
    await window.button("Restore Entry", archived).click()
    await expect(window.line("legacy importer")).to_be_visible()
    await expect(archived).to_have_count(0)


async def archive_with_a_code_action(window, agent, core):
    await window.put_cursor("Tests run")
    await window.keyboard.press("Home")
    await window.keyboard.insert_text("Unit ")
    await window.put_cursor("legacy importer")
    await window.quick_fix("Archive")
    await expect(window.line("legacy importer")).to_have_count(0)
    assert "Unit Tests run" in core.read_text()


async def promote_from_the_menu(window, agent, core):
    await window.menu(window.line("Commit subjects"), "Promote Entry")
    await expect(window.line("Commit subjects")).to_have_count(0)
    [entry] = (await agent.request("memory/list", scope="global"))["entries"]
    assert entry["text"] == CORE[3]


async def follow_the_agent(window, agent, core):
    await remember(agent, "Backups follow [[backup-plan]]")
    await expect(window.line("Backups follow")).to_be_visible()
    await expect(window.row("Backups follow")).to_be_visible()
    await expect(window.warnings).to_have_count(1)
    await note(agent, "backup-plan", "Dump the orders table nightly.")
    await expect(window.warnings).to_have_count(0)

    await window.command("Memory: Show What the Agent Sees")
    await expect(window.line("Backups follow")).to_be_visible()
    await remember(agent, "Prefers short answers" + ", please" * 98, scope="global")
    await expect(window.line("Prefers short answers")).to_be_visible()
    await expect(window.gauge).to_contain_text("Memory 52%")


async def recall_as_you_type(window, agent, core):
    await window.command("Memory: Recall")
    await window.page.get_by_placeholder("Search every tier").press_sequentially("nightly dumps")
    await expect(window.choices.first).to_contain_text("backup-plan")
    await window.keyboard.press("Enter")
    await expect(window.line("name: backup-plan")).to_be_visible()
    assert (await agent.request("memory/read", name="backup-plan", peek=True))["uses"] == 0


async def roll_back_from_history(window, agent, core):
    await remember(agent, "Staging listens on port 9090", action="replace", oldText="port 8080")
    await window.menu(window.row("port 9090"), "History")
    await window.choose("replace by agent")
    await expect(window.editor.locator(".editor.original")).to_contain_text(words("port 8080"))
    await expect(window.editor.locator(".editor.modified")).to_contain_text(words("port 9090"))
    await window.button("Roll Back").click()
    await until(core, "port 8080")
    await expect(window.row("port 9090")).to_have_count(0)

    await remember(agent, "", action="remove", oldText="Backups follow")
    await window.command("Memory: History")
    await window.choose("remove by agent")
    await expect(window.line("Backups follow").first).to_be_visible()
    await window.command("Memory: Roll Back to Before This Change")
    await until(core, "Backups follow")


async def accept_and_discard_candidates(window, agent, core):
    for program in ("make build", "cargo test"):
        call = {"tool": "bash", "shell": True, "session": "one"}
        await agent.request("candidate/observe", call, input=program, ok=False)
        await agent.request("candidate/observe", call, input=f"{program} -j1", ok=True)
    await window.menu(window.row("cargo test -j1"), "Discard Candidate")
    await window.button("Discard", window.page.locator(".monaco-dialog-box")).click()
    await expect(window.row("cargo test -j1")).to_have_count(0)
    await window.menu(window.row("make build -j1"), "Accept Candidate")
    await window.page.get_by_placeholder("running-tests").fill("serial-builds")
    await window.keyboard.press("Enter")
    await expect(window.line("name: serial-builds")).to_be_visible()
    assert (await agent.request("candidate/list"))["candidates"] == []


async def run_upkeep(window, agent, core):
    text = (
        "Invoices are rendered by a queue worker that retries three times before it pages whoever"
    )
    text += " is on call for billing during that week"
    await note(agent, "invoices", text)
    await note(agent, "invoice-worker", f"{text} now")
    await window.command("Memory: Run Upkeep")
    await expect(window.line("older: invoices")).to_be_visible()
    assert (await agent.request("memory/read", name="invoices"))["entry"]["tier"] == "note"
    await window.choose("Archive: invoices")
    await window.button("OK", window.page.locator(".quick-input-widget")).click()
    await expect(window.line("older: invoices")).to_have_count(0)
    assert (await agent.request("memory/read", name="invoices"))["entry"]["tier"] == "archive"


async def rename_a_note(window, agent, core):
    await window.open(core)
    await window.enter_link("Backups follow")
    await window.keyboard.press("F2")
    await window.page.locator(".rename-input").fill("nightly-backup")
    await window.keyboard.press("Enter")
    await until(core, "[[nightly-backup]]")
    await until(core.parent / "notes" / "MEMORY.md", "(nightly-backup.md)")
    await until(core.parent / "notes" / "nightly-backup.md", "name: nightly-backup")


async def complete_a_link_and_create_a_note(window, agent, core):
    await window.put_cursor("Staging listens")
    await window.keyboard.press("Control+End")
    await window.keyboard.type("Read [[")
    await window.page.locator(".suggest-widget .monaco-list-row", has_text="serial-builds").click()
    await window.keyboard.press("End")
    await window.keyboard.insert_text(" and [[on-call]] §\n")
    await window.keyboard.press("Control+s")
    await until(core, "Read [[serial-builds]] and")
    await window.enter_link("on-call")
    await window.quick_fix("Create the note")
    await expect(window.line("name: on-call")).to_be_visible()


async def outlive_the_daemon(window, agent, core):
    os.kill((await agent.request("server/status"))["pid"], signal.SIGKILL)
    await remember(agent, "Written after a crash")
    await expect(window.row("Written after a crash")).to_be_visible()

    config = Path.home() / ".hme-ls" / "config.toml"
    config.write_text("userCharLimt = 1\n")
    await expect(window.row("Unknown setting")).to_be_visible()
    config.unlink()
    await window.command("Memory: Restart Server")
    await expect(window.row("Unknown setting")).to_have_count(0)
    await expect(window.row("Written after a crash")).to_be_visible()


async def keep_memory_as_text(window, agent, core):
    await note(agent, "markup", MARKUP)
    await remember(agent, "See [[markup]]")
    await window.open(core)
    hover = await window.hover(window.line("See [[markup]]").get_by_text("markup"), "<b>bold</b>")
    await expect(hover.locator("img, b, a[data-href^='command:workbench']")).to_have_count(0)

    # The refusal quotes the global core's entries.
    await remember(agent, MARKUP, scope="global")
    await remember(agent, "Too long to promote" + ", really" * 100)
    await window.put_cursor("Too long to promote")
    await window.command("Memory: Promote Entry")
    refusal = window.messages.filter(has_text="core is full")
    await expect(refusal).to_contain_text("command:workbench")
    await expect(refusal.locator("a")).to_have_count(0)


async def test_two_folders_and_memory_outside_them(launch, connect, home, tmp_path):
    shop, blog, layered = tmp_path / "shop", tmp_path / "blog", home / "layered"
    shop.mkdir()
    blog.mkdir()
    (home / ".hme-ls").mkdir()
    config = f'[projects."{blog}"]\nmemoryDir = "{layered}"\n'
    (home / ".hme-ls" / "config.toml").write_text(config)
    agent = await connect(shop, daemon=True)
    await remember(agent, "The shop sells tea")
    await note(agent, "drafts", "Drafts stay unpublished.", workspace=str(blog))
    both = tmp_path / "both.code-workspace"
    both.write_text(json.dumps({"folders": [{"path": "shop"}, {"path": "blog"}]}))

    window = await launch(both, on_path=False)
    await expect(window.messages).to_contain_text('"hme-ls" was not found. Install it')
    program = Path(sys.executable).with_name("hme-ls")
    window.machine_settings.write_text(json.dumps({"hme-ls.path": str(program)}))
    await window.gauge.click()
    await expect(window.row("The shop sells tea")).to_be_visible()

    await remember(agent, "The blog is static", workspace=str(blog))
    await window.menu(window.row("The blog is static"), "Archive Entry")
    await window.choose("facts")
    await until(blog / ".dsh" / "hme" / "archive.md", "The blog is static")

    index = layered / "blog" / "index.txt"
    await window.open(index)
    await window.hover(window.line("[L2] drafts"), "Drafts stay unpublished")
    await window.menu(window.line("[L2] drafts"), "Archive Entry")
    await window.choose("facts")
    await until(index, "[L2] drafts", present=False)
