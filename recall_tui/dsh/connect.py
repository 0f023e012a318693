"""Finds a running DSH and logs in to it."""

from typing import TYPE_CHECKING

from recall_tui.dsh.address import Address
from recall_tui.dsh.errors import as_dsh_error
from recall_tui.dsh.model import DshUnavailable
from recall_tui.dsh.presence import bridges
from recall_tui.locations import Home

if TYPE_CHECKING:
    from recall_tui.dsh.client import Client


class BridgeMissing(DshUnavailable):
    """Without the bridge, nothing says where DSH is."""


class DshNotRunning(DshUnavailable):
    """The bridge is installed, and no DSH has announced itself."""


def connect(home: Home, url: str | None = None) -> "Client":
    """Connect to the DSH at `url`, or else to the newest one that answers."""
    with as_dsh_error(home):
        return _first_to_answer(home, _candidates(home, url))


def _first_to_answer(home: Home, addresses: list[Address]) -> "Client":
    # These imports come late, so that finding no DSH does not cost the import of the HTTP libraries.
    from recall_tui.dsh.client import Client
    from recall_tui.dsh.processes import Processes, dial

    failures = []
    for address in addresses:
        try:
            return Client(Processes(home, dial(address)))
        except DshUnavailable as failure:
            failures.append(failure)
    raise failures[0]


def _candidates(home: Home, url: str | None) -> list[Address]:
    announced = [Address.parse(bridge.url) for bridge in bridges(home) if bridge.url]
    if url:
        given = Address.parse(url)
        return [given, *filter(given.same_server, announced)]  # A bridge has the token that the URL may lack.
    if announced:
        return announced
    from recall_tui.dsh.install import state

    if state(home) != "missing":
        raise DshNotRunning("DSH is not running.", "Start it with `dsh web`, or pass its address with --url.")
    raise BridgeMissing(
        "Cannot find DSH, because the bridge is not installed in {home}.",
        "Run `recall-tui install` and start DSH, or pass its address with --url.",
        home=str(home.dsh),
    )
