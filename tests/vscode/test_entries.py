"""The commands on entries, from the view, the cursor and the menus."""

import asyncio

import pytest
from playwright.async_api import expect

from tests.vscode.agent import until

pytestmark = pytest.mark.slow

FACTS = "Tests run with pnpm", "The legacy importer reads CSV", "Commit subjects are imperative"


async def test_archive_takes_the_entry_that_was_meant_though_its_line_moves(launch, agent):
    core = await agent.facts(*FACTS)
    window = await launch()
    await window.row(FACTS[1]).click()
    await window.put_cursor("legacy importer")
    await window.command("Memory: Archive Entry")
    await expect(window.picker).to_contain_text(f'Archive "{FACTS[1]}"')

    await agent.remove(FACTS[0])
    await expect(window.line("Tests run")).to_have_count(0)
    await window.choose("lessons")

    await until(core, FACTS[1], present=False)
    await agent.sees([FACTS[1]], tier="archive", category="lessons")
    await window.row("Archive1").click()
    archived = window.row(f"{FACTS[1]}lessons")
    await archived.hover()
    await window.button("Restore Entry", archived).click()
    await expect(window.line("legacy importer")).to_be_visible()


async def test_commands_at_the_cursor_save_first(launch, agent):
    core = await agent.facts(*FACTS)
    window = await launch()
    await window.open(core)
    await window.type_before("Tests run", "Unit ")

    await window.put_cursor("legacy importer")
    await window.quick_fix("Archive under facts")
    await expect(window.line("legacy importer")).to_have_count(0)
    await until(core, "Unit Tests run")

    await window.menu(window.line("Commit subjects"), "Promote Entry")
    await expect(window.line("Commit subjects")).to_have_count(0)
    await agent.sees([FACTS[2]], scope="global")


async def test_remember_edit_and_remove(launch, agent, workspace):
    (readme := workspace / "README.md").write_text("Deploys need\ntwo approvals\n")
    window = await launch()
    await window.button("Remember Something").click()
    await window.answer("Remember", "The port is 8080")
    await window.choose("This project")

    await window.menu(window.row("The port is 8080"), "Edit Entry")
    await expect(window.input).to_have_value("The port is 8080")
    await window.answer("Edit Entry", "The port is 9090")
    await window.menu(window.row("The port is 9090"), "Remove Entry")
    await window.button("Remove", window.dialog).click()
    await expect(window.row("The port is")).to_have_count(0)

    await window.open(readme)
    await window.keyboard.press("Control+a")
    await window.command("Memory: Remember Selection")
    await expect(window.input).to_have_value("Deploys need two approvals")
    await window.keyboard.press("Enter")
    await window.choose("Every project")
    await expect(window.row("Deploys need")).to_be_visible()
    assert (
        await agent.texts(scope="global") == await agent.texts() == ["Deploys need two approvals"]
    )


async def test_rows_can_be_used_while_the_agent_keeps_writing(launch, agent):
    core = await agent.facts(*FACTS)
    await agent.write("Written at the start", scope="global", tier="archive")
    window = await launch()

    async def keep_writing():
        for number in range(1000):
            await agent.write(f"Build {number} passed", scope="global", tier="archive")
            await asyncio.sleep(0.15)

    writing = asyncio.create_task(keep_writing())
    for fact in FACTS:
        await window.menu(window.row(fact), "Archive Entry")
        await expect(window.picker).to_contain_text(f'Archive "{fact}"')
        await window.choose("facts")
        await expect(window.row(fact)).to_have_count(0)
    writing.cancel()
    await agent.sees([], tier="core")
    assert core.read_text() == ""


async def test_recall_and_reminders_as_you_type(launch, agent):
    await agent.note("backup-plan", "Dump the orders table nightly.")
    await agent.write("Never edit files under vendor/, they are generated", tier="archive")
    window = await launch()

    await window.command("Memory: Recall")
    await window.page.get_by_placeholder("Search every tier").press_sequentially("nightly dumps")
    await expect(window.choices.first).to_contain_text("backup-plan")
    await window.keyboard.press("Enter")
    await expect(window.line("name: backup-plan")).to_be_visible()
    assert (await agent.request("memory/read", name="backup-plan", peek=True))["uses"] == 0

    await window.command("Memory: Show Reminders for a Prompt")
    await window.page.get_by_placeholder("Type a prompt").fill("Edit the generated vendor files")
    await expect(window.choices).to_contain_text(["Never edit files under vendor/"])
