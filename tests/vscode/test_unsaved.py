"""Unsaved typing is never lost, and never makes anything else get lost."""

import pytest
from playwright.async_api import expect

from tests.vscode.agent import until

pytestmark = pytest.mark.slow

INVOICES = (
    "Invoices are rendered by a queue worker that retries three times before it pages whoever"
    " is on call for billing during that week"
)


async def test_a_candidate_is_accepted_as_it_was_typed(launch, agent):
    await agent.candidate("make build")
    await agent.candidate("cargo test")
    window = await launch()
    await window.menu(window.row("cargo test -j1"), "Discard Candidate")
    await window.button("Discard", window.dialog).click()
    await expect(window.row("cargo test -j1")).to_have_count(0)

    await window.row("make build -j1").click()
    await window.put_cursor("Worked:")
    await window.keyboard.press("End")
    await window.keyboard.insert_text(" because the linker needs all the memory")
    await window.menu(window.row("make build -j1"), "Accept Candidate")
    await window.answer("Accept Candidate", "serial-builds")

    await expect(window.line("name: serial-builds")).to_be_visible()
    await expect(window.tab("pending-")).to_have_count(0)
    note = (await agent.request("memory/read", name="serial-builds"))["entry"]
    assert "the linker needs all the memory" in note["text"]
    assert (await agent.request("candidate/list"))["candidates"] == []


async def test_upkeep_does_only_what_was_shown_and_ticked(launch, agent):
    core = await agent.facts("Tests run with pnpm")
    core.write_text("Tests run with pnpm §\nUse  tabs §\nUse tabs §\n")
    await agent.note("invoices", INVOICES)
    await agent.note("invoice-worker", f"{INVOICES} now")
    window = await launch()
    await window.open(core)
    await window.type_before("Tests run", "Unit ")

    await window.command("Memory: Run Upkeep")
    await expect(window.line("older: invoices")).to_be_visible()
    await window.choose("Archive: invoices")
    await window.choose("Archive: invoice-worker")
    await expect(window.picker).to_contain_text("2 Selected")
    with core.open("a") as file:
        file.write("Lint  first §\nLint first §\n")
    await window.button("OK", window.picker).click()

    await agent.sees(["Use  tabs", f"{INVOICES} now"], tier="archive")
    assert core.read_text() == (
        "Unit Tests run with pnpm §\nUse tabs §\nLint  first §\nLint first §\n"
    )
    await expect(window.unsaved_tabs).to_have_count(0)


async def test_an_agents_entry_is_taken_into_unsaved_text(launch, agent):
    core = await agent.facts("Tests run with pnpm", "Staging listens on port 8080")
    window = await launch()
    await window.open(core)
    await window.type_before("Tests run", "Unit ")
    await window.hover(window.line("Unit Tests run"), "until it is saved")  # The server has it.

    await agent.write("Backups run nightly")
    await expect(window.messages).to_contain_text('"Backups run nightly" was written to MEMORY.md')
    await window.button("Take It In").click()
    await expect(window.line("Backups run nightly")).to_be_visible()
    await expect(window.line("Unit Tests run")).to_be_visible()
    await window.put_cursor("Staging")
    await window.keyboard.press("Control+s")

    await until(core, "Unit Tests run")
    assert "Backups run nightly" in core.read_text()
