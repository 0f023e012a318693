"""Asks git about objects and stored refs from a scratch repository.

The user's own may be gone or broken, and its config could make a question fetch from a remote or run a program.
"""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from recall_tui.snapshots.git import Git
from recall_tui.system.permissions import make_scratch_folder

_TREE_ROW = re.compile(rb"(\d+) \w+ (\w+)\t([^\0]*)\0")
_DIFF_ROW = re.compile(rb":(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]*)\0")
_FEW_PATHS = 100


def scratch_repository(scratch: Path, *, sha256: bool, files: Mapping[str, bytes] = {}) -> Path:
    """It has no hook and no remote. If `files` has a reftable, that holds its refs."""
    folder = make_scratch_folder(scratch)
    extensions = "objectformat = sha256\n" * sha256 + "refstorage = reftable\n" * ("reftable/tables.list" in files)
    config = f"[core]\nrepositoryformatversion = 1\n[extensions]\n{extensions}"
    for name in ("objects", "refs"):
        (folder / name).mkdir()
    for name, data in {"HEAD": b"ref: refs/heads/none\n", "config": config.encode(), **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


class Probe:
    """A commit is None for a branch that has none yet. A question that git cannot answer has an empty answer."""

    def __init__(self, git_dir: Path, own_objects: str, kept_objects: Path) -> None:
        own = {"GIT_OBJECT_DIRECTORY": own_objects} if os.path.isdir(own_objects) else {}
        kept = os.path.relpath(kept_objects, git_dir)  # An absolute path could hold a separator.
        self._own = Git(git_dir, env=own)
        self._all = Git(git_dir, env=own | {"GIT_ALTERNATE_OBJECT_DIRECTORIES": kept, "GIT_LITERAL_PATHSPECS": "1"})

    def missing(self, oids: Collection[str], *, even_if_kept: bool = True) -> set[str]:
        """Returns those that the repository itself lacks."""
        git = self._own if even_if_kept else self._all
        lines = _answer(git, "cat-file", "--batch-check=%(objectname)", feed=oids).decode().splitlines()
        return set(oids) - set(lines)

    def commits(self, tip: str | None, without: Iterable[str | None]) -> list[str]:
        """Returns the lines of `git log --oneline`, newest first."""
        feed = [tip, *(f"^{oid}" for oid in without if oid)] if tip else []
        listing = _answer(self._all, "log", "--format=%H %s", "--ignore-missing", "--stdin", feed=feed)
        rows = (line.partition(" ") for line in listing.decode(errors="replace").split("\n") if line)
        return [f"{oid[:7]} {subject}" for oid, _, subject in rows]

    def entries(self, commit: str | None, paths: Collection[str] | None = None) -> dict[str, str]:
        """Returns `MODE ID` by path, for `paths` or else for all."""
        if commit is None or (paths is not None and not paths):
            return {}
        # git tries each name on every entry, so many paths are named by their top folders, or not at all.
        choices = (paths, {path.partition("/")[0] for path in paths}) if paths else ()
        named = next((names for names in choices if len(names) <= _FEW_PATHS), ())
        rows = _TREE_ROW.findall(self._all.attempt("ls-tree", "-r", "-z", commit, "--", *named)[1])
        if paths:
            wanted = set(map(os.fsencode, paths))
            rows = [row for row in rows if row[2] in wanted]
        return {os.fsdecode(path): f"{mode.decode()} {oid.decode()}" for mode, oid, path in rows}

    def differences(self, old: str | None, new: str | None) -> dict[str, tuple[str | None, str | None]]:
        """Returns `MODE ID` in each commit, for the paths where that differs."""
        if old == new:
            return {}
        if old is None or new is None:
            return {path: (e, None) if old else (None, e) for path, e in self.entries(old or new).items()}
        listing = self._all.attempt("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", old, new)[1]
        return {
            os.fsdecode(path): (_entry(old_mode, old_oid), _entry(new_mode, new_oid))
            for old_mode, new_mode, old_oid, new_oid, path in _DIFF_ROW.findall(listing)
        }


def _answer(git: Git, *arguments: str, feed: Collection[str]) -> bytes:
    return git.attempt(*arguments, feed="".join(f"{line}\n" for line in feed).encode())[1] if feed else b""


def _entry(mode: bytes, oid: bytes) -> str | None:
    return f"{mode.decode()} {oid.decode()}" if int(mode) else None
