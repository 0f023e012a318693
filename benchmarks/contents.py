"""What a folder or a snapshot holds, found without any of recall-tui's code."""

import hashlib
import os
import stat
from collections.abc import Iterable
from pathlib import Path

from benchmarks.programs import require, run

Contents = dict[str, str]  # by path: the mode, type and id that `git ls-tree` would print


def describe(data: bytes, mode: str = "100644") -> str:
    return f"{mode} blob {hashlib.sha1(b'blob %d' % len(data) + bytes(1) + data).hexdigest()}"


def read_files(folder: Path, paths: Iterable[str]) -> Contents:
    """Those of `paths` that exist, read in full."""
    contents = {}
    for path in paths:
        place = os.path.join(folder, path)
        try:
            mode = os.lstat(place).st_mode
        except FileNotFoundError:
            continue
        if stat.S_ISLNK(mode):
            contents[path] = describe(os.fsencode(os.readlink(place)), "120000")
        else:
            with open(place, "rb") as file:
                contents[path] = describe(file.read(), "100755" if mode & stat.S_IXUSR else "100644")
    return contents


def read_repository(folder: Path) -> Contents:
    """All files that git does not ignore."""
    return read_files(folder, fields(run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=folder)))


def read_snapshot(git_dir: Path, name: str) -> Contents:
    rows = (row.partition("\t") for row in fields(run("git", "--git-dir", git_dir, "ls-tree", "-r", "-z", name)))
    return {path: entry for entry, _, path in rows}


def fsck(git_dir: Path) -> None:
    """Proves that every id in a snapshot has its bytes."""
    run("git", "--git-dir", git_dir, "fsck", "--full", "--no-dangling", "--no-progress")


def differences(found: Contents, expected: Contents) -> list[str]:
    return [] if found == expected else sorted({path for path, _ in found.items() ^ expected.items()})


def require_same(found: Contents, expected: Contents, what: str) -> None:
    wrong = differences(found, expected)
    require(not wrong, f"{what} is wrong in {len(wrong)} paths, such as {wrong[:5]}.")


def disk_usage(folder: Path) -> int:
    """A hard link to a file of the user's repository takes no room of its own."""
    statuses = (path.lstat() for path in (folder, *folder.rglob("*")))
    return sum(status.st_blocks * 512 for status in statuses if stat.S_ISDIR(status.st_mode) or status.st_nlink == 1)


def fields(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]
