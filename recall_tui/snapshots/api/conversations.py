"""What the timeline knows of conversations, and the way in for what DSH says of its sessions."""

from collections.abc import Sequence
from contextlib import suppress

from recall_tui.errors import RecallError
from recall_tui.snapshots.api.queries import SnapshotQueries
from recall_tui.snapshots.catalog import sessions
from recall_tui.snapshots.catalog.catalog import as_turn_end
from recall_tui.snapshots.catalog.sessions import ListedMessage, ListedSession
from recall_tui.snapshots.model import Snapshot
from recall_tui.snapshots.paths import canonical
from recall_tui.snapshots.timeline import endings
from recall_tui.snapshots.timeline.conversation import Attempt, Conversation, Tries

__all__ = ["Attempt", "Conversation", "Conversations", "ListedMessage", "ListedSession", "Tries", "as_turn_end"]


class Conversations:
    """These are one workspace's. It raises `NotFound` if the workspace has no store, unless it may `create` one."""

    def __init__(self, queries: SnapshotQueries, folder: str, *, create: bool = False) -> None:
        self._catalog = (queries.stores.writable(canonical(folder)) if create else queries.store(folder)).catalog
        self.workspace = self._catalog.workspace

    def of(self, session: str) -> Conversation:
        return Conversation(self._catalog, session)

    def end_of(self, conversation: Conversation, session: str) -> Snapshot | None:
        return endings.end_of(self._catalog, conversation, session)

    def read_at(self) -> dict[str, float]:
        """Returns, for each session, the time of its last change when its messages were read."""
        return self._catalog.database.mapping("SELECT id, read_at FROM sessions")

    def listed(self) -> list[ListedSession]:
        """Returns the sessions as DSH would list them, as far as we know."""
        times = {operation.new_session: operation.time for operation in self._catalog.operations()}
        recorded = dict(self._catalog.sessions())
        times |= {session: max(time, times.get(session, 0)) for session, time in recorded.items()}
        known = {
            row["id"]: ListedSession(
                row["id"], row["title"], row["updated"] or times.get(row["id"], 0), bool(row["archived"]), row["parent"]
            )
            for row in self._catalog.database.run("SELECT id, title, updated, archived, parent FROM sessions")
        }
        return [*known.values(), *(ListedSession(id, "", time) for id, time in recorded.items() if id not in known)]

    def learn(self, listed: Sequence[ListedSession]) -> None:
        """A full disk must not stop anyone from looking, and DSH can be asked again."""
        with suppress(RecallError), self._catalog.transaction(durable=False):
            sessions.learn(self._catalog.database, listed)

    def note_return(self, asked_for: str, returned: str) -> None:
        with self._catalog.transaction():
            sessions.note_return(self._catalog.database, asked_for, returned)
