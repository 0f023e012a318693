"""Reads from the user's own git. Nothing here writes to it."""

import os
import re
import unicodedata
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from recall_tui.snapshots import version_control
from recall_tui.snapshots.git import Git
from recall_tui.snapshots.paths import with_ancestors
from recall_tui.snapshots.stamps import FileStamps
from recall_tui.system.opening import open_for_reading

_FALSE = (b"false", b"no", b"off", b"0", b"")
_LONGEST_POINTER = 8192
_ABOUT_IGNORING = re.compile(rb"excludesfile|ignorecase|precomposeunicode|include|worktreeconfig", re.IGNORECASE)


class Spelling(NamedTuple):
    """A file system may find a file under several names, and git's index may then hold another than the disk does."""

    ignore_case: bool = False
    precomposed: bool = False  # On macOS, git writes an accented letter as one character, even if the disk has two.

    def composed(self, path: bytes) -> bytes:
        if not self.precomposed or path.isascii():
            return path
        return os.fsencode(unicodedata.normalize("NFC", os.fsdecode(path)))

    def key(self, path: bytes) -> bytes:
        """It is the same for all the names of one file. Like git, it folds the case of ASCII only."""
        return self.composed(path).lower() if self.ignore_case else self.composed(path)


class IgnoreConfig(NamedTuple):
    excludes_file: Path
    spelling: Spelling
    sources: list[Path]  # A change to one of these files may change the above. They need not exist.


def enclosing(folder: Path) -> Path | None:
    """Returns the top of the repository that the folder is in."""
    return next((top for top in _with_parents(folder) if os.path.lexists(f"{top}/.git")), None)


@lru_cache(256)  # Every snapshot asks, and making paths costs more than looking at them.
def _with_parents(folder: Path) -> tuple[Path, ...]:
    return folder, *folder.parents


class UsersConfig:
    """Reads the user's own config once for all the repositories whose config adds nothing about ignoring."""

    def __init__(self, no_repository: Git) -> None:
        self._git, self._listing = no_repository, b""
        self._sources: FileStamps | None = None

    def applied_to(self, top: Path) -> IgnoreConfig:
        if self._sources is None or self._sources.changed():
            self._listing = _list_config(self._git)
            self._sources = FileStamps(_parse_config(self._listing, top).sources)
        return _parse_config(self._listing, top)

    def of(self, repository: "Repository") -> IgnoreConfig:
        with suppress(OSError), open(open_for_reading(os.fsencode(repository.shared / "config")), "rb") as file:
            if not _ABOUT_IGNORING.search(file.read()):
                config = self.applied_to(repository.top)
                if b"\0includeif." not in self._listing:  # What that includes depends on the repository.
                    return config
        return ignore_config(repository.git, repository.top)


def ignore_config(git: Git, top: Path) -> IgnoreConfig:
    return _parse_config(_list_config(git), top)


def _list_config(git: Git) -> bytes:
    return git.attempt("config", "--list", "--show-origin", "-z")[1]


def _parse_config(listing: bytes, top: Path) -> IgnoreConfig:
    """git runs at the top of the work tree, so a relative `core.excludesFile` starts from `top`."""
    xdg = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "git"
    excludes_file, spelling = xdg / "ignore", Spelling()
    sources = {Path(os.environ.get("GIT_CONFIG_GLOBAL", Path.home() / ".gitconfig")), xdg / "config"}
    fields = listing.split(b"\0")
    for origin, setting in zip(fields[::2], fields[1::2], strict=False):
        source = top / os.fsdecode(origin.removeprefix(b"file:"))
        sources.add(source)
        key, has_value, value = setting.partition(b"\n")
        is_on = not has_value or value.lower() not in _FALSE
        if key == b"core.excludesfile":
            excludes_file = top / os.path.expanduser(os.fsdecode(value) or os.devnull)
        elif key == b"core.ignorecase":
            spelling = spelling._replace(ignore_case=is_on)
        elif key == b"core.precomposeunicode":
            spelling = spelling._replace(precomposed=is_on)
        elif key.startswith((b"include.", b"includeif.")) and key.endswith(b".path"):
            sources.add(source.parent / os.path.expanduser(os.fsdecode(value)))
    return IgnoreConfig(excludes_file, spelling, list(sources))


def git_directories(top: Path) -> tuple[Path, Path]:
    """Returns the work tree's own git directory, and the one that it shares with the other worktrees."""
    own = _follow(top / ".git", b"gitdir: ") or top / ".git"
    return own, _follow(own / "commondir", b"") or own


class Repository:
    """A broken one has no head and tracks nothing; its files are captured all the same."""

    def __init__(self, top: Path, folder: Path | None = None) -> None:
        """`folder` is the part of it that lies in the workspace, if not all of it does."""
        self.top = top
        self.git = Git(top / ".git", top, user_config=True)
        self._prefix = (
            b"" if folder in (None, top) else os.fsencode(Path(str(folder)).relative_to(top).as_posix() + "/")
        )
        self.own, self.shared = git_directories(top)
        self._head: tuple[FileStamps, str] | None = None
        self._tracked: tuple[FileStamps, bytes, set[bytes]] | None = None

    def is_valid(self) -> bool:
        """git takes a folder whose `.git` leads to no repository for an ordinary folder."""
        shared = version_control.on_disk(os.fsencode(self.shared))
        return os.path.isfile(self.own / "HEAD") and version_control.is_git_directory(shared)

    def head(self) -> str:
        if self._head is None or self._head[0].changed():
            branch = os.fsdecode(self.git.attempt("symbolic-ref", "-q", "HEAD")[1]).strip() or "HEAD"
            refs = [self.shared / name for name in (branch, "packed-refs", "reftable/tables.list")]
            sources = FileStamps([self.own / "HEAD", *refs])
            self._head = sources, self.git.attempt("rev-parse", "-q", "--verify", "HEAD")[1].decode().strip()
        return self._head[1]

    def tracked(self) -> set[bytes]:
        """Returns the tracked files and the folders above them, as the same object for as long as they are the same."""
        if self._tracked is None or self._tracked[0].changed():
            sources = FileStamps([self.own / "index"])
            part = ["--", os.fsdecode(b":(literal)" + self._prefix)] if self._prefix else []
            listing = self.git.attempt("ls-files", "-z", *part)[1] if self.top.is_dir() else b""
            if self._tracked is not None and self._tracked[1] == listing:
                self._tracked = sources, listing, self._tracked[2]
            else:
                depth = self._prefix.count(b"/")  # git may spell the prefix with fewer bytes.
                files = {path.split(b"/", depth)[-1] for path in listing.split(b"\0")}
                self._tracked = sources, listing, with_ancestors(files)
        return self._tracked[2]


def _follow(pointer: Path, lead: bytes) -> Path | None:
    """Returns the folder that a `.git` or `commondir` file names."""
    if not os.path.isfile(pointer):
        return None
    try:
        with open(pointer, "rb") as file:
            text = file.read(_LONGEST_POINTER).partition(b"\0")[0].rstrip(b"\r\n")
    except OSError:
        return None
    return pointer.parent / os.fsdecode(text[len(lead) :]) if text.startswith(lead) and text != lead else None
