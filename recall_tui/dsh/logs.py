"""Reads what DSH's home says of its sessions, without asking DSH."""

import json
import os
from typing import Any

from recall_tui.locations import Home
from recall_tui.system import sharing


def sessions_on_disk(home: Home) -> set[str]:
    """Return the ids of the sessions that have a log, or none at all if the disk cannot tell."""
    if (home.dsh / "sessions" / ".segments").exists():  # From 0.2.3 on, sessions may be in a database there.
        return set()
    try:
        with os.scandir(home.dsh / "sessions") as projects:
            folders = [project.path for project in projects if project.is_dir() or project.is_symlink()]
        return {name for folder in folders for name in os.listdir(folder) if _has_log(os.path.join(folder, name))}
    except OSError:
        return set()


def schedules_on_disk(home: Home, session: str) -> list[str]:
    """Return the titles of the session's active schedules, as far as DSH's default storage has them."""
    try:
        tasks = json.loads(sharing.read_bytes(home.dsh / "storages" / "schedule.json"))["tables"]["tasks"].values()
        own = [task for task in tasks if woken_session(task) == session and task.get("status", "active") == "active"]
        return [str(task["record"]["title"]) for task in own]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return []


def woken_session(schedule: Any) -> Any:
    """From 0.2.2 on a schedule has a target, which names no session if each run gets a new one."""
    return schedule.get("target", schedule).get("sessionId")


def _has_log(folder: str) -> bool:
    return os.path.isdir(folder) and any(name.startswith("session") and ".jsonl" in name for name in os.listdir(folder))
