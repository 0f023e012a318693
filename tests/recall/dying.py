"""The command line, killed after one of its steps: `python dying.py STEP WORD...`.

STEP is a step's number or a part of its name. A call to DSH counts as a step before the caller has seen the reply.
"""

import os
import re
import sys

from recall_tui.cli.main import main
from recall_tui.dsh.api.current import CurrentApi
from recall_tui.dsh.api.legacy import LegacyApi
from recall_tui.engine_client.client import EngineClient
from recall_tui.recall import drafts, telling
from recall_tui.recall.journal import Journal

CHANGES_DSH = re.compile("fork|create|rchiveSession|cancel|updateQueue")
last, steps = sys.argv.pop(1), []


def count(owner, function, name=None):
    original = getattr(owner, function)

    def counted(*arguments, **options):
        result = original(*arguments, **options)
        if step := name(*arguments) if name else function:
            steps.append(step)
            if last == str(len(steps)) or last in step:
                print(f"killed after {step}", flush=True)
                os.kill(os.getpid(), 9)  # This is SIGKILL, or on Windows TerminateProcess with that exit code.
        return result

    setattr(owner, function, counted)


for dialect in (CurrentApi, LegacyApi):
    count(dialect, "request", lambda _, method: CHANGES_DSH.search(method) and method)
    count(dialect, "fork_with_bridge")
count(Journal, "note")
count(drafts, "refill")
count(drafts, "append")
count(telling, "tell")
count(EngineClient, "restore")
count(drafts, "offer_to_browser")
sys.exit(main())
