"""Finds the files that other programs are using. Replacing one would send their later writes to a deleted file."""

import os
import time
from collections.abc import Collection, Iterable
from contextlib import suppress

from recall_tui.snapshots.capture.file_reader import version_of
from recall_tui.snapshots.model import Change, SkipReason
from recall_tui.snapshots.storage.store import Store
from recall_tui.system.opening import is_locked, open_for_reading, open_in_any_process
from recall_tui.system.status import lstat

# These are in seconds. A file has stopped changing once it has been quiet for so long.
_QUIET = 1.2
_QUIET_LOG = 0.25  # Every plan with a fresh log in it waits for this, so it is shorter.
_QUIET_REPEATER = 60
_POLL = 0.01

_LOG_SUFFIXES = (".log", ".out", ".err", ".jsonl", ".ndjson", "log.txt")
_REFUSALS = "refusals"
_REFUSALS_KEPT = 600  # They are forgotten after this many seconds.
_TOLERATED_REFUSALS = 2


def in_use(workspace: str, databases: Collection[str], changes: Iterable[Change]) -> dict[str, SkipReason]:
    """Returns those of the databases that are open, and the logs among the changes that are being written."""
    files = (change.path for change in changes if change.before and change.before.kind == "file")
    logs = [path for path in files if path.endswith(_LOG_SUFFIXES) and _ends_a_line(os.path.join(workspace, path))]
    opened = _open_files(workspace, [*databases, *logs])
    held = {path for path in logs if opened.get(path)}
    held |= {path for path in databases if path in opened or is_locked(os.path.join(workspace, path))}
    changing = _change_again(workspace, set(logs) - held, _QUIET_LOG)
    return dict.fromkeys(held, SkipReason.IN_USE) | dict.fromkeys(changing, SkipReason.CHANGING)


def keep_changing(store: Store, paths: Collection[str]) -> set[str]:
    """These paths have changed since the user saw the manifest. Returns those for which asking again would not help:
    a program has them open for writing, they change again as we watch, or they have stopped this restore twice."""
    files = {path for path in paths if not os.path.isdir(os.path.join(store.workspace, path))}
    counts = _refusals(store)
    found = {path for path in files if counts.get(path, 0) >= _TOLERATED_REFUSALS}
    found |= {path for path, writing in _open_files(store.workspace, files - found).items() if writing}
    return found | _change_again(store.workspace, files - found, _QUIET)


def note_refusal(store: Store, paths: Iterable[str], *, for_good: bool = False) -> None:
    """With `for_good`, the next plans leave these paths from the start."""
    counts = _refusals(store)
    counts |= {path: _TOLERATED_REFUSALS + 1 if for_good else counts.get(path, 0) + 1 for path in paths}
    store.catalog.set_meta(_REFUSALS, [time.time(), counts])


def known_to_change(store: Store) -> list[str]:
    paths = [path for path, count in _refusals(store).items() if count > _TOLERATED_REFUSALS]
    return [path for path in paths if time.time() - _last_change(os.path.join(store.workspace, path)) < _QUIET_REPEATER]


def _refusals(store: Store) -> dict[str, int]:
    noted, counts = store.catalog.meta(_REFUSALS, [0, {}])
    return dict(counts) if time.time() - noted < _REFUSALS_KEPT else {}


def _change_again(workspace: str, paths: Collection[str], quiet: float) -> set[str]:
    """Watches each file until it changes, or until `quiet` seconds have passed since it last did."""
    places = {path: os.path.join(workspace, path) for path in paths}
    versions = {path: _version(place) for path, place in places.items()}
    now, start = time.time(), time.monotonic()
    waits = {path: quiet - max(0, now - _last_change(place)) for path, place in places.items()}
    changed: set[str] = set()
    while waiting := [path for path in waits.keys() - changed if time.monotonic() - start < waits[path]]:
        time.sleep(_POLL)
        changed.update(path for path in waiting if _version(places[path]) != versions[path])
    return changed


def _version(place: str) -> tuple[int, ...] | None:
    try:
        return version_of(lstat(place))
    except OSError:
        return None


def _last_change(place: str) -> float:
    """A file that is missing went no later than its folder's last change."""
    for candidate in (place, os.path.dirname(place)):
        with suppress(OSError):
            return lstat(candidate).st_mtime_ns / 1e9
    return 0


def _ends_a_line(place: str) -> bool:
    with suppress(OSError), open(open_for_reading(os.fsencode(place)), "rb", buffering=0) as file:
        file.seek(-1, os.SEEK_END)
        return file.read(1) == b"\n"
    return False


def _open_files(workspace: str, paths: Collection[str]) -> dict[str, bool]:
    """Returns those that a process has open, each with whether it may write."""
    wanted = {os.path.normpath(os.path.join(workspace, path)): path for path in paths}
    return {wanted[place]: writing for place, writing in open_in_any_process(wanted).items()} if wanted else {}
