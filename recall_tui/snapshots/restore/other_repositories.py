"""No snapshot holds the repository of another folder, so a restore can only say that it stays."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from recall_tui.errors import Notice, notice
from recall_tui.snapshots import user_repo
from recall_tui.snapshots.restore.file_times import CLOCK_TICK, is_after, modified
from recall_tui.snapshots.storage.roots import is_folder_root
from recall_tui.snapshots.timeline.elsewhere import Sighting


def notices(workspace: str, roots: Mapping[str, Sighting]) -> Iterator[Notice]:
    """A worktree of the workspace's own repository is left out, since the plan lists what has moved there."""
    folders = sorted(filter(is_folder_root, roots))
    ours = _git_directories(workspace)[1:] if folders else ()
    for root in folders:
        if (directories := _git_directories(root)) and directories[1:] != ours:
            own, shared = directories
            records = (
                own / "HEAD",
                own / "index",
                shared / "packed-refs",
                shared / "refs",
                shared / "refs/heads",
                own / "logs/HEAD",
                shared / "refs/tags",
            )
            if any(is_after(modified(str(path)), roots[root].snapshot.time - CLOCK_TICK) for path in records):
                yield notice(
                    "Only files go back in {folder}. Its repository keeps any new commits, branches and staged files.",
                    folder=root[:-1],
                )


def _git_directories(folder: str) -> tuple[Path, ...]:
    top = user_repo.enclosing(Path(folder))
    return tuple(path.resolve() for path in user_repo.git_directories(top)) if top else ()
