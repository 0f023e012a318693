"""What DSH's home says of its sessions, without asking DSH."""

import os

from recall_tui.locations import Home


def sessions_on_disk(home: Home) -> set[str]:
    """The ids of those that have a log. Empty if any part cannot be read, since then nothing is proved."""
    try:
        with os.scandir(home.dsh / "sessions") as projects:
            folders = [project.path for project in projects if project.is_dir() or project.is_symlink()]
        return {name for folder in folders for name in os.listdir(folder) if _has_log(os.path.join(folder, name))}
    except OSError:
        return set()


def _has_log(folder: str) -> bool:
    return os.path.isdir(folder) and any(name.startswith("session") and ".jsonl" in name for name in os.listdir(folder))
