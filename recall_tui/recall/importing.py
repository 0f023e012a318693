"""Copying in the web plugin's snapshots. One damaged store of its must stop neither the others nor a look-up."""

from recall_tui.errors import RecallError
from recall_tui.recall.context import Context
from recall_tui.snapshots import web_plugin_import
from recall_tui.snapshots.api import error_log


def import_what_can_be(context: Context, folder: str | None = None) -> tuple[int, list[RecallError]]:
    """How many were new, and what failed. The failures are also kept for `doctor`."""
    imported, errors = 0, []
    for workspace, source in {
        found.workspace: found for found in web_plugin_import.sources(context.home, folder)
    }.items():
        try:
            imported += context.engine.local().import_plugin(workspace)
        except RecallError as cause:
            error = RecallError(
                "Cannot import all of the web plugin's store {path}: {cause}",
                "If it is damaged, move it away.",
                path=str(source.folder),
                cause=str(cause.problem),
            )
            error_log.note(context.home, workspace, error)
            errors.append(error)
    return imported, errors
