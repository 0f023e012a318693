"""What the page says unasked when a session is opened. Someone who never opens the TUI would not learn it otherwise."""

from collections.abc import Iterator
from contextlib import suppress

from recall_tui.errors import RecallError
from recall_tui.language import spoken, tr
from recall_tui.recall import targets, wording
from recall_tui.recall.context import Context
from recall_tui.recall.storage_wording import crowding_warning
from recall_tui.service.recalls import drop_dead_connection
from recall_tui.snapshots.api.crowding import CrowdingWatch
from recall_tui.snapshots.api.environment import git_version


def about(context: Context, session: str) -> Iterator[str]:
    try:
        git_version()
    except RecallError as error:
        yield tr("recall-tui takes no snapshots. {cause}", cause=error)
        return
    with suppress(RecallError):  # The dialog reports what keeps it from a session or a store.
        drop_dead_connection(context)
        workspace = targets.find_session(context, session).cwd
        if context.queries.in_workspace(workspace):
            yield tr(
                "recall-tui cannot write to {home}, so the snapshots are in the workspace, and are lost with it.",
                home=wording.folder(str(context.home.stores)),
            )
        if found := CrowdingWatch(context.queries).check(workspace):
            yield spoken(crowding_warning(found._replace(folder=wording.folder(workspace))))
