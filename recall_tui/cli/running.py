"""Runs a command: recovery comes first, then its result or its error."""

import argparse
import atexit
import gc
import json
import os
import sys
from contextlib import ExitStack, suppress
from types import ModuleType

from recall_tui import waiting
from recall_tui.cli.next_steps import next_step
from recall_tui.cli.notices import show_notices
from recall_tui.cli.output import Result, plain, tell
from recall_tui.errors import RecallError, explained
from recall_tui.language import spoken, tr
from recall_tui.locations import Home
from recall_tui.recall.context import Context
from recall_tui.recall.mistakes import find_mistakes
from recall_tui.recall.recovery import recover, replace_other_recorders


def run(command: ModuleType, arguments: argparse.Namespace) -> int:
    """A command that takes over the terminal or its streams says so with `RESIDENT`, and recovers for itself."""
    resident = getattr(command, "RESIDENT", False)
    tends_home = not getattr(arguments, "scratch_only", False)  # Such a run must leave the user's home as it is.
    gc.set_threshold(50_000)  # At the default, collecting takes longer than decoding a large manifest.
    atexit.register(gc.freeze)  # Python would otherwise search all that is left for cycles as it exits.
    with ExitStack() as stack:
        try:
            with explained():
                context = Context(Home.from_environment(), arguments.url, long_lived=resident)
                stack.callback(context.close)
                if tends_home and not getattr(command, "LEAVES_RECORDERS", False):
                    for item in replace_other_recorders(context):
                        context.inbox.add("", item)
                if tends_home and not resident:
                    stack.enter_context(waiting.announced_to(tell))
                    _recover(context)
                    _report_mistakes(context, command, arguments)
                result: Result = command.run(context, arguments)
        except RecallError as error:
            _log_if_caused(command, error)
            tell(f"recall-tui: {spoken(error.problem)}".rstrip(), *filter(None, [next_step(error)]))
            return error.exit_code
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        if arguments.json and result.data is not None:
            print(json.dumps(result.data), flush=True)
        else:
            print("".join(f"{plain(line)}\n" for line in result.lines), end="", flush=True)
        return result.exit_code


def _log_if_caused(command: ModuleType, error: RecallError) -> None:
    """A refusal or a wrong request says all that there is to know. An error from below has a stack worth keeping."""
    if error.__cause__ is not None:
        from recall_tui import log

        with suppress(OSError):  # A relative home cannot be found once the current folder is deleted.
            log.failure(Home.from_environment(), f"`{command.__name__.rpartition('.')[2]}`", error)


def _report_mistakes(context: Context, command: ModuleType, arguments: argparse.Namespace) -> None:
    if not getattr(command, "REPORTS_MISTAKES", False):
        # The current folder or its store may be out of reach. A command that needs them says so itself.
        with suppress(OSError, RecallError):
            folder = os.path.abspath(getattr(arguments, "folder", "."))
            tell(*(f"recall-tui: {spoken(mistake)}" for mistake in find_mistakes(context, [folder])))


def _recover(context: Context) -> None:
    try:
        show_notices(context, recover(context))
    except RecallError as error:  # It stops any work on that workspace, but need not stop work on others.
        tell(tr("recall-tui: a restore that was cut short could not be put right. {cause}", cause=error))
