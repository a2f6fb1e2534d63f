"""F2 on a link: all of the rename happens, or none of it."""

import pytest
from playwright.async_api import expect

from tests.support import becomes, eventually
from tests.support.memory import tree
from tests.vscode.agent import until
from tests.vscode.window import PATIENCE

pytestmark = pytest.mark.slow


@pytest.fixture
async def core(agent):
    await agent.note("deploy-steps", "Migrate first.")
    await agent.note("old-thing", "It came before [[deploy-steps]].")
    return await agent.facts("Releases follow [[deploy-steps]]", "Nobody wrote [[missing]]")


async def test_a_refused_name_changes_nothing(launch, core):
    window = await launch()
    await window.open(core)
    await expect(window.warnings).to_have_count(1)
    before = tree(core.parent)

    for name, refusal in (("old-thing", "name is taken"), ("deploy #2", "A name is one line")):
        await window.rename("Releases follow", name)
        await expect(window.messages.filter(has_text=refusal)).to_be_visible()
    await window.enter_link("Nobody wrote")
    await window.keyboard.press("F2")
    await expect(window.messages.filter(has_text="Only a note can be renamed")).to_be_visible()

    await window.enter_link("Releases follow")
    await window.command("References: Find All References")
    await expect(window.view).to_contain_text("4 results in 4 files")
    await expect(window.page.locator(".rename-input")).to_be_hidden()
    await expect(window.line("[[deploy-steps]]")).to_be_visible()
    await expect(window.unsaved_tabs).to_have_count(0)
    assert tree(core.parent) == before


async def test_undo_takes_back_all_of_it_and_keeps_the_agents_fact(launch, agent, core):
    async def has_heat():
        names = [note["name"] for note in (await agent.request("memory/list"))["entries"]]
        reading = {"name": "shipping", "peek": True}
        return "shipping" in names and (await agent.request("memory/read", reading))["uses"] >= 1

    async def messages():
        return [found["message"] for found in (await agent.request("memory/check"))["problems"]]

    notes = core.parent / "notes"
    await agent.request("memory/read", name="deploy-steps")
    window = await launch()
    await window.open(core)
    await expect(window.warnings).to_have_count(1)

    await window.rename("Releases follow", "shipping")
    await expect(window.line("[[shipping]]")).to_be_visible()
    await until(notes / "MEMORY.md", "(shipping.md)")
    await until(notes / "old-thing.md", "[[shipping]]")
    await becomes(has_heat, True, PATIENCE)
    await agent.write("Backups run nightly")
    await expect(window.line("Backups run nightly")).to_be_visible()

    await window.keyboard.press("Control+z")
    await expect(window.line("[[deploy-steps]]")).to_be_visible()
    await window.command("File: Save All")
    await until(core, "[[deploy-steps]]")
    assert "Backups run nightly" in core.read_text()
    await eventually(lambda: b"shipping" not in b"".join(tree(notes).values()), PATIENCE)
    await becomes(messages, ['No note is named "missing".'], PATIENCE)


async def test_the_tab_of_a_renamed_note_follows_it(launch, core):
    window = await launch()
    await window.open(core.parent / "notes" / "deploy-steps.md")
    await window.hover(window.line("name: deploy-steps"), "Backlinks")

    await window.put_cursor("name: deploy-steps")
    await window.keyboard.press("F2")
    await window.page.locator(".rename-input").fill("shipping")
    await window.keyboard.press("Enter")

    await expect(window.line("name: shipping")).to_be_visible()
    await expect(window.tab("deploy-steps.md")).to_have_count(0)
