"""Clears away what belonged to deleted sessions. DSH has no delete, so those are the ones whose logs were removed."""

import os
from contextlib import suppress

from recall_tui.dsh import notes
from recall_tui.dsh.logs import sessions_on_disk
from recall_tui.dsh.model import DshError, Session
from recall_tui.recall import drafts
from recall_tui.recall.context import Context
from recall_tui.snapshots.api.maintenance import Maintenance


def clear_away(context: Context, recorded: dict[str, set[str]]) -> None:
    """DSH's list and its logs on disk must agree that a session is gone. Any doubt keeps everything.

    `recorded` has each workspace's sessions. It was read first, so a session that begins now cannot look deleted.
    """
    drafted = set(drafts.sessions_with_drafts(context))
    on_disk = sessions_on_disk(context.home)
    if not on_disk or drafted.union(*recorded.values()) <= on_disk:
        return
    with suppress(DshError):
        listed = context.client().sessions()
        if on_disk.isdisjoint(session.id for session in listed):  # The list is empty, or from another home.
            return
        living = on_disk | {session.id for session in listed}
        # A draft may be for a DSH on another home, reached by `--url`. Only this home's DSH has snapshots recorded.
        for session in drafted.intersection(set().union(*recorded.values())) - living:
            drafts.discard(context, session)
        for session in drafted.union(*recorded.values()) - living:
            with suppress(OSError):
                notes.withdraw(context.home, session)
        # A log that DSH does not list may be a fork's, and we cannot ask what it holds.
        if on_disk.difference(session.id for session in listed):
            return
        for workspace, sessions in recorded.items():
            if gone := sessions - living:
                held = _held_messages(context, listed, workspace)
                Maintenance(context.queries).forget_sessions(workspace, gone, held)


def _held_messages(context: Context, listed: list[Session], workspace: str) -> set[str]:
    def may_be_here(folder: str) -> bool:  # A folder that is gone may have been a link to this workspace.
        return not os.path.isdir(folder) or context.queries.is_same(folder, workspace)

    here = [session for session in listed if not session.subagent and may_be_here(session.cwd)]
    return {message.id for session in here for message in context.client().transcript(session.id).messages}
