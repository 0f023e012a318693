"""`record`: the recorder, as the bridge starts it."""

import argparse
import gc
import os
import signal
import sys
import threading

from recall_tui import log, settings, signals
from recall_tui.cli.output import Result
from recall_tui.recall.context import Context
from recall_tui.snapshots.api import error_log
from recall_tui.system.ending import until_asked_to_end
from recall_tui.system.streams import take_input

RESIDENT = True


def run(context: Context, arguments: argparse.Namespace) -> Result:
    from recall_tui.service.recorder import Recorder

    for mistake in settings.environment_mistakes():  # They are in DSH's environment, which no command sees.
        error_log.note(context.home, "", mistake)
    requests = until_asked_to_end(take_input())
    gc.set_threshold(100_000)  # A first scan makes objects by the hundred thousand, and all of them stay.
    threading.excepthook = lambda died: log.failure(context.home, "a thread", died.exc_value or died.exc_type())
    # Exiting by an exception lets work under way finish.
    with signals.shielded(signals.TERMINATING), signals.handled([signal.SIGTERM], lambda _: sys.exit(0)):
        Recorder(context.home, _write).serve(requests)
    return Result(None, ())


def _write(line: bytes) -> None:
    """A signal can cut a long write short. Python's own buffer would fail again at exit once DSH has gone."""
    while line:
        line = line[os.write(sys.stdout.fileno(), line) :]
