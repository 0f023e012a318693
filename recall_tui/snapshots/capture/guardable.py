"""Which of the entries that git ignores are worth guarding, and how much that is in a folder."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from recall_tui.snapshots import guard_limits
from recall_tui.snapshots.capture.databases import SIDE_SUFFIXES, is_database
from recall_tui.snapshots.capture.protection import has_protected_name
from recall_tui.snapshots.guard_limits import Usage
from recall_tui.snapshots.rebuildable import has_marker, has_rebuildable_name
from recall_tui.system.names import literal
from recall_tui.system.status import is_real_folder, lstat

# It takes some folders and some files, and returns those on which the user's patterns have not decided already.
Undecided = Callable[[Sequence[bytes], Sequence[bytes]], tuple[list[bytes], list[bytes]]]


class Measure(NamedTuple):
    usage: Usage
    witness: bytes = b""  # While this entry is there at this size, the folder has probably not been emptied.
    witness_size: int | None = None

    def still_holds(self) -> bool:
        with suppress(OSError):
            return lstat(self.witness).st_size >= (self.witness_size or 0)
        return False


def is_worth_guarding(location: bytes, *, is_folder: bool) -> bool:
    """A linked work tree is a workspace of its own, and a database's side file is saved only with its database."""
    if has_rebuildable_name(os.path.basename(location)):
        return False
    if is_folder:
        return not has_marker(location) and not os.path.isfile(literal(location + b"/.git"))
    return not (location.endswith(SIDE_SUFFIXES) and is_database(location.rpartition(b"-")[0]))


def measure(prefix: bytes, folder: bytes, undecided: Undecided) -> Measure:
    """Stops as soon as the folder is known to be over the limits. `prefix` is the workspace's."""
    files: list[bytes] = []
    folders = 0
    for more_folders, more_files in _walk(prefix, folder, undecided):
        folders += len(more_folders)
        files += more_files
        if (count := max(len(files), folders)) > guard_limits.MAX_FILES:
            return Measure(Usage(count), prefix + (more_files or more_folders)[-1])
    sizes = {}
    for path in files:
        with suppress(OSError):
            sizes[prefix + path] = lstat(prefix + path).st_size
    largest = max(sizes, key=sizes.__getitem__, default=prefix + folder)
    size = sizes.get(largest, 0)
    return Measure(Usage(len(sizes), sum(sizes.values()), size), largest, size)


def _walk(prefix: bytes, top: bytes, undecided: Undecided) -> Iterator[tuple[list[bytes], list[bytes]]]:
    """Yields folders and files in batches, so that a huge folder need not be listed to its end."""
    waiting = deque([top])
    while waiting:
        with suppress(OSError), os.scandir(literal(prefix + (folder := waiting.popleft()))) as entries:
            while batch := list(islice(entries, guard_limits.MAX_FILES + 1)):
                found: dict[bool, list[bytes]] = {True: [], False: []}
                for entry in batch:
                    is_folder = is_real_folder(entry)
                    path = folder + b"/" + entry.name
                    if not has_protected_name(entry.name) and is_worth_guarding(prefix + path, is_folder=is_folder):
                        found[is_folder].append(path)
                folders, files = undecided(found[True], found[False])
                waiting += folders
                yield folders, files
