"""Holds what every use case works with. Each part is made, and its modules imported, on first use."""

import threading
from typing import TYPE_CHECKING

from recall_tui.engine_client.client import EngineClient
from recall_tui.locations import Home
from recall_tui.snapshots.api.inbox import Inbox
from recall_tui.snapshots.api.queries import SnapshotQueries

if TYPE_CHECKING:
    from recall_tui.dsh.client import Client


class Context:
    """It is safe to use from any thread. Every use case blocks, and raises only `RecallError`."""

    def __init__(
        self, home: Home, url: str | None = None, *, long_lived: bool = False, engine: EngineClient | None = None
    ) -> None:
        self.home = home
        self.url = url
        self.queries = SnapshotQueries(home)
        self.inbox = Inbox(self.queries)
        self.engine = engine or EngineClient(home, watch=long_lived)
        self._client: Client | None = None
        self._connecting = threading.Lock()

    def client(self) -> "Client":
        """Returns the connection to DSH, and raises `DshUnavailable` while there is none."""
        with self._connecting:
            if self._client is None:
                from recall_tui.dsh.connect import connect

                self._client = connect(self.home, self.url)
            return self._client

    def disconnect(self) -> None:
        """Drop the connection, so that the next use looks for DSH again."""
        with self._connecting:
            client, self._client = self._client, None
        if client is not None:
            client.close()

    def recover_quietly(self) -> None:
        """Finishes or rolls back the files of any restore that was cut short. `recovery.recover` also covers DSH."""
        if self.queries.restoring():
            self.engine.recover()

    def close(self) -> None:
        self.disconnect()
        self.engine.close()
        self.queries.close()
