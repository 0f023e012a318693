"""Clears away what belonged to deleted sessions. DSH has no delete, so those are the ones whose logs were removed."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress

from recall_tui.dsh.logs import sessions_on_disk
from recall_tui.dsh.model import DshError, Session
from recall_tui.recall import drafts
from recall_tui.recall.context import Context
from recall_tui.snapshots.model import Snapshot, Trigger
from recall_tui.snapshots.storage import upkeep
from recall_tui.snapshots.storage.store import Store


def clear_away(context: Context, stores: Collection[Store]) -> None:
    """Two witnesses must agree: DSH's list and its logs on disk. Any doubt keeps everything."""
    # Ours first: a session that begins while we ask must not look deleted.
    recorded = {store: {session for session, _ in store.catalog.sessions()} for store in stores}
    drafted = set(drafts.sessions_with_drafts(context))
    on_disk = sessions_on_disk(context.home)
    if not on_disk or drafted.union(*recorded.values()) <= on_disk:
        return
    with suppress(DshError):
        listed = context.client().sessions()
        if on_disk.isdisjoint(session.id for session in listed):  # an empty list, or a DSH on another home
            return
        living = on_disk | {session.id for session in listed}
        for session in drafted - living:
            drafts.discard(context, session)
        # A log that DSH does not list may be a fork's, and we cannot ask what it holds.
        if on_disk.difference(session.id for session in listed):
            return
        for store, sessions in recorded.items():
            if gone := sessions - living:
                held = _held_messages(context, listed, store)
                upkeep.delete(store, [name for s in gone for name in _unheld(store.catalog.of_session(s), held)])


def _held_messages(context: Context, listed: list[Session], store: Store) -> set[str]:
    def may_be_here(folder: str) -> bool:  # one that is gone may have been a link to this workspace
        return not os.path.isdir(folder) or context.queries.is_same(folder, store.workspace)

    here = [session for session in listed if not session.subagent and may_be_here(session.cwd)]
    return {message.id for session in here for message in context.client().transcript(session.id).messages}


def _unheld(snapshots: list[Snapshot], held: set[str]) -> Iterator[str]:
    """All but those of held messages, with the starts and ends of their turns, and those of operations."""
    turn: list[Snapshot] = []
    for snapshot in [*snapshots, None]:
        over = snapshot is None or (snapshot.trigger is Trigger.TURN_START and _is_closed(turn))
        if over or (snapshot and snapshot.trigger is Trigger.IMPORTED):
            spared = any(row.message in held for row in turn)
            yield from (row.id for row in turn if row.root and row.message not in held and (row.message or not spared))
            turn = []
        if snapshot is not None and snapshot.trigger not in (Trigger.BEFORE, Trigger.AFTER):
            turn.append(snapshot)


def _is_closed(turn: list[Snapshot]) -> bool:
    return not turn or any(row.trigger is Trigger.TURN_END and row.turn == turn[0].turn for row in turn)
