"""Answers for what lies around the engine: git, the web plugin's stores, and the folders that are never captured."""

from recall_tui.snapshots import git, web_plugin_import
from recall_tui.snapshots.api.queries import SnapshotQueries
from recall_tui.snapshots.capture.policy import Unsuitable as Unsuitable


def git_version() -> tuple[int, ...]:
    """It raises if git is missing or too old."""
    return git.version()


def web_plugin_stores(queries: SnapshotQueries, folder: str | None) -> dict[str, str]:
    """Returns the path of a store of the web plugin's for each workspace that has one."""
    return {source.workspace: str(source.folder) for source in web_plugin_import.sources(queries.stores.home, folder)}
