"""Finding a change, and rolling it back."""

import pytest
from playwright.async_api import expect

from tests.vscode.agent import until
from tests.vscode.window import words

pytestmark = pytest.mark.slow


async def test_old_words_find_the_replacement(launch, agent):
    core = await agent.facts("Staging listens on port 8080", "Backups run nightly")
    await agent.write("Staging is behind the proxy", action="replace", oldText="port 8080")
    window = await launch()

    await window.button("Show All Changes", window.view).click()
    await expect(window.choices).to_have_count(3)
    await window.input.fill("port 8080")
    await expect(window.choices).to_have_count(2)
    await expect(window.choices).to_contain_text(["replace by agent", "add by agent"])
    await window.choose("add by agent")
    await window.button("Roll Back").click()
    await expect(window.dialog).to_contain_text("Staging is behind the proxy")
    await window.button("Cancel", window.dialog).click()

    await window.menu(window.row("behind the proxy"), "History")
    await window.choose("replace by agent")
    await expect(window.editor.locator(".editor.original")).to_contain_text(words("port 8080"))
    await expect(window.editor.locator(".editor.modified")).to_contain_text(words("the proxy"))
    await window.button("Roll Back").click()
    await until(core, "port 8080")
    await expect(window.row("behind the proxy")).to_have_count(0)


async def test_from_one_entry_to_all_changes_and_the_oldest(launch, agent):
    await agent.facts("The first fact")
    await agent.remove("The first fact")
    for number in range(199):
        await agent.write(f"Build {number} passed", tier="archive")
    core = await agent.facts("The last fact")
    window = await launch()
    await window.open(core)

    await window.command("Memory: History")
    await expect(window.picker).to_contain_text("History of The last fact")
    await window.choose("Show the changes to all entries")
    await expect(window.choices.nth(1)).to_contain_text("Build 198")
    await window.keyboard.press("Control+End")
    await window.choose("Show older changes")
    await window.choose("remove by agent")
    await expect(window.line("The first fact").first).to_be_visible()
    await window.command("Memory: Roll Back to Before This Change")
    await until(core, "The first fact")
