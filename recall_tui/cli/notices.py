"""Prints notices, and marks them as seen only if somebody can have read them."""

import sys
from collections.abc import Sequence
from contextlib import suppress

from recall_tui.cli.output import plain
from recall_tui.errors import Notice
from recall_tui.recall.context import Context
from recall_tui.system.streams import goes_nowhere


def show_notices(context: Context, notices: Sequence[Notice]) -> None:
    if notices and sys.stderr is not None:
        with suppress(OSError):  # The terminal has hung up.
            print(*map(plain, notices), sep="\n", file=sys.stderr, flush=True)
            if not goes_nowhere(sys.stderr):
                context.inbox.mark_seen(notices)
