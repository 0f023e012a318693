"""An exception that nothing was prepared for goes to the log. The user gets two lines, and never a traceback."""

import sys
import threading


def report_bugs(command: str) -> None:
    """From now on, this applies to every thread of the process."""

    def report(error: BaseException | None, *, stopped_work: bool = True) -> None:
        from recall_tui import log
        from recall_tui.cli.output import tell
        from recall_tui.language import spoken
        from recall_tui.locations import Home

        if error is not None and not isinstance(error, SystemExit | KeyboardInterrupt):
            bug = log.unexpected(Home.from_environment(), command, error)
            if stopped_work:
                tell(f"recall-tui: {spoken(bug.problem)}", bug.hint)

    sys.excepthook = lambda kind, error, traceback: report(error)
    threading.excepthook = lambda details: report(details.exc_value)
    sys.unraisablehook = lambda details: report(details.exc_value, stopped_work=False)  # A finaliser failed.
