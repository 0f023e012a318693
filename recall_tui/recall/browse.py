"""Finding sessions and messages, with DSH or from our own records alone."""

import os
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from recall_tui.dsh.model import DshError, DshUnavailable, Message, Session, Transcript
from recall_tui.recall.context import Context
from recall_tui.snapshots.paths import contains


class SessionRow(NamedTuple):
    session: Session
    depth: int  # forks sit under the session they came from


class SessionGroup(NamedTuple):
    folder: str
    rows: list[SessionRow]


def by_workspace(
    context: Context, sessions: list[Session], *, archived: bool = False, query: str = "", keep: str = ""
) -> list[SessionGroup]:
    """Newest first, without subagents. A fork whose parent is hidden hangs under the nearest ancestor shown.

    `query` filters by title and folder name. The session `keep` is listed even if it is archived.
    """
    words = query.casefold().split()
    parents = {session.id: session.parent for session in sessions if session.parent} | context.queries.lineage()
    grouped: dict[str, dict[str, Session]] = defaultdict(dict)
    for session in sorted(sessions, key=lambda session: -session.updated):
        listed = not session.subagent and (archived or not session.archived or session.id == keep)
        if listed and (not words or matches(f"{session.title} {os.path.basename(session.cwd)}", words)):
            grouped[session.cwd][session.id] = session
    return [SessionGroup(folder, _nest(shown, parents)) for folder, shown in grouped.items()]


def newest_here(sessions: list[Session], folder: str) -> Session | None:
    """Where the TUI opens: the newest session of this folder, else of one above it, else of any."""
    here = os.path.realpath(folder)
    shown = [session for session in sessions if not session.subagent and not session.archived]
    closeness = {cwd: len(cwd) if cwd and contains(cwd, here) else 0 for cwd in {session.cwd for session in shown}}
    return max(shown, key=lambda session: (closeness[session.cwd], not session.blank, session.updated), default=None)


def search(context: Context, sessions: list[Session], query: str) -> Iterator[tuple[Session, list[Message]]]:
    """Each session in turn with its matching messages, often none, so the caller can show progress or stop."""
    words = query.casefold().split()
    for session in sessions:
        try:
            messages = () if session.subagent else context.client().transcript(session.id).messages
        except DshUnavailable:
            raise
        except DshError:  # one unreadable log must not hide the others
            messages = ()
        yield session, [message for message in messages if matches(message.text, words)]


def matches(text: str, words: list[str]) -> bool:
    """`words` are case-folded already."""
    folded = text.casefold()
    return all(word in folded for word in words)


def recorded_sessions(context: Context) -> list[Session]:
    """While DSH is down: the sessions that have snapshots. We keep no titles."""
    return [Session(session, "", folder, time) for folder, session, time in context.queries.sessions()]


def recorded_transcript(context: Context, session: Session) -> Transcript:
    """While DSH is down: the session's messages that have snapshots. We keep no text."""
    snapshots = context.queries.session_snapshots(session.cwd, session.id)
    return Transcript(session.id, tuple(Message(snapshot.message, snapshot.time, ()) for snapshot in snapshots))


def _nest(shown: dict[str, Session], parents: dict[str, str]) -> list[SessionRow]:
    children: dict[str | None, list[Session]] = defaultdict(list)
    for session in shown.values():
        parent, seen = parents.get(session.id), {session.id}
        while parent is not None and parent not in shown and parent not in seen:
            seen.add(parent)
            parent = parents.get(parent)
        children[None if parent in seen else parent].append(session)
    rows = []
    waiting = [SessionRow(session, 0) for session in reversed(children[None])]
    while waiting:
        rows.append(row := waiting.pop())
        waiting += [SessionRow(child, row.depth + 1) for child in reversed(children[row.session.id])]
    return rows
