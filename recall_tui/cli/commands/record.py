"""`record`: the recorder, as the bridge starts it."""

import argparse
import gc
import os
import signal
import sys

from recall_tui import settings
from recall_tui.cli.output import Result
from recall_tui.recall.context import Context
from recall_tui.snapshots import error_log

RESIDENT = True


def run(context: Context, arguments: argparse.Namespace) -> Result:
    from recall_tui.service.recorder import Recorder

    for mistake in settings.environment_mistakes():  # They are in DSH's environment, which no command sees.
        error_log.note(context.home, "", mistake)
    gc.set_threshold(100_000)  # a first scan makes objects by the hundred thousand, and all of them stay
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # which lets work under way finish
    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, lambda *_: None)
    Recorder(context.home, lambda line: os.write(sys.stdout.fileno(), line)).serve(sys.stdin.buffer)
    return Result(None, ())
