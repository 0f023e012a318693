"""Sets entries in a private copy of an index. The others keep the file times that make `git status` quick."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path

from recall_tui.snapshots.git import Git

Entries = Mapping[bytes, list[bytes]]  # It is as `index.parse` returns it. A path without entries is removed.


def set_entries(git_in: Callable[[Path | None], Git], file: Path, entries: Entries, *, sha256: bool) -> None:
    """`git_in` makes a git that works on `file`, in another work tree if it is given one."""
    rows = [(path, entry[:1], entry[2:]) for path, found in entries.items() for entry in found]
    feed = [b"0 %s\t%s\0" % (b"0" * (64 if sha256 else 40), path) for path in entries]
    feed += [b"%s\t%s\0" % (entry, path) for path, flag, entry in rows if flag != b"I"]
    git_in(None).run("update-index", "-z", "--index-info", feed=b"".join(feed))
    for option, flags in (("--assume-unchanged", b"hs"), ("--skip-worktree", b"Ss")):
        if paths := b"".join(path + b"\0" for path, flag, _ in rows if flag in flags):
            git_in(None).run("update-index", option, "-z", "--stdin", feed=paths)
    # Only `git add -N` can make such an entry, and it wants to see a file.
    if intended := {path: entry for path, flag, entry in rows if flag == b"I"}:
        for path, entry in intended.items():
            stand_in = Path(f"{file}-files", os.fsdecode(path))
            stand_in.parent.mkdir(parents=True, exist_ok=True)
            stand_in.touch(0o755 if entry.startswith(b"100755") else 0o644)
        options = ("--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul")
        git_in(Path(f"{file}-files")).run("--literal-pathspecs", "add", *options, feed=b"\0".join(intended))
    with open(file, "r+b") as written:
        os.fsync(written.fileno())
