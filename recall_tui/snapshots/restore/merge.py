"""Three-way merges of one path. A recall replays outside edits on an older version, and a revert later work."""

from collections.abc import Sequence
from functools import reduce
from pathlib import Path

from recall_tui.snapshots.model import Damaged, Entry
from recall_tui.snapshots.storage.pack import BLOB, PackWriter
from recall_tui.snapshots.timeline.attribution import Edit
from recall_tui.snapshots.workspace import Workspace

MAX_BYTES = 16 << 20  # git merges in memory.


class Conflict(Exception):
    pass


def _joined(edits: Sequence[Edit]) -> list[Edit]:
    runs: list[Edit] = []
    for edit in edits:
        runs.append(Edit(runs.pop().before, edit.after) if runs and runs[-1].after == edit.before else edit)
    return runs


class Merger:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._store, self._objects = workspace, workspace.store, workspace.objects
        self._merged = workspace.merge_cache

    def replay(self, start: Entry | None, edits: Sequence[Edit]) -> Entry | None:
        try:
            return reduce(lambda ours, edit: self.merge(ours, *edit), edits, start)
        except Damaged:  # Thinning drops the versions inside an unbroken run of edits, but never those at its ends.
            if len(runs := _joined(edits)) == len(edits):
                raise
            return self.replay(start, runs)

    def merge(self, ours: Entry | None, base: Entry | None, theirs: Entry | None) -> Entry | None:
        """If both sides changed the mode, theirs wins."""
        if ours in (base, theirs):
            return theirs
        if theirs == base:
            return ours
        if not (ours and base and theirs and ours.kind == base.kind == theirs.kind != "link"):
            raise Conflict
        mode = ours.mode if theirs.mode == base.mode else theirs.mode
        return Entry(ours.kind, mode, self._content(ours.oid, base.oid, theirs.oid))

    def _content(self, ours: bytes, base: bytes, theirs: bytes) -> bytes:
        if len({ours, base, theirs}) < 3:
            return theirs if ours == base else ours
        if (ours, base, theirs) not in self._merged:
            self._merged[ours, base, theirs] = self._merge_text(ours, base, theirs)
            self._workspace.track_new_packs()
        if (merged := self._merged[ours, base, theirs]) is None:
            raise Conflict
        return merged

    def _merge_text(self, *versions: bytes) -> bytes | None:
        with self._store.scratch_folder() as scratch:
            paths = [Path(scratch, name) for name in ("ours", "base", "theirs")]
            for path, oid in zip(paths, versions, strict=True):
                with path.open("wb") as file:
                    for chunk in self._objects.stream(oid):
                        if b"\0" in chunk or file.tell() > MAX_BYTES:
                            return None
                        file.write(chunk)
            # The exit code counts the conflicts.
            code, text = self._objects.git.attempt("merge-file", "--stdout", "--quiet", *map(str, paths))
        if code:
            return None
        with PackWriter(self._store.packs) as pack:
            return pack.add(BLOB, text)
