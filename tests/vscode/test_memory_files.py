"""Typing in a memory file: diagnostics, hovers, completion and links."""

import pytest
from playwright.async_api import expect

from tests.support.memory import put
from tests.vscode.agent import until

pytestmark = pytest.mark.slow

MARKUP = "[run](command:workbench.action.closeWindow) <b>bold</b> ![i](/logo.png) $(zap)"


async def test_fix_and_follow_a_link(launch, agent, workspace):
    core = await agent.facts("Releases follow [[deploy-checklst#Roll back]]")
    await agent.note("deploy-checklist", "Migrate the database.\n\n## Roll back\nShift traffic.")
    put(workspace, {".vscode/settings.json": {"hme-ls.path": "not-this-program"}})
    window = await launch()
    await window.open(core)

    await window.hover(window.warnings, "broken-link")
    await window.enter_link("Releases follow")
    await window.quick_fix("deploy-checklist")
    await expect(window.warnings).to_have_count(0)
    link = window.line("Releases follow").get_by_text("deploy-checklist")
    await window.hover(link, "Migrate the database")

    await expect(window.editor.locator(".detected-link")).to_have_text("deploy-checklist")
    await link.click(modifiers=["Control"], force=True)
    await expect(window.line("Shift traffic")).to_be_visible()
    await window.keyboard.insert_text("Here ")
    await expect(window.line("Here ## Roll back")).to_be_visible()


async def test_complete_a_link_and_create_a_note(launch, agent):
    core = await agent.facts("Staging listens on port 8080")
    await agent.note("deploy-steps", "Migrate first.")
    window = await launch()
    await window.open(core)
    await expect(window.editor.get_by_text("Project core")).to_be_visible()

    await window.keyboard.press("Control+End")
    await window.keyboard.type("Read [[")
    suggestion = window.page.locator(".suggest-widget .monaco-list-row", has_text="deploy-steps")
    await expect(suggestion).to_be_visible()
    await window.keyboard.type("deploy_s")
    await suggestion.click()
    await expect(window.line("[[deploy-steps]]")).to_be_visible()
    await window.keyboard.insert_text(" and [[on-call]] §\n")
    await window.keyboard.press("Control+s")
    await until(core, "Read [[deploy-steps]] and [[on-call]] §")

    await window.enter_link("on-call")
    await window.quick_fix("Create the note")
    await expect(window.line("name: on-call")).to_be_visible()


async def test_a_cited_file_is_followed_when_it_is_renamed(launch, agent, workspace):
    put(workspace, {"billing.py": "RATE = 3\n"})
    core = await agent.facts("Rates live in `billing.py`", "Staging listens on port 8080")
    window = await launch()
    await window.open(workspace / "billing.py")
    await window.command("Memory: Show Entries That Cite This File")
    await expect(window.choices).to_have_count(1)
    await window.choose("Rates live in")
    await window.hover(window.line("Rates live").get_by_text("billing"), "Cited by 1 entry")

    await window.command("View: Show Explorer")
    await window.view.get_by_role("treeitem", name="billing.py").click()
    await window.keyboard.press("F2")
    await window.view.get_by_role("textbox").fill("rates.py")
    await window.keyboard.press("Enter")
    await window.button("OK", window.dialog).click()
    await expect(window.unsaved_tabs).to_have_count(1)
    await window.command("File: Save All")
    await until(core, "Rates live in `rates.py`")


async def test_memory_stays_text(launch, agent):
    await agent.note("markup", MARKUP)
    await agent.write("Prefers short answers" + ", please" * 98, scope="global")
    await agent.write(MARKUP, scope="global")
    core = await agent.facts("See [[markup]]", "Too long to promote" + ", really" * 100)
    window = await launch()
    await window.open(core)
    hover = await window.hover(window.line("See [[markup]]").get_by_text("markup"), "<b>bold</b>")
    await expect(hover.locator("img, b, a[data-href^='command:workbench']")).to_have_count(0)

    # The refusal quotes the global core's entries.
    await window.put_cursor("Too long to promote")
    await window.command("Memory: Promote Entry")
    refusal = window.messages.filter(has_text="core is full")
    await expect(refusal).to_contain_text("command:workbench")
    await expect(refusal.locator("a")).to_have_count(0)
