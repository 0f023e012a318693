"""Reads which DSH processes run the bridge, and what they are doing, from the files that each one publishes."""

from typing import NamedTuple

from recall_tui.dsh.model import Activity
from recall_tui.dsh.presence_files import live_records
from recall_tui.locations import Home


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
        for record in live_records(home)
    ]


def activity(home: Home, *, certain: bool = False) -> list[Activity]:
    """Return the running turns, subagents, jobs and goals. One that has left its workspace is listed twice.

    A restore must be `certain`, and is refused while a bridge's present state cannot be read.
    """
    return [
        Activity(row["kind"], row["session"], row["folder"], row["label"])
        for record in live_records(home, certain=certain)
        for row in record["activity"]
    ]


def schedules(home: Home) -> list[Activity]:
    return [
        Activity("schedule", row["session"], "", row["title"])
        for record in live_records(home)
        for row in record.get("schedules", ())
    ]
