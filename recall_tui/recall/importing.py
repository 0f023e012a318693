"""Copies in the web plugin's snapshots. A damaged store of the plugin's stops neither the others nor a look-up."""

from recall_tui.errors import RecallError
from recall_tui.recall.context import Context
from recall_tui.snapshots.api import error_log
from recall_tui.snapshots.api.environment import web_plugin_stores


def import_what_can_be(context: Context, folder: str | None = None) -> tuple[int, list[RecallError]]:
    """Returns how many were new, and what failed. The failures are also kept for `doctor`."""
    imported, errors = 0, []
    for workspace, path in web_plugin_stores(context.queries, folder).items():
        try:
            imported += context.engine.local().import_plugin(workspace)
        except RecallError as cause:
            error = RecallError(
                "Cannot import all of the web plugin's store {path}: {cause}",
                "If it is damaged, move it away.",
                path=path,
                cause=str(cause.problem),
            )
            error_log.note(context.home, workspace, error)
            errors.append(error)
    return imported, errors
