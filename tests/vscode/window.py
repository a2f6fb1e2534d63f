"""What a person does in a VS Code window. Every step waits for a state, never for a time."""

import os
import re
import time

from playwright.async_api import Error, expect

PATIENCE = int(os.environ.get("HME_LS_TEST_PATIENCE", 120))
"""Seconds. A step takes about one, but the machine may be busy with other tests."""
_GLANCE = 5000

expect.set_options(timeout=PATIENCE * 1000)


def words(text):
    """A pattern for `text` in an editor, which draws spaces as no-break spaces."""
    return re.compile(r"\s".join(map(re.escape, text.split(" "))))


async def reopening(look):
    """Open a hover or a menu again until it holds what `look` waits for.

    VS Code fills one once, from what it knows at that moment, and nothing on the page shows when
    it has heard from an extension. `look` must change nothing, so no action is ever repeated.
    """
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            return await look()
        except Error:
            if time.monotonic() > deadline:
                raise


class Window:
    def __init__(self, page):
        self.page, self.keyboard = page, page.keyboard
        self.editor = page.locator(".editor-instance")
        self.view = page.locator(".sidebar")
        self.gauge = page.locator("[id='hme-ls.hme-ls.gauge']")
        self.messages = page.locator(".notification-list-item-message")
        self.dialog = page.locator(".monaco-dialog-box")
        self.picker = page.locator(".quick-input-widget")
        self.input = page.locator(".quick-input-box input")
        self.choices = page.locator(".quick-input-list .monaco-list-row:visible")
        self.warnings = self.editor.locator(".squiggly-warning")
        self.unsaved_tabs = page.locator(".tab.dirty")

    def line(self, text):
        return self.editor.locator(".view-line", has_text=words(text))

    def row(self, text):
        """A row of the Memory view."""
        return self.view.locator(".customview-tree .monaco-list-row", has_text=text)

    def tab(self, name):
        return self.page.locator(".tab", has_text=name)

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name)

    async def show_view(self):
        await self.page.locator(".activitybar").get_by_role("tab", name="Memory").click()
        await expect(self.view.locator(".title-label")).to_contain_text("Memory")

    async def choose(self, text):
        await self.choices.filter(has_text=text).first.click()

    async def answer(self, title, text):
        """Fill in the input box that has this title."""
        await expect(self.picker.locator(".quick-input-title")).to_contain_text(title)
        await self.input.fill(text)
        await self.keyboard.press("Enter")

    async def command(self, title):
        await self._quick_open(f">{title}", title)

    async def open(self, path):
        await self._quick_open(str(path), path.name)
        editor = self.editor.locator(f".monaco-editor.focused[data-uri$='{path}']")
        await expect(editor).to_be_visible()

    async def put_cursor(self, text):
        await self.line(text).click(position={"x": 30, "y": 8})

    async def enter_link(self, text):
        """Put the cursor in the link that ends a fact."""
        await self.put_cursor(text)
        for key in ("End", *["ArrowLeft"] * len("x]] §")):
            await self.keyboard.press(key)

    async def type_before(self, line, text):
        await self.put_cursor(line)
        await self.keyboard.press("Home")
        await self.keyboard.insert_text(text)
        await expect(self.unsaved_tabs).to_have_count(1)

    async def rename(self, line, name):
        await self.enter_link(line)
        await self.keyboard.press("F2")
        await self.page.locator(".rename-input").fill(name)
        await self.keyboard.press("Enter")

    async def hover(self, target, text):
        """Point at `target` until a hover says `text`, and return the hover."""
        hover = self.page.locator(".monaco-hover:visible", has_text=text)

        async def point():
            await self.page.mouse.move(0, 0)
            await self._move_onto(target)
            await hover.wait_for(timeout=_GLANCE)

        await reopening(point)
        return hover

    async def quick_fix(self, title):
        """Apply a code action at the cursor."""
        action = self.page.locator(".action-widget .monaco-list-row", has_text=title).first

        async def offer():
            await self.keyboard.press("Escape")
            await self.keyboard.press("Control+Period")
            await self._move_onto(action)

        await reopening(offer)
        await action.click()

    async def menu(self, target, title):
        """Pick from the context menu of `target`."""
        item = self.page.get_by_role("menuitem", name=title)

        async def offer():
            await self.keyboard.press("Escape")
            await target.click(button="right", position={"x": 60, "y": 8}, timeout=_GLANCE)
            await self._move_onto(item)
            await item.and_(self.page.locator(":focus")).wait_for(timeout=_GLANCE)

        await reopening(offer)
        await self.keyboard.press("Enter")

    async def _move_onto(self, target):
        """Hovers and menus ignore the mouse until it has moved within them."""
        for x in (24, 28):
            await target.hover(force=True, position={"x": x, "y": 8}, timeout=_GLANCE)

    async def _quick_open(self, query, text):
        """By keyboard: these lists are redrawn as results come in, and a click can fall between."""
        await self.keyboard.press("F1")
        await self.input.fill(query)
        await expect(self.choices.and_(self.page.locator(".focused"))).to_contain_text(text)
        await self.keyboard.press("Enter")
