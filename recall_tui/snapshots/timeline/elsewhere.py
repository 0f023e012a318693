"""What a session has done outside its workspace since a snapshot.

Snapshots look at such a path only some of the time, so the target may not hold it at all. The state to go back to is
the one that the session's first edit found. From there on, each edit should start where the last one ended, and the
last should end at the present. Any gap in that trail is someone else's change.
"""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from recall_tui.snapshots.catalog.catalog import Catalog
from recall_tui.snapshots.catalog.spans import SpanKind, last_with_files
from recall_tui.snapshots.model import Change, Entry, RestoreRequest, Snapshot, SnapshotStatus, Trigger
from recall_tui.snapshots.paths import canonical, is_elsewhere
from recall_tui.snapshots.storage.annexes import roots_of
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.roots import Roots, folder_root, is_folder_root
from recall_tui.snapshots.timeline import edits
from recall_tui.snapshots.timeline.attribution import Attribution, Edit, replay
from recall_tui.snapshots.timeline.edits import EditRow
from recall_tui.snapshots.timeline.in_view import folders_entered
from recall_tui.snapshots.timeline.lineage import Lineage
from recall_tui.snapshots.timeline.turns import Turns

_ABSOLUTE = "(substr(path, 1, 1) = x'2f' OR substr(path, 2, 2) = x'3a2f')"  # It starts with `/`, or with `C:/`.


class Sighting(NamedTuple):
    """This is a root as the session first found it."""

    snapshot: Snapshot
    found: Entry | None


class WorkElsewhere:
    def __init__(self, catalog: Catalog, objects: Objects, request: RestoreRequest, target: Snapshot) -> None:
        self._catalog, self._objects, self._target = catalog, objects, target
        self._own = Lineage(catalog).own_work(request.session, request.inherited, target)
        self._roots: dict[bytes, Roots] = {}
        self.roots: dict[str, Sighting] = {}
        self.covered: set[str] = set()  # The session was in these folders, and nothing it did there went unrecorded.
        self.missed: set[str] = set()
        self._trails: dict[str, list[EditRow]] = {}
        self._find_roots()
        edits.index(catalog, objects, target.position)
        since = f"SELECT * FROM edits WHERE position > ? AND {_ABSOLUTE} ORDER BY position"
        for row in map(EditRow._make, catalog.database.run(since, target.position)):
            if (path := os.fsdecode(row.path)) in self._trails:
                self._trails[path].append(row)
            elif is_elsewhere(path) and self._is_own(row) and self._concerns_us(path, row):
                self._trails[path] = [row]

    def first_edits(self) -> dict[str, Change]:
        return {path: Change(path, *_edit(row), guarded=bool(row.guarded)) for path, [row, *_] in self._trails.items()}

    def history(self, present: Callable[[str], Entry | None], disowned: Callable[[EditRow], bool]) -> Attribution:
        """An edit is `disowned` if another timeline has a better claim to it."""
        result = Attribution({}, set(), {}, {})
        for path, trail in self._trails.items():
            rows = [row._replace(kind=None, session=None) if disowned(row) else row for row in trail]
            rows = list(_with_gaps(rows, edits.dump_entry(present(path))))
            replay(result, rows, self._own)
            result.trails[path] = [_edit(row) for row in rows if not row.unseen]
            result.by.update((path, row.key) for row in rows if row.kind == SpanKind.STEP and row.key)
        return result

    def _is_own(self, row: EditRow) -> bool:
        return self._own.includes(row.kind, row.session, row.time)

    def _find_roots(self) -> None:
        sessions, steps = self._own.turns_until, self._own_steps()
        entered: set[str] = set()
        for step in steps:
            if step.step and step.step.path and is_elsewhere(step.step.path):
                if step.step.path not in self.roots and (step.root is None or step.status is SnapshotStatus.LATE):
                    self.missed.add(step.step.path)
                self._sight(step.step.path, step)
            for folder in set(folders_entered(step)) - entered:
                entered.add(folder)
                held, wanted = self._held(step), folder_root(canonical(folder))
                if root := held.holder(wanted[:-1]):
                    self._sight(root, step)
                    found = held.get(wanted[:-1])
                    if not (found and found.reason) and step.status is not SnapshotStatus.LATE:
                        self.covered.add(folder)
        # Where each step was recorded, a folder that no step entered was only read.
        if (turn := Turns(self._catalog).start_of_turn(self._target)) and turn.with_steps:
            self.covered |= set(Turns(self._catalog).folders_since(self._target, sessions)) - entered

    def _own_steps(self) -> list[Snapshot]:
        steps = self._catalog.select(
            f"position >= ? AND trigger IN (?, ?) AND (folders NOT NULL OR {_ABSOLUTE})"
            " AND +session IN (SELECT value FROM json_each(?))",
            self._target.position,
            Trigger.STEP_START.value,
            Trigger.WAIT_END.value,
            json.dumps(list(self._own.turns_until)),
        )
        return [step for step in steps if self._own.includes(SpanKind.STEP, step.session, step.time)]

    def _concerns_us(self, path: str, row: EditRow) -> bool:
        """Another session's root may have been in view while our command ran, and we had no business there."""
        if path in self.roots or any(f"{path}/".startswith(root) for root in self.roots if is_folder_root(root)):
            return True
        last = last_with_files(self._catalog.database, row.position)
        before = last and self._catalog.at(last["position"])
        root = self._held(before).holder(path) if before else None
        if before and root and (row.kind == SpanKind.OPERATION or (root == path and self._wrote_earlier(row.path))):
            self._sight(root, before)
        return root in self.roots

    def _wrote_earlier(self, path: bytes) -> bool:
        written = "SELECT 1 FROM spans WHERE session IN (SELECT value FROM json_each(?)) AND kind = 'step' AND path = ?"
        return bool(self._catalog.database.run(f"{written} LIMIT 1", json.dumps(list(self._own.conversation)), path))

    def _sight(self, root: str, snapshot: Snapshot) -> None:
        if root not in self.roots and root in (held := self._held(snapshot)):
            self.roots[root] = Sighting(snapshot, held.found(root))

    def _held(self, snapshot: Snapshot) -> Roots:
        if (notes := snapshot.root.notes if snapshot.root else b"") not in self._roots:
            self._roots[notes] = roots_of(self._objects, snapshot.root)
        return self._roots[notes]


def changed_between(catalog: Catalog, objects: Objects, start: int, stop: int) -> list[Change]:
    """Returns each file elsewhere that was seen to change between these positions, from its first state to its last."""
    edits.index(catalog, objects, start)
    query = f"SELECT * FROM edits WHERE position > ? AND position <= ? AND NOT unseen AND {_ABSOLUTE} ORDER BY position"
    found: dict[str, Change] = {}
    for row in map(EditRow._make, catalog.database.run(query, start, stop)):
        if is_elsewhere(path := os.fsdecode(row.path)):
            first = found.get(path) or Change(path, *_edit(row))
            found[path] = first._replace(after=_edit(row).after, guarded=first.guarded or bool(row.guarded))
    return [change for change in found.values() if not change.is_folder]


def _edit(row: EditRow) -> Edit:
    return Edit(edits.load_entry(row.before), edits.load_entry(row.after))


def _with_gaps(trail: list[EditRow], present: str | None) -> Iterator[EditRow]:
    reached = trail[0].before
    for row in [*trail, None]:
        if row is None or not row.unseen:
            if (start := row.before if row else present) != reached:
                yield EditRow(0, trail[0].path, reached, start, unseen=False)
            reached = row.after if row else present
        if row is not None:
            yield row


def claimed_by_others(neighbours: Mapping[Catalog, Objects], since: float) -> Callable[[EditRow], bool]:
    """A folder of ours may be another session's workspace. Each timeline then takes a change for the work of the
    command that it saw running. So an edit is not ours if that one has the same change as a step's or a turn's."""
    claims: set[tuple[str, int, str | None]] = set()
    for catalog, objects in neighbours.items():
        first = edits.index_from(catalog, objects, since)
        owned = "SELECT path, before, after FROM edits WHERE position > ? AND kind NOT NULL"
        for path, *sides in catalog.database.run(owned, first):
            place = os.path.join(catalog.workspace, os.fsdecode(path)).replace(os.sep, "/")
            claims.update((place, side, entry) for side, entry in enumerate(sides))

    def is_claimed(row: EditRow) -> bool:
        sides = {(os.fsdecode(row.path), side, entry) for side, entry in enumerate((row.before, row.after))}
        return row.kind == SpanKind.STEP and sides <= claims

    return is_claimed
