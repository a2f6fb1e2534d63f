"""What a person does in a VS Code window. Every step waits for a state, never for a time."""

import re
import time

from playwright.async_api import Error, expect

PATIENCE = 120
"""Seconds. A step takes about one, but the machine may be busy with other tests."""

expect.set_options(timeout=PATIENCE * 1000)


def words(text):
    """A pattern for `text` in an editor, which draws spaces as no-break spaces."""
    return re.compile(r"\s".join(map(re.escape, text.split(" "))))


async def retrying(action):
    """Repeat a gesture that VS Code ignores when it comes early, or that meets a redraw."""
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            return await action()
        except Error:
            if time.monotonic() > deadline:
                raise


class Window:
    def __init__(self, page, machine_settings):
        self.page, self.keyboard, self.machine_settings = page, page.keyboard, machine_settings
        self.editor = page.locator(".editor-instance")
        self.gauge = page.locator("[id='hme-ls.hme-ls.gauge']")
        self.messages = page.locator(".notification-list-item-message")
        self.input = page.locator(".quick-input-box input")
        self.choices = page.locator(".quick-input-list .monaco-list-row:visible")
        self.warnings = self.editor.locator(".squiggly-warning")

    def line(self, text):
        return self.editor.locator(".view-line", has_text=words(text))

    def row(self, text):
        """A row of the Memory view."""
        return self.page.locator(".sidebar .customview-tree .monaco-list-row", has_text=text)

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name)

    async def choose(self, text):
        await self.choices.filter(has_text=text).first.click()

    async def command(self, title):
        await self._quick_open(f">{title}", title)

    async def open(self, path):
        await self._quick_open(str(path), path.name)
        await expect(self.editor.locator(f".monaco-editor[data-uri$='{path}']")).to_be_visible()

    async def put_cursor(self, text):
        await self.line(text).click(position={"x": 30, "y": 8})

    async def enter_link(self, text):
        """Put the cursor in the link that ends a fact."""
        await self.put_cursor(text)
        for key in ("End", *["ArrowLeft"] * len("x]] §")):
            await self.keyboard.press(key)

    async def hover(self, target, text):
        """Point at `target` until a hover says `text`, and return the hover."""
        hover = self.page.locator(".monaco-hover:visible", has_text=text)

        async def point():
            await self.page.mouse.move(0, 0)
            await target.hover(force=True, position={"x": 24, "y": 8}, timeout=5000)
            await target.hover(force=True, position={"x": 28, "y": 8}, timeout=5000)
            await hover.wait_for(timeout=5000)

        await retrying(point)
        return hover

    async def quick_fix(self, title):
        """Apply a code action at the cursor."""
        action = self.page.locator(".action-widget .monaco-list-row", has_text=title).first

        async def offer():
            await self.keyboard.press("Escape")
            await self.keyboard.press("Control+Period")
            await action.wait_for(timeout=5000)
            # The menu ignores the mouse until it has moved.
            await action.hover(force=True, position={"x": 40, "y": 8}, timeout=5000)
            await action.hover(force=True, position={"x": 50, "y": 8}, timeout=5000)
            await action.click(timeout=5000)

        await retrying(offer)

    async def menu(self, target, title):
        """Pick from the context menu of `target`."""
        item = self.page.get_by_role("menuitem", name=title)

        async def pick():
            await self.keyboard.press("Escape")
            await target.click(button="right", position={"x": 60, "y": 8}, timeout=5000)
            await item.hover(timeout=5000)
            await self.keyboard.press("Enter")

        await retrying(pick)

    async def _quick_open(self, query, text):
        async def find():
            await self.keyboard.press("F1")
            await self.input.fill(query, timeout=5000)
            await self.choices.filter(has_text=text).first.wait_for(timeout=10_000)

        await retrying(find)
        await self.choose(text)
