"""Finds what is running in a DSH process, and stops it."""

import time
from collections.abc import Callable
from pathlib import PurePath

from recall_tui.dsh import decoding
from recall_tui.dsh.api.dialect import Dialect
from recall_tui.dsh.model import Activity, DshError, Session

STOP_SECONDS = 30.0
POLL_SECONDS = 0.05


def top_level(session: str, sessions: dict[str, Session]) -> str:
    """Return the session that a subagent works for, however deep it is. A fork is a top-level session itself."""
    for _ in sessions:  # The walk is bounded, because a damaged header could make a cycle.
        row = sessions.get(session)
        if not (row and row.subagent and row.parent):
            break
        session = row.parent
    return session


def listed(dialect: Dialect) -> dict[str, Session]:
    return {row["sessionId"]: decoding.session(row, set()) for row in dialect.rows()}


def activity(dialect: Dialect) -> list[Activity]:
    """Work that has left its workspace is listed once for each of the two folders."""
    rows = dialect.rows()
    sessions = {row["sessionId"]: decoding.session(row, set()) for row in rows}
    found = [
        Activity("subagent" if row.subagent else "turn", row.id, row.cwd, row.title if row.subagent else "")
        for row in sessions.values()
        if row.running
    ]
    found += [Activity("job", job.session, "", job.label) for job in dialect.jobs(rows) if job.session in sessions]
    return [
        item._replace(session=top_level(item.session, sessions), folder=folder)
        for item in found
        for folder in _folders(sessions[item.session])
    ]


def _folders(session: Session) -> list[str]:
    moved = session.working_directory and not PurePath(session.working_directory).is_relative_to(session.cwd)
    return [session.cwd, session.working_directory] if moved else [session.cwd]


def cancel(dialect: Dialect, session: str) -> None:
    """A subagent that ends wakes its parent, so a session with subagents is cancelled until it is quiet."""
    dialect.cancel(session)
    if any(row.subagent for row in _running(dialect, session)):
        _insist_until_quiet(lambda: _cancel_running(dialect, session))


def await_quiet(dialect: Dialect, session: str) -> None:
    _insist_until_quiet(lambda: _is_active(dialect, session))


def _is_active(dialect: Dialect, session: str) -> bool:
    return any(item.session == session for item in activity(dialect))


def _running(dialect: Dialect, session: str) -> list[Session]:
    sessions = listed(dialect)
    return [row for row in sessions.values() if row.running and top_level(row.id, sessions) == session]


def _cancel_running(dialect: Dialect, session: str) -> bool:
    running = _running(dialect, session)
    for row in running:
        if row.subagent:
            dialect.interrupt_subagent(row)
        else:
            dialect.cancel(row.id)
    return bool(running)


def _insist_until_quiet(found_work: Callable[[], bool]) -> None:
    """Poll until two checks in a row find no work. One check can race with a turn that ending work starts."""
    deadline, was_quiet = time.monotonic() + STOP_SECONDS, False
    while not ((quiet := not found_work()) and was_quiet):
        if time.monotonic() > deadline:
            raise DshError("The session's work does not stop.", "Stop it in DSH, then try again.")
        was_quiet = quiet
        time.sleep(POLL_SECONDS)
