"""Clears away what belonged to deleted sessions. DSH has no delete, so those are the ones whose logs were removed."""

import os
from collections.abc import Collection
from contextlib import suppress

from recall_tui.dsh.logs import sessions_on_disk
from recall_tui.dsh.model import DshError, Session
from recall_tui.recall import drafts
from recall_tui.recall.context import Context
from recall_tui.snapshots.storage import upkeep
from recall_tui.snapshots.storage.store import Store
from recall_tui.snapshots.timeline.turns import Turns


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
                upkeep.delete(store, [name for s in gone for name in Turns(store.catalog).unneeded(s, held)])


def _held_messages(context: Context, listed: list[Session], store: Store) -> set[str]:
    def may_be_here(folder: str) -> bool:  # one that is gone may have been a link to this workspace
        return not os.path.isdir(folder) or context.queries.is_same(folder, store.workspace)

    here = [session for session in listed if not session.subagent and may_be_here(session.cwd)]
    return {message.id for session in here for message in context.client().transcript(session.id).messages}
