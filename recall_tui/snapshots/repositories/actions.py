"""What an operation does to the user's repositories, and the journal that holds it for a roll-back or an undo."""

import hashlib
import json
from typing import Any, NamedTuple

from recall_tui.files import write_atomically
from recall_tui.snapshots.model import Entry
from recall_tui.snapshots.repositories.items import Item
from recall_tui.snapshots.repositories.keeper import WorkTreeKeys
from recall_tui.snapshots.repositories.stored import Family, substance
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.store import Store
from recall_tui.system.flushing import sync_folder

Values = dict[Item, tuple[str | None, str | None]]  # This has each item's value before and after.


class Exchange(NamedTuple):
    """A whole repository goes, comes, or both. An empty family means that nothing is there."""

    key: str
    before: Family
    after: Family
    anchor: str  # This folder exists both before and after, and so can hold the staging folder.


class Edit(NamedTuple):
    """Single things move in a repository that stays."""

    keys: WorkTreeKeys
    values: Values
    stashes: tuple[dict[str, str], dict[str, str]]  # These are the whole lists before and after, oldest first.
    reflogs: tuple[dict[str, str], dict[str, str]]  # These blobs have the lines that a log needs before and after.
    object_files: list[str]  # These come back first, and are never taken out again.
    commit: str | None  # HEAD is on this commit afterwards.


class Actions(NamedTuple):
    exchanges: tuple[Exchange, ...] = ()
    edits: tuple[Edit, ...] = ()

    def digests(self, objects: Objects) -> dict[str, str]:
        """These go into the plan's fingerprint."""
        parts: dict[str, object] = {edit.keys.own: sorted(edit.values.items()) for edit in self.edits}
        for key, before, after, _ in self.exchanges:
            parts[key] = [sorted(substance(objects, family).items()) for family in (before, after)]
        return {key: hashlib.blake2b(ascii(part).encode(), digest_size=8).hexdigest() for key, part in parts.items()}


def write_journal(store: Store, operation: str, actions: Actions) -> None:
    if any(actions):
        edits = [edit._replace(values=list(edit.values.items())) for edit in actions.edits]  # type: ignore[arg-type]
        (store.kept / "operations").mkdir(parents=True, exist_ok=True)
        write_atomically(
            store.kept / "operations" / operation, json.dumps([actions.exchanges, edits], default=bytes.hex).encode()
        )
        sync_folder(store.kept)


def read_journal(store: Store, operation: str) -> Actions:
    try:
        exchanges, edits = json.loads((store.kept / "operations" / operation).read_bytes())
    except FileNotFoundError:
        return Actions()
    return Actions(
        tuple(Exchange(key, _family(before), _family(after), anchor) for key, before, after, anchor in exchanges),
        tuple(
            Edit(WorkTreeKeys(*keys), {Item(*item): (old, new) for item, (old, new) in values}, *rest)
            for keys, values, *rest in edits
        ),
    )


def _family(dump: dict[str, Any]) -> Family:
    return {
        key: Entry(kind, mode, bytes.fromhex(oid), bytes.fromhex(notes))
        for key, (kind, mode, oid, notes, *_) in dump.items()
    }
