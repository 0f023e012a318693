"""Lists what a user is likeliest to name next."""

from recall_tui.snapshots.api.queries import SnapshotQueries

_TARGETS = """
SELECT coalesce(nullif(snapshots.message, ''), nullif(name, ''), id), time, coalesce(labels.text, '')
FROM snapshots LEFT JOIN labels USING (message)
WHERE tree NOT NULL AND (trigger = 'message' OR (trigger = 'manual' AND session = ''))
ORDER BY position DESC LIMIT ?
"""


def recent_targets(queries: SnapshotQueries, folder: str, most: int) -> list[tuple[str, float, str]]:
    """Returns the newest messages and snapshots taken by hand, each as its id or name, its time and its label."""
    return [(name, time, label) for name, time, label in queries.store(folder).catalog.database.run(_TARGETS, most)]


def recent_sessions(queries: SnapshotQueries, folder: str, most: int) -> list[tuple[str, float]]:
    return sorted(queries.store(folder).catalog.sessions(), key=lambda row: -row[1])[:most]
