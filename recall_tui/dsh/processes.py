"""The DSH processes on one home, and which of them to ask about a session.

Any process can read any session, but only the one that has loaded it knows whether it is running, and may write to
it: from 0.1.5 on the others are refused, and before that they would corrupt its log.
"""

from contextlib import suppress
from threading import Lock

from recall_tui.dsh.address import Address
from recall_tui.dsh.api.current import CurrentApi, offers
from recall_tui.dsh.api.dialect import Dialect
from recall_tui.dsh.api.legacy import LegacyApi
from recall_tui.dsh.model import DshUnavailable
from recall_tui.dsh.presence import bridges
from recall_tui.dsh.transport import Transport
from recall_tui.locations import Home


def dial(address: Address) -> Dialect:
    """Log in, and find out by probing what this DSH speaks. Its version number would not tell."""
    transport = Transport(address)
    try:
        transport.log_in()
        with suppress(ValueError, LookupError, TypeError):  # This is some other kind of server.
            if offers(transport, "session/list", {"args": {}}):
                return CurrentApi(transport)
            if offers(transport, "host.describe", {}):
                return LegacyApi(transport)
        raise DshUnavailable(
            "The server at {address} is not a DSH that recall-tui knows.",
            "Check the address. If it is right, upgrade recall-tui.",
            address=address.origin,
        )
    except BaseException:
        transport.close()
        raise


class Processes:
    def __init__(self, home: Home, main: Dialect) -> None:
        self.main = main
        self.home = home
        self._others: dict[Address, Dialect] = {}
        self._created: dict[str, Dialect] = {}  # A bridge announces a new session only a moment after we make it.
        self._lock = Lock()

    def all(self, *, strict: bool = False) -> list[Dialect]:
        """The main process comes first. A live one that does not answer is left out, or is an error if `strict`."""
        found = [self.main]
        for address in self._announced():
            try:
                found.append(self._dialled(address))
            except DshUnavailable:
                if strict:
                    raise
        return list(dict.fromkeys(found))

    def owner(self, session: str) -> Dialect:
        announced = self._announced()
        for address, sessions in announced.items():
            if session in sessions:
                return self._dialled(address)
        creator = self._created.get(session, self.main)
        return creator if creator.transport.address in announced else self.main

    def loaded_in(self, dialect: Dialect) -> set[str]:
        return set(self._announced().get(dialect.transport.address, ()))

    def note_created(self, session: str, creator: Dialect) -> None:
        self._created[session] = creator

    def close(self) -> None:
        for dialect in (self.main, *self._others.values()):
            dialect.transport.close()

    def _announced(self) -> dict[Address, tuple[str, ...]]:
        announced = {Address.parse(bridge.url): bridge.sessions for bridge in bridges(self.home) if bridge.url}
        # A DSH that is not among them, such as one behind an SSH tunnel, has another home.
        return announced if any(map(self.main.transport.address.same_server, announced)) else {}

    def _dialled(self, address: Address) -> Dialect:
        if address.same_server(self.main.transport.address):
            return self.main
        with self._lock:
            if address not in self._others:
                self._others[address] = dial(address)
            return self._others[address]
