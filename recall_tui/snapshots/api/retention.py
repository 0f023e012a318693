"""gc with the user's limits: it lets go of what is old, and of more while the store is near its cap."""

import time
from contextlib import closing

from recall_tui.settings import Settings
from recall_tui.snapshots.storage import capacity, damage, upkeep
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.store import Store
from recall_tui.snapshots.timeline import expiry

_DAY = 24 * 3600

_DAYS_NEAR_THE_CAP = (7, 1, 0)
_LEAST_GIT_DAYS = 1  # Its kept objects may be all that is left of a repository that an agent has just deleted.
_LEAST_GAIN = 64 << 10  # A version that is already a small delta is not worth a recent step's state.


def gc(store: Store, settings: Settings, *, thorough: bool) -> None:
    now = time.time()
    old = expiry.old_messages(store.catalog, now - settings.keep_days * _DAY) if settings.keep_days else []
    if old and not store.marker.exists():
        upkeep.delete(store, old)
    upkeep.gc(store, thorough=thorough, before_pruning=lambda: _thin(store, now - upkeep.KEPT_SECONDS, 0))
    for days in _DAYS_NEAR_THE_CAP:
        if not capacity.measure(store, settings).needs_room:
            break
        thinned = _thin(store, now - days * _DAY, _LEAST_GAIN)
        upkeep.make_room(store, now - max(days, _LEAST_GIT_DAYS) * _DAY, prune=thinned)


def _thin(store: Store, cutoff: float, least_gain: int) -> bool:
    """Drop the passing versions from before then. Returns whether there were any."""
    if store.damaged_snapshots():  # Nothing is pruned from such a store, so this would gain nothing.
        return False
    with closing(Objects(store.git_dir)) as objects:
        operations, versions = store.catalog.operations(), expiry.passing_versions(store.catalog, objects)
        gains = objects.sizes({version.oid for version in versions}, on_disk=True)
    recent = {version.oid for version in versions if version.time >= cutoff or gains.get(version.oid, 0) < least_gain}
    versions = [version for version in versions if version.oid not in recent]
    if not versions:
        return False
    with store.lock():
        if store.marker.exists() or operations != store.catalog.operations():  # One may have gone back to a step.
            return False
        # A file that a step has copied, for one, is in other snapshots too.
        lasting = damage.needed(store, without={name for version in versions for name in version.snapshots}).present
        versions = [version for version in versions if version.oid not in lasting]
        store.catalog.thin({name for version in versions for name in version.snapshots})
        damage.expire(store, {version.oid for version in versions})
        store.sync_tags()
    return bool(versions)
