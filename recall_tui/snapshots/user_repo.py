"""What we read from the user's own git. Nothing here writes to it."""

import os
from pathlib import Path

from recall_tui.snapshots.git import Git, GitError
from recall_tui.snapshots.stamps import FileStamps


def enclosing(folder: Path) -> Path | None:
    """The top of the repository that the folder is in."""
    return next((top for top in (folder, *folder.parents) if os.path.lexists(f"{top}/.git")), None)


def global_ignore_file(git: Git) -> Path:
    configured = git.attempt("config", "-z", "--path", "--get", "core.excludesFile")[1].rstrip(b"\0")
    return Path(os.fsdecode(configured)) if configured else _xdg_folder() / "ignore"


def global_config_files() -> list[Path]:
    return [Path(os.environ.get("GIT_CONFIG_GLOBAL", Path.home() / ".gitconfig")), _xdg_folder() / "config"]


class Repository:
    """A broken one has no head and tracks nothing; its files are captured all the same."""

    def __init__(self, top: Path, folder: Path | None = None) -> None:
        """`folder` is the part of it that lies in the workspace, if not all."""
        self.top = top
        self.git = Git(top / ".git", top, user_config=True)
        self._prefix = (
            b"" if folder in (None, top) else os.fsencode(Path(str(folder)).relative_to(top).as_posix() + "/")
        )
        try:
            own, shared = os.fsdecode(self.git.run("rev-parse", "--git-dir", "--git-common-dir")).splitlines()
        except (GitError, ValueError):
            own = shared = ".git"
        self._own, self.shared = top / own, top / shared
        self._head: tuple[FileStamps, str] | None = None
        self._tracked: tuple[FileStamps, bytes, set[bytes]] | None = None

    def ignores_case(self) -> bool:
        return self.git.attempt("config", "--bool", "core.ignoreCase")[1].strip() == b"true"

    def head(self) -> str:
        if self._head is None or self._head[0].changed():
            branch = os.fsdecode(self.git.attempt("symbolic-ref", "-q", "HEAD")[1]).strip() or "HEAD"
            refs = [self.shared / name for name in (branch, "packed-refs", "reftable/tables.list")]
            sources = FileStamps([self._own / "HEAD", *refs])
            self._head = sources, self.git.attempt("rev-parse", "-q", "--verify", "HEAD")[1].decode().strip()
        return self._head[1]

    def tracked(self) -> set[bytes]:
        """Tracked files and the folders that lead to them. The same object for as long as they are the same."""
        if self._tracked is None or self._tracked[0].changed():
            sources = FileStamps([self._own / "index"])
            part = ["--", os.fsdecode(b":(literal)" + self._prefix)] if self._prefix else []
            listing = self.git.attempt("ls-files", "-z", *part)[1] if self.top.is_dir() else b""
            if self._tracked is not None and self._tracked[1] == listing:
                self._tracked = sources, listing, self._tracked[2]
            else:
                files = {path[len(self._prefix) :] for path in listing.split(b"\0")}
                self._tracked = sources, listing, with_ancestors(files)
        return self._tracked[2]


def with_ancestors(paths: set[bytes]) -> set[bytes]:
    found, level = set(paths), paths
    while level := {path.rpartition(b"/")[0] for path in level} - found:
        found |= level
    return found - {b""}


def _xdg_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "git"
