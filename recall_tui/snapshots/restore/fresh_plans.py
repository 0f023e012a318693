"""Spares a large restore its second planning when it is confirmed at once, as with `--yes`."""

import os
import time
from typing import NamedTuple

from recall_tui.locations import Home
from recall_tui.snapshots.capture import policy
from recall_tui.snapshots.model import RestoreRequest
from recall_tui.snapshots.paths import canonical, is_elsewhere
from recall_tui.snapshots.restore import writers
from recall_tui.snapshots.restore.databases import find_databases
from recall_tui.snapshots.restore.planning import ExecutablePlan
from recall_tui.snapshots.restore.swap import is_bulk
from recall_tui.snapshots.storage.store import Store
from recall_tui.snapshots.workspace import Workspace

FRESH_SECONDS = 0.3  # Even a new plan is about this old when such a restore moves its first file.


class Premises(NamedTuple):
    """A plan rests on these too, and the safety snapshot does not show a change in them."""

    facts: tuple[int, int]  # Any new fact in the catalog can change who made a change, or delete the target.
    settings: policy.Policy  # An exclusion also holds for a file that is not there.
    place: str | None  # The workspace's path leads here, if anywhere.


class _Kept(NamedTuple):
    planned: ExecutablePlan
    premises: Premises
    packs: set[str]  # No snapshot keeps a merged file from gc.
    databases: list[str]
    time: float


class FreshPlans:
    """The safety snapshot still shows any file that has changed since, and the restore then plans again."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._kept: dict[Store, _Kept] = {}

    def premises(self, store: Store) -> Premises:
        """Read them before planning, since they can change without the store's lock."""
        facts = store.catalog.last_position(), store.catalog.meta("ledger size", 0)
        place = canonical(store.workspace) if os.path.lexists(store.workspace) else None
        return Premises(facts, policy.load(self._home, store), place)

    def keep(self, workspace: Workspace, planned: ExecutablePlan, premises: Premises) -> None:
        """A plan that writes to a repository or outside the workspace rests on more than is checked here."""
        store, changes = workspace.store, planned.changes
        if is_bulk(changes) and not any(planned.git) and not any(is_elsewhere(change.path) for change in changes):
            databases = find_databases(workspace, changes, workspace.left_out())
            self._kept[store] = _Kept(planned, premises, store.pack_names(), databases, time.monotonic())

    def take(self, store: Store, request: RestoreRequest, fingerprint: str) -> ExecutablePlan | None:
        if (kept := self._kept.pop(store, None)) is None or time.monotonic() - kept.time >= FRESH_SECONDS:
            return None
        planned = kept.planned
        holds = (
            (planned.plan.request, planned.plan.fingerprint) == (request, fingerprint)
            and kept.premises == self.premises(store)
            and kept.packs <= store.pack_names()
            and not writers.in_use(store.workspace, kept.databases, planned.changes)  # Opening a file changes nothing.
        )
        return planned if holds else None

    def drop(self, store: Store) -> None:
        self._kept.pop(store, None)
