"""The app: its first screen, the keys that work anywhere, and a clean end."""

import gc
import sys
from contextlib import suppress

from rich.console import RenderableType

from recall_tui import log, settings, waiting
from recall_tui.errors import RecallError
from recall_tui.language import tr
from recall_tui.recall.context import Context
from recall_tui.ui import wording
from recall_tui.ui.actions import bindings
from recall_tui.ui.background import LoopCallback
from recall_tui.ui.base_app import BaseApp
from recall_tui.ui.screens.dialogs import YesOrNo
from recall_tui.ui.screens.main.screen import MainScreen
from recall_tui.ui.screens.view import View
from recall_tui.ui.terminal import ending_gently
from recall_tui.ui.text import clean, paragraph


class RecallApp(BaseApp, inherit_bindings=False):
    CSS_PATH = "app.tcss"
    BINDINGS = bindings("app")
    ENABLE_COMMAND_PALETTE = False  # Our own palette is fed by the registry of keys, and is translated.
    ALLOW_SELECT = False
    TITLE = "recall-tui"

    def __init__(self, context: Context, folder: str) -> None:
        super().__init__(context)
        self.folder = folder
        self.animation_level = "none"
        self._end: LoopCallback[None] | None = None
        self._quit_question: YesOrNo | None = None
        self._bugs: list[Exception] = []
        self._problems = self.apply(settings.load(context.home))

    def get_default_screen(self) -> View[None]:
        self.main = MainScreen(self.context, self.folder)
        return self.main

    def on_mount(self) -> None:
        self._end = LoopCallback(self, lambda _: self.exit())
        for problem in self._problems:
            self.report(problem)

    async def action_help(self) -> None:
        from recall_tui.ui.screens.help import HelpScreen

        if isinstance(self.screen, HelpScreen):
            self.screen.close(None)
        elif isinstance(self.screen, View):
            await self.push_screen(HelpScreen(self.screen.live_keys()))

    async def action_palette(self) -> None:
        from recall_tui.ui.screens.palette import Palette

        if isinstance(self.screen, View) and not isinstance(self.screen, Palette):
            await self.push_screen(Palette(self.screen))

    def action_quit_anywhere(self) -> None:
        (self.focused or self).call_later(self._quit)  # An editor first takes the keys that were typed before this one.

    def _quit(self) -> None:
        """Ask before losing unsaved text. Pressing the same key again quits."""
        unsaved = any(isinstance(screen, View) and screen.unsaved for screen in self.screen_stack)
        if unsaved and self.screen is not self._quit_question:
            self._quit_question = YesOrNo(tr("Quit without saving?"), [paragraph(tr("Your changes are not saved."))])
            self.push_screen(self._quit_question, lambda agreed: self.exit() if agreed else None)
        else:
            self.exit()

    def end_soon(self) -> None:
        """This is safe to call in a signal handler."""
        if self._end is None:
            sys.exit(1)
        self._end(None)

    def finish(self) -> list[RecallError]:
        """Once the screen is gone, wait for the draft's save and any restore. Return the failures that nobody saw."""
        unseen = [error for queue in (self.draft_writes, self.requests, self.operations) for error in queue.finish()]
        return [self._explained(error) for error in dict.fromkeys([*self._bugs[:1], *unseen])]

    def _explained(self, error: Exception) -> RecallError:
        return error if isinstance(error, RecallError) else log.unexpected(self.context.home, "the TUI", error)

    def _handle_exception(self, error: Exception) -> None:
        """Textual has no public hook for an unhandled exception."""
        self._bugs.append(error)
        super()._handle_exception(error)

    def _fatal_error(self) -> None:
        self.panic()

    def panic(self, *renderables: RenderableType) -> None:
        """Textual would print the local variables, among them the login token. `finish` reports the bug instead."""
        super().panic()


def run(context: Context, folder: str) -> int:
    # Drawing makes many short-lived objects; at the default threshold, collecting them stalls key presses.
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    sys.setswitchinterval(0.001)  # A busy worker can keep a key press waiting only this long.
    app = RecallApp(context, folder)
    with ending_gently(app.end_soon), waiting.announced_to(app.announce_wait):
        try:
            app.run()
        finally:
            if app.operations.busy:
                _print(tr("Finishing what was begun…"))
            failures = app.finish()
    for failure in failures:
        _print(wording.explain(failure))
    return 1 if failures else app.return_code or 0


def _print(text: str) -> None:
    with suppress(OSError):  # The terminal may be gone.
        print(clean(text), file=sys.stderr, flush=True)
