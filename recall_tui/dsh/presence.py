"""Reads which DSH processes run the bridge, and what they are doing, from the files that each one publishes."""

import contextlib
import json
import os
import time
from pathlib import Path
from typing import Any, NamedTuple

from recall_tui.dsh.model import Activity
from recall_tui.errors import Refused
from recall_tui.locations import Home
from recall_tui.system.processes import is_alive

FORMAT = 1
# A process in another container looks dead from here, so its file is not removed at first sight.
STALE_SECONDS = 24 * 3600


class Bridge(NamedTuple):
    pid: int
    url: str  # It holds the login token, and is empty while DSH has no web server.
    sessions: tuple[str, ...]  # The process has loaded these.
    version: str
    problem: str = ""  # This says why its recorder last stopped, until another one answers.
    missed_hooks: tuple[str, ...] = ()  # DSH has failed to call these, at least once since it started.

    def __repr__(self) -> str:
        return f"Bridge(pid={self.pid}, url={self.url.partition('?')[0]!r}, version={self.version!r})"


def bridges(home: Home) -> list[Bridge]:
    """Return the bridges whose process is alive, newest first."""
    return [
        Bridge(
            record["pid"],
            record["url"],
            tuple(record["sessions"]),
            record["version"],
            record.get("problem", ""),
            tuple(record.get("missedHooks", ())),
        )
        for record in _live_records(home)
    ]


def activity(home: Home) -> list[Activity]:
    """Return the running turns, subagents, jobs and goals. One that has left its workspace is listed twice."""
    return [
        Activity(row["kind"], row["session"], row["folder"], row["label"])
        for record in _live_records(home)
        for row in record["activity"]
    ]


def schedules(home: Home) -> list[Activity]:
    return [
        Activity("schedule", row["session"], "", row["title"])
        for record in _live_records(home)
        for row in record.get("schedules", ())
    ]


def _live_records(home: Home) -> list[dict[str, Any]]:
    records = []
    for path in _bridge_files(home):
        try:
            record = json.loads(path.read_bytes())
            alive = is_alive(record["pid"], record.get("birth"), record["loaded"])
            newer = record["format"] > FORMAT
        except (OSError, ValueError, KeyError, TypeError):  # It was just removed, or torn by a power cut.
            alive = newer = False
        if not alive:
            _remove_if_stale(path)
        elif newer:
            raise Refused(
                "DSH (process {pid}) runs the bridge of a newer recall-tui.",
                "Upgrade recall-tui, or run `recall-tui install` and restart DSH.",
                pid=record["pid"],
            )
        else:
            records.append(record)
    return sorted(records, key=lambda record: record["loaded"], reverse=True)


def _bridge_files(home: Home) -> list[Path]:
    """Every snapshot asks, and `glob` takes several times as long."""
    try:
        names = os.listdir(home.run)
    except OSError:
        return []
    return [home.run / name for name in names if name.startswith("bridge-") and name.endswith(".json")]


def _remove_if_stale(path: Path) -> None:
    with contextlib.suppress(OSError):
        if time.time() - path.stat().st_mtime > STALE_SECONDS:
            path.unlink()
