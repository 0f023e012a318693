"""Reads what DSH's home says of its sessions, without asking DSH."""

import json
import os

from recall_tui.locations import Home


def sessions_on_disk(home: Home) -> set[str]:
    """Return the ids of the sessions that have a log, or none at all if any folder cannot be read."""
    try:
        with os.scandir(home.dsh / "sessions") as projects:
            folders = [project.path for project in projects if project.is_dir() or project.is_symlink()]
        return {name for folder in folders for name in os.listdir(folder) if _has_log(os.path.join(folder, name))}
    except OSError:
        return set()


def schedules_on_disk(home: Home, session: str) -> list[str]:
    """Return the titles of the session's active schedules, as far as DSH's default storage has them."""
    try:
        tasks = json.loads((home.dsh / "storages" / "schedule.json").read_bytes())["tables"]["tasks"].values()
        own = [task for task in tasks if task["sessionId"] == session and task.get("status", "active") == "active"]
        return [str(task["record"]["title"]) for task in own]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return []


def _has_log(folder: str) -> bool:
    return os.path.isdir(folder) and any(name.startswith("session") and ".jsonl" in name for name in os.listdir(folder))
