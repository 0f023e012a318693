"""Line diffs, line counts and renames, by git."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from recall_tui.snapshots.git import Git
from recall_tui.snapshots.model import Change, Entry, LineCount
from recall_tui.snapshots.paths import is_elsewhere
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.pack import PackWriter
from recall_tui.snapshots.storage.store import Store
from recall_tui.snapshots.storage.trees import write_sparse
from recall_tui.system.processes import usable_cores

# git holds both sides of a text diff in memory, so a larger file counts as binary.
_DIFF = ("-c", "core.bigFileThreshold=32m", "-c", "core.quotePath=false", "diff-tree", "--stdin", "-r", "--no-renames")
_FILES_PER_PART, _MOST_PARTS = 250, 8


def patch(store: Store, changes: Sequence[Change], *, binary: bool) -> bytes:
    """The files outside the workspace come last, under their absolute paths."""
    options = ["--patch", *(["--binary"] if binary else [])]
    inside = [change for change in changes if not is_elsewhere(change.path)]
    parts = _compare_in_parts(store, inside, *options) if inside else []
    # A path starts with one slash, with none before a drive letter, or with two before a share. git would take a name
    # with such a prefix for /dev/null, so a random word stands in for it.
    beyond: dict[int, list[Change]] = {}
    for change in changes:
        if is_elsewhere(change.path):
            beyond.setdefault(len(change.path) - len(change.path.lstrip("/")), []).append(change)
    for slashes, group in beyond.items():
        word = os.urandom(8).hex()
        [part] = _compare(store, [group], *options, f"--src-prefix={word}", f"--dst-prefix={word}")
        parts.append(part.replace(f"{word}{_in_tree('/')}".encode(), b"/" * slashes))
    return b"".join(parts)


def line_counts(store: Store, groups: Sequence[Sequence[Change]], *, sizes: bool) -> list[dict[str, LineCount]]:
    """Counts the lines of each group of changes. One run of git does all the small groups."""
    counts, options = [], ("--numstat", "-z")
    small = [changes for changes in groups if _parts(changes) < 2]
    outputs = iter(_compare(store, small, *options) if small else ())
    for changes in groups:
        output = next(outputs) if _parts(changes) < 2 else b"".join(_compare_in_parts(store, changes, *options))
        rows = [row.split(b"\t", 2) for row in output.split(b"\0") if row]
        paths = {os.fsencode(_in_tree(change.path)): change.path for change in changes}
        found = {paths[name]: LineCount(int(added), int(removed)) for added, removed, name in rows if added != b"-"}
        binary = [change for change in changes if change.path not in found and not change.is_folder] if sizes else []
        known = Objects(store.git_dir).sizes(oid for c in binary for oid in (_oid(c.before), _oid(c.after)) if oid)
        found |= {c.path: LineCount(sizes=(known.get(_oid(c.before), 0), known.get(_oid(c.after), 0))) for c in binary}
        counts.append(found)
    return counts


def renames(store: Store, gone: Mapping[str, Entry | None], new: Mapping[str, Entry | None]) -> dict[str, str]:
    """Pairs files that have gone with new ones that are at least half the same. All empty files look alike."""
    if not (gone and new):
        return {}
    changes = [Change(path, gone.get(path), new.get(path)) for path in {*gone, *new}]
    output = _compare(store, [changes], "--find-renames", "--no-rename-empty", "--diff-filter=R", "--name-status", "-z")
    fields = os.fsdecode(output[0]).split("\0")
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def _parts(changes: Sequence[Change]) -> int:
    wanted = min(len(changes) // _FILES_PER_PART, _MOST_PARTS)
    return wanted and min(wanted, usable_cores())


def _compare_in_parts(store: Store, changes: Sequence[Change], *options: str) -> list[bytes]:
    """git compares on one core, so a long patch is shared among several. The parts are in git's own order."""
    if (parts := _parts(changes)) < 2:
        return _compare(store, [changes], *options)
    from concurrent.futures import ThreadPoolExecutor

    # One folder can hold all the large files, so each core gets several parts.
    ordered, size = sorted(changes, key=lambda change: os.fsencode(change.path)), len(changes) // (parts * 4) + 1
    groups = [ordered[start : start + size] for start in range(0, len(ordered), size)]
    with ThreadPoolExecutor(parts + 1) as pool:
        return list(pool.map(lambda group: _compare(store, [group], *options)[0], groups))


def _compare(store: Store, groups: Sequence[Sequence[Change]], *options: str) -> list[bytes]:
    """Trees with just the changed files go in a scratch object folder, so git needs no list of paths and we no lock."""
    with store.scratch_folder() as scratch:
        Path(scratch, "pack").mkdir()
        with PackWriter(Path(scratch, "pack"), durable=False) as pack:
            pairs = [
                b"%s %s\n" % tuple(write_sparse(pack, _side(changes, side)).hex().encode() for side in (1, 2))
                for changes in groups
            ]
        git = Git(store.git_dir, env={"GIT_ALTERNATE_OBJECT_DIRECTORIES": os.path.relpath(scratch, store.git_dir)})
        rest = git.run(*_DIFF, *options, feed=b"".join(pairs))
    outputs = []
    for pair, following in zip(pairs, [*pairs[1:], None], strict=True):  # git repeats each pair above its diff.
        rest = rest.removeprefix(pair)
        end = len(rest) if following is None else rest.index(following)
        outputs.append(rest[:end])
        rest = rest[end:]
    return outputs


def _side(changes: Sequence[Change], side: int) -> dict[str, Entry]:
    entries = {_in_tree(change.path): change.before if side == 1 else change.after for change in changes}
    return {path: entry for path, entry in entries.items() if entry is not None and entry.kind in ("file", "link")}


def _in_tree(path: str) -> str:
    """A tree cannot hold an absolute path, so that goes below a name that no captured file has."""
    return f".git/{path.lstrip('/')}" if is_elsewhere(path) else path


def _oid(entry: Entry | None) -> bytes:
    return entry.oid if entry is not None else b""
