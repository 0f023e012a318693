"""Makes, moves and flushes single files in a workspace."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from recall_tui.snapshots.model import Entry
from recall_tui.system.moving import rename_if_free
from recall_tui.system.opening import create_private_file
from recall_tui.system.permissions import UNFINISHED_FOLDER, copy_attributes, give_to_owner

Item = TypeVar("Item")


def write(
    content: Iterable[bytes],
    entry: Entry,
    path: bytes,
    folder: bytes,
    replaced: bytes | None = None,
    is_folder: Callable[[bytes], bool] = lambda target: False,
) -> list[int]:
    """Make a file or link that belongs to whoever owns `replaced`, or else `folder`. Returns the descriptor to flush
    and close, if it is a file. `is_folder` tells that of a link's target, since Windows has two kinds of link."""
    if entry.kind == "link":
        os.symlink(target := b"".join(content), path, is_folder(target))
        give_to_owner(path, replaced or folder)
        return []
    descriptor = create_private_file(path)
    try:
        for chunk in content:
            while chunk:
                chunk = chunk[os.write(descriptor, chunk) :]
        give_to_owner(path, replaced or folder, keep_group=replaced is not None)
        if replaced is not None:
            copy_attributes(replaced, path)
        os.chmod(path, entry.mode)
    except BaseException:
        os.close(descriptor)
        raise
    return [descriptor]


def make_private_folder(path: bytes) -> None:
    os.mkdir(path, UNFINISHED_FOLDER)
    give_to_owner(path, os.path.dirname(path))


def move(source: bytes, destination: bytes) -> None:
    """Renames, but raises `FileExistsError` rather than replace something."""
    rename_if_free(source, destination)


def flush_all(flush: Callable[[Item], None], items: Sequence[Item]) -> None:
    """Many items are flushed in parallel, so that they share their file system's journal commits."""
    for_each(flush, items, threads=1 if len(items) < 32 else 8)


def for_each(action: Callable[[Item], object], items: Sequence[Item], threads: int) -> None:
    in_runs(lambda run: list(map(action, run)), items, threads)


def in_runs(action: Callable[[Sequence[Item]], object], items: Sequence[Item], threads: int) -> None:
    """Each thread takes a run of the items, and so has folders to itself. If one fails, the others still end first."""
    size = -(-len(items) // threads)
    if size == len(items):
        action(items)
        return
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(action, (items[start : start + size] for start in range(0, len(items), size))))
