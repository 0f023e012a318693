"""The terminal beyond Textual: losing it, and lending it to the user's editor."""

import io
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from recall_tui import signals
from recall_tui.errors import RecallError
from recall_tui.files import read_text
from recall_tui.recall.editor import copy_to_edit, run_editor
from recall_tui.system.traits import HAS_HANG_UP
from recall_tui.ui.base_app import BaseApp


class _ForgivingOutput(io.FileIO):
    """After one failed write Textual's writer thread is dead, and the app would block for ever on its queue."""

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


@contextmanager
def ending_gently(end: Callable[[], None]) -> Iterator[None]:
    """A hang-up or a request to terminate calls `end` instead of killing the process."""
    with ExitStack() as restore:
        if HAS_HANG_UP:
            restore.callback(setattr, sys, "__stderr__", sys.__stderr__)
            # Textual draws on stderr, which may be redirected. Only stdout is sure to be the terminal.
            output = io.BufferedWriter(_ForgivingOutput(1, "w", closefd=False))
            sys.__stderr__ = io.TextIOWrapper(output, "utf-8", "replace")  # type: ignore[misc]
        restore.enter_context(signals.handled(signals.ENDING, lambda _: end()))
        yield


def edit_outside(app: BaseApp, text: str, name: str) -> str:
    """Open the text in the user's own editor, and return what they saved."""
    with copy_to_edit(text, name, app.warn) as path:
        with app.suspend():
            failure = _attempt_editor(path)
        if failure:
            raise failure
        edited = read_text(path)
    return edited if text.endswith("\n") else edited.removesuffix("\n")


def _attempt_editor(path: Path) -> RecallError | None:
    """Return the error instead of raising it, because `App.suspend` does not resume after an exception."""
    try:
        with signals.shielded([signal.SIGINT]):  # Ctrl+C is meant for the editor.
            run_editor(path)
    except RecallError as error:
        return error
    return None
