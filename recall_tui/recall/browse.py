"""Finds sessions and messages, with DSH or from our own records alone."""

import os
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from recall_tui.dsh.model import Message, Session, Transcript
from recall_tui.errors import RecallError
from recall_tui.recall.context import Context
from recall_tui.snapshots.model import NotFound
from recall_tui.snapshots.paths import contains


class SessionRow(NamedTuple):
    session: Session
    depth: int  # A fork sits under the session that it came from.
    hidden: tuple[str, ...] = ()  # The row also stands for these sessions of its conversation, which are not listed.


class SessionGroup(NamedTuple):
    folder: str
    rows: list[SessionRow]


def by_workspace(
    context: Context, sessions: list[Session], *, archived: bool = False, query: str = "", keep: str = ""
) -> list[SessionGroup]:
    """The newest come first, without subagents. A fork with a hidden parent hangs under its nearest shown ancestor.

    `query` filters by title and folder name. The session `keep` is listed even if it is archived, unless another row
    stands for its conversation.
    """
    words = query.casefold().split()
    parents = {session.id: session.parent for session in sessions if session.parent} | context.queries.lineage()
    names = context.queries.conversation_names()
    conversations: dict[str, list[Session]] = defaultdict(list)
    for session in sorted(sessions, key=lambda session: -session.updated):
        if not session.subagent:
            conversations[names.get(session.id, session.id)].append(session)
    rows = []
    for members in conversations.values():
        listed = [session for session in members if archived or not session.archived]
        listed = listed or [session for session in members if session.id == keep]
        listed = [row for row in listed if not words or matches(f"{row.title} {os.path.basename(row.cwd)}", words)]
        hidden = tuple(session.id for session in members if session.archived and session not in listed)
        rows += [SessionRow(session, 0, () if at else hidden) for at, session in enumerate(listed)]
    grouped: dict[str, dict[str, SessionRow]] = defaultdict(dict)
    for row in sorted(rows, key=lambda row: -row.session.updated):
        grouped[row.session.cwd][row.session.id] = row
    return [SessionGroup(folder, _nest(shown, parents)) for folder, shown in grouped.items()]


def newest_here(sessions: list[Session], folder: str) -> Session | None:
    """The TUI opens on the newest session of this folder, else of one above it, else of any."""
    here = os.path.realpath(folder)
    shown = [session for session in sessions if not session.subagent and not session.archived]
    closeness = {cwd: len(cwd) if cwd and contains(cwd, here) else 0 for cwd in {session.cwd for session in shown}}
    return max(shown, key=lambda session: (closeness[session.cwd], not session.blank, session.updated), default=None)


def matches(text: str, words: list[str]) -> bool:
    """`words` are case-folded already."""
    folded = text.casefold()
    return all(word in folded for word in words)


def recorded_sessions(context: Context) -> list[Session]:
    """While DSH is away, these are the sessions as it last listed them, with what our records add."""
    from recall_tui.snapshots.api.conversations import Conversations

    found = []
    for place in context.queries.places():
        with suppress(RecallError):  # One workspace's damaged catalog must not hide the others.
            found += [
                Session(row.id, row.title, place.workspace, row.updated, archived=row.archived, parent=row.parent)
                for row in Conversations(context.queries, place.workspace).listed()
            ]
    return found


def recorded_transcript(context: Context, session: Session) -> Transcript:
    """While DSH is away, these are the session's messages, inherited ones too. Of each text we keep only a label."""
    from recall_tui.snapshots.api.conversations import Conversations

    try:
        known = Conversations(context.queries, session.cwd).of(session.id).messages(session.id) if session.cwd else []
    except NotFound:
        known = []
    return Transcript(session.id, tuple(Message(id, time, (), label=text) for id, time, text in known))


def _nest(shown: dict[str, SessionRow], parents: dict[str, str]) -> list[SessionRow]:
    children: dict[str | None, list[SessionRow]] = defaultdict(list)
    for session, row in shown.items():
        parent, seen = parents.get(session), {session}
        while parent is not None and parent not in shown and parent not in seen:
            seen.add(parent)
            parent = parents.get(parent)
        children[None if parent in seen else parent].append(row)
    rows = []
    waiting = children[None][::-1]
    while waiting:
        rows.append(row := waiting.pop())
        waiting += [child._replace(depth=row.depth + 1) for child in reversed(children[row.session.id])]
    return rows
