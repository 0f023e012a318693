"""Finds the mistakes in the settings and the exclusion files. None of them stops anything, so they must be shown."""

from collections.abc import Iterable

from recall_tui import settings
from recall_tui.errors import RecallError
from recall_tui.recall.context import Context
from recall_tui.snapshots.api.mistakes import exclusion_mistakes


def find_mistakes(context: Context, folders: Iterable[str]) -> list[RecallError]:
    """These include the mistakes in the lists of the workspaces that hold `folders`."""
    reading = settings.read(context.home)
    mistakes = [_with_consequence(mistake, unguarded=reading.unguarded) for mistake in reading.mistakes]
    mistakes += settings.environment_mistakes()
    mistakes += exclusion_mistakes(context.queries, folders)
    return list({str(mistake): mistake for mistake in mistakes}.values())


def _with_consequence(mistake: RecallError, *, unguarded: bool) -> RecallError:
    if unguarded:
        return RecallError(
            "{mistake}",
            "While `guard_ignored` is in doubt, ignored files such as `.env` are not saved.",
            mistake=mistake,
        )
    return RecallError("{mistake}", "Until then, the last good value or the default applies.", mistake=mistake)
