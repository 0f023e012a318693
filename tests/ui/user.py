"""Someone at the keyboard, who knows the app only by what is on the screen."""

import asyncio
import time

from textual._xterm_parser import XTermParser

from tests.support.waiting import TIMEOUT


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def screen(self):
        """With each run of spaces as one."""
        return "\n".join(" ".join(line.split()) for line in self.lines)

    async def press(self, *keys):
        if keys[0] == "y":  # reads a confirmation first; after another key, it is typed ahead
            await self.no_longer_sees("Checking…")
        await self.pilot.press(*keys)

    async def type(self, text):
        """All at once, as a fast typist on a slow link."""
        for key in XTermParser().feed(text.replace("\n", "\r")):
            self.app.post_message(key)
        await self.pilot.pause()

    async def waits_for(self, condition, what=""):
        deadline = time.monotonic() + TIMEOUT
        while not (value := condition()):
            assert self.app.is_running and not self.app.return_code, f"the app ended: {self.app._exit_renderables}"
            assert time.monotonic() < deadline, "\n".join([f"still waiting {what}", *self.lines])
            await asyncio.sleep(0.02)
        return value

    async def sees(self, *texts):
        await self.waits_for(lambda: all(text in self.screen for text in texts), f"for {texts}")

    async def reads(self, *texts):
        """The texts may wrap, as in a banner that starts with a path."""
        await self.waits_for(lambda: all(text in self.screen.replace("\n", " ") for text in texts), f"for {texts}")

    async def no_longer_sees(self, text):
        await self.waits_for(lambda: text not in self.screen, f"for {text!r} to go")

    async def moves_to(self, text):
        """Down the focused list, from its top, to the row with that text."""
        await self.press("home")
        for _ in range(200):
            if any("▸" in line and text in line.partition("▸")[2] for line in self._focused_lines()):
                return
            await self.press("down")
        raise AssertionError("\n".join([f"no row has {text!r}", *self.lines]))

    def _focused_lines(self):
        widget = self.app.focused
        return [" ".join(strip.text.split()) for strip in widget.render_lines(widget.outer_size.region)]
