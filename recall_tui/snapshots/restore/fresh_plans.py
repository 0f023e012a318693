"""Spares a large restore its second planning when it is confirmed at once, as with `--yes`."""

import time
from typing import NamedTuple

from recall_tui.snapshots.model import RestoreRequest
from recall_tui.snapshots.restore.planning import ExecutablePlan
from recall_tui.snapshots.restore.swap import is_bulk
from recall_tui.snapshots.storage.store import Store

FRESH_SECONDS = 0.3  # Even a new plan is about this old when such a restore moves its first file.


class _Kept(NamedTuple):
    planned: ExecutablePlan
    position: int
    time: float


class FreshPlans:
    """The safety snapshot still shows any file that has changed since, and the restore then plans again."""

    def __init__(self) -> None:
        self._kept: dict[Store, _Kept] = {}

    def keep(self, store: Store, planned: ExecutablePlan) -> None:
        if is_bulk(planned.changes):
            self._kept[store] = _Kept(planned, store.catalog.last_position(), time.monotonic())

    def take(self, store: Store, request: RestoreRequest, fingerprint: str) -> ExecutablePlan | None:
        """Another snapshot since can change who is taken to have made a change, and so voids the plan."""
        if (kept := self._kept.pop(store, None)) is None or time.monotonic() - kept.time >= FRESH_SECONDS:
            return None
        is_same = (kept.planned.plan.request, kept.planned.plan.fingerprint) == (request, fingerprint)
        return kept.planned if is_same and kept.position == store.catalog.last_position() else None

    def drop(self, store: Store) -> None:
        self._kept.pop(store, None)
