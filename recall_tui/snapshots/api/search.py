"""What one workspace's timeline can tell a search. It reads names, and never a file's content."""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

from recall_tui.snapshots.api.queries import SnapshotQueries
from recall_tui.snapshots.storage.annexes import Annex
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.timeline import edits

# A turn that was recorded without steps has its edits listed under the message that was then the latest.
_OWNER = """CASE kind WHEN 'step' THEN key ELSE (
    SELECT key FROM spans WHERE spans.session = edits.session AND spans.kind = 'message' AND start < position
    ORDER BY start DESC LIMIT 1
) END"""


class GuardedEdits(NamedTuple):
    steps: frozenset[str] = frozenset()  # These changed a guarded file.
    names: frozenset[str] = frozenset()  # These guarded files changed, and no step is known to have done it.


class TimelineSearch:
    """The words that its methods take are case-folded already."""

    def __init__(self, queries: SnapshotQueries, folder: str) -> None:
        self._store = queries.store(folder)
        self._database = self._store.catalog.database

    def catch_up(self) -> None:
        """Without this, the other methods answer at once but may lack the latest edits."""
        with closing(Objects(self._store.git_dir)) as objects:
            edits.index(self._store.catalog, objects)

    def likely_sessions(self, words: Sequence[str]) -> set[str]:
        """Returns the sessions in which the start of a message, or a changed path, has all the words."""
        labelled = "SELECT session FROM labels JOIN snapshots USING (message) WHERE snapshots.message != ''"
        edited = "SELECT DISTINCT session FROM edits WHERE kind IN ('step', 'turn')"
        return {
            session
            for select, column in ((labelled, "text"), (edited, "path"))
            for (session,) in self._database.run(select + _containing(column, words), *map(_pattern, words))
        }

    def changed_paths(self, words: Sequence[str]) -> dict[str, list[str]]:
        """Returns the changed paths that have all the words, by the id of the step or message that changed them."""
        select = f"SELECT path, {_OWNER} FROM edits WHERE kind IN ('step', 'turn')" + _containing("path", words)
        found: dict[str, dict[str, None]] = defaultdict(dict)
        for stored, owner in self._database.run(select, *map(_pattern, words)):
            path = os.fsdecode(stored)
            if owner and not path.startswith(Annex.GIT.prefix) and all(word in path.casefold() for word in words):
                found[owner][path] = None
        return {owner: list(paths) for owner, paths in found.items()}

    def guarded_edits(self) -> GuardedEdits:
        rows = self._database.run("SELECT DISTINCT kind, key, path FROM edits WHERE guarded")
        return GuardedEdits(
            frozenset(key for kind, key, _ in rows if kind == "step"),
            frozenset(os.path.basename(os.fsdecode(path)) for kind, _, path in rows if kind != "step"),
        )


def _containing(column: str, words: Sequence[str]) -> str:
    return f" AND CAST({column} AS TEXT) LIKE ?" * len(words)


def _pattern(word: str) -> str:
    """LIKE ignores the case of ASCII letters alone, so any other letter that has cases becomes a wildcard."""
    return "%" + "".join(c if c.isascii() or (c.isprintable() and c == c.upper()) else "%" for c in word) + "%"
