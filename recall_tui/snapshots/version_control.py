"""Recognises a version control system's own data, which is never captured and never rolled back."""

import os
import re
import stat
from collections.abc import Callable
from typing import Literal

from recall_tui.system.names import literal
from recall_tui.system.opening import open_for_reading

Kind = Literal["file", "folder"]
KindOf = Callable[[bytes], Kind | None]  # It tells what one folder holds under a name.

# These belong to git, Mercurial, Sapling, Subversion, Bazaar, Jujutsu, Pijul, Darcs, Monotone, BitKeeper, Plastic,
# Android's repo and Fossil. Case does not count, as on some disks.
_NAMES = re.compile(
    rb"\.(git|hg|sl|svn|bzr|jj|pijul|bk|plastic|repo)|_(svn|darcs|mtn)"
    rb"|(\.fslckout|_fossil_|.+\.e?fossil)(-journal|-wal|-shm)?",
    re.IGNORECASE,
)
_GIT_LAYOUT: dict[bytes, Kind] = {b"HEAD": "file", b"objects": "folder", b"refs": "folder"}
# A folder that holds all of one of these is a repository, whatever its name.
_LAYOUTS: tuple[dict[bytes, Kind], ...] = (
    _GIT_LAYOUT,
    {b"HEAD": "file", b"commondir": "file"},  # This is the git directory of a linked worktree.
    {b"requires": "file", b"00changelog.i": "file", b"store": "folder"},  # This is a `.hg` under another name.
    {b"format": "file", b"db": "folder", b"locks": "folder"},  # `svnadmin create` makes these.
    {b"Root": "file", b"Repository": "file", b"Entries": "file"},  # CVS keeps these for each checked-out folder.
)
LAYOUT_NAMES = frozenset(name for layout in _LAYOUTS for name in layout)

# A workspace can itself be a bare repository, with worktrees in it. These entries are git's there.
GIT_ENTRIES = frozenset(
    b"HEAD ORIG_HEAD FETCH_HEAD MERGE_HEAD MERGE_MSG MERGE_MODE CHERRY_PICK_HEAD REVERT_HEAD REBASE_HEAD AUTO_MERGE"
    b" COMMIT_EDITMSG branches config config.worktree description gc.log gc.pid hooks index info lfs logs modules"
    b" objects packed-refs rebase-apply rebase-merge refs reftable remotes rr-cache sequencer shallow worktrees".split()
)

_FOSSIL_IDS = (b"\x0f\x05\x51\x11", b"\x0f\x05\x51\x12")  # SQLite's application ids for a repository and a checkout.
_FOSSIL_SMALLEST = 16_384


def is_reserved_name(name: bytes) -> bool:
    return _NAMES.fullmatch(name) is not None


def is_repository(kind_of: KindOf) -> bool:
    return any(_has(layout, kind_of) for layout in _LAYOUTS)


def is_git_directory(kind_of: KindOf) -> bool:
    return _has(_GIT_LAYOUT, kind_of)


def on_disk(folder: bytes) -> KindOf:
    def kind_of(name: bytes) -> Kind | None:
        try:
            return "folder" if stat.S_ISDIR(os.stat(literal(os.path.join(folder, name))).st_mode) else "file"
        except OSError:
            return None

    return kind_of


def is_fossil_file(path: bytes, size: int) -> bool:
    """A Fossil repository is one SQLite file of any name. Few other files have a size that calls for a look."""
    if size < _FOSSIL_SMALLEST or size % 512:
        return False
    try:
        with open(open_for_reading(path, follow_links=True), "rb", buffering=0) as file:
            header = file.read(72) or b""
    except OSError:
        return False
    return header.startswith(b"SQLite format 3\0") and header[68:] in _FOSSIL_IDS


def _has(layout: dict[bytes, Kind], kind_of: KindOf) -> bool:
    return all(kind_of(name) == kind for name, kind in layout.items())
