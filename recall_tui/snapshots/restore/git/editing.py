"""Moves single things in a repository that stays. It holds the index's lock throughout, and git itself moves the refs.

Each step moves an item only from the value that the plan saw. So the same steps, the other way round, take back however
much was done, and leave whatever somebody else has moved meanwhile.
"""

import operator
import os
import re
import shutil
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from recall_tui.files import replacing
from recall_tui.snapshots.git import Git, GitError
from recall_tui.snapshots.model import Entry
from recall_tui.snapshots.repositories import index
from recall_tui.snapshots.repositories.actions import Edit
from recall_tui.snapshots.repositories.items import REF_FORMAT, STASH, SYMBOLIC, list_stashes, parse_refs
from recall_tui.snapshots.repositories.keeper import place_of
from recall_tui.snapshots.restore import writing
from recall_tui.snapshots.restore.git import locks
from recall_tui.snapshots.restore.git.index_writing import set_entries
from recall_tui.snapshots.restore.staging import holds, is_reachable
from recall_tui.snapshots.restore.swap import NotAsPlanned, flush_files
from recall_tui.snapshots.storage.kept_objects import KeptObjects
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.store import Store
from recall_tui.snapshots.timeline.edits import load_entry
from recall_tui.system import moving
from recall_tui.system.flushing import sync_folder
from recall_tui.system.permissions import UNFINISHED_FOLDER, give_to_owner

Moves = dict[str, tuple[str | None, str | None]]

_MESSAGE = "recall-tui: going back"
_STASH_LINE = re.compile(r"(.*?) ?<(.*?)> (\d+ [+-]\d+)\t?(.*)")
_OPERATION_FOLDERS = ("rebase-merge", "rebase-apply", "sequencer")


class Editor:
    def __init__(self, store: Store, objects: Objects, edit: Edit, staging_name: str) -> None:
        self.key = edit.keys.shared
        self._store, self._objects, self._edit = store, objects, edit
        self._own, self._shared = (Path(place_of(store.workspace, key)) for key in (edit.keys.own, edit.keys.shared))
        self._work_tree = Path(place_of(store.workspace, edit.keys.dot_git)).parent
        self._staging = self._own / staging_name
        self.has_refused = False  # git would not let a roll-back through.
        self._forward = True
        self._all_moved = True

    def stage(self) -> None:
        """Objects that come back change nothing until a ref names them, so they need no taking back."""
        self._lock()
        kept, folders = KeptObjects(self._store), set()
        # git sees a pack once it has its index.
        for name in sorted(self._edit.object_files, key=lambda name: name.endswith(".idx")):
            if not os.path.lexists(place := self._shared / name):
                kept.give(os.fsencode(name), os.fsencode(self._staging / "object"))
                place.parent.mkdir(parents=True, exist_ok=True)
                moving.replace(self._staging / "object", place)
                folders.add(place.parent)
        writing.flush_all(sync_folder, list(folders))

    def commit(self) -> None:
        self._move_all()

    def roll_back(self) -> bool:
        """Returns whether all is as it was. A repository that refuses must not block the workspace for good."""
        self._forward, self._all_moved = False, True
        try:
            self._lock()
            self._release_files()  # A kill may have left one locked, which git would then refuse to move.
            self._move_all()
        except (GitError, locks.GitBusy, FileNotFoundError, NotADirectoryError):
            self.has_refused = True
            return False
        return self._all_moved

    def finish(self) -> None:
        self._release_files()
        locks.release(self._own / "index", self._staging)
        moving.remove_folder(self._staging, ignore_errors=True)

    def _lock(self) -> None:
        self._staging.mkdir(UNFINISHED_FOLDER, exist_ok=True)
        locks.take(self._own / "index", self._staging)

    def _release_files(self) -> None:
        refs = (self._ref_of(path) for logs in self._edit.reflogs for path in logs)
        for file in (*map(self._place, self._moves("file")), *refs):
            locks.release(file, self._staging)

    def _move_all(self) -> None:
        self._move_refs()
        self._move_stashes()
        self._move_index()
        for path, (old, new) in (self._moves("state") | self._moves("file")).items():
            self._move_file(path, load_entry(old), load_entry(new))
        for top in _OPERATION_FOLDERS if self._moves("state") else ():
            for folder, _, _ in os.walk(self._own / top, topdown=False):
                with suppress(OSError):  # It still has files.
                    os.rmdir(folder)
        before, after = self._edit.reflogs
        for path, blob in (after if self._forward else before).items():
            self._merge_reflog(path, self._objects.read(bytes.fromhex(blob)))
        sync_folder(self._own)

    def _moves(self, kind: str) -> Moves:
        values = self._edit.values.items()
        return {
            item.name: (old, new) if self._forward else (new, old) for item, (old, new) in values if item.kind == kind
        }

    def _is_to_move(self, *, is_as_planned: bool, is_done: bool) -> bool:
        if not is_as_planned and not is_done:
            if self._forward:
                raise NotAsPlanned([self.key])
            self._all_moved = False
        return is_as_planned and not is_done

    def _git(self, work_tree: Path | None = None, **variables: str) -> Git:
        return index.users_git(self._own, work_tree, **variables)

    def _place(self, path: str) -> Path:
        return Path(place_of(self._store.workspace, path))

    def _move_refs(self) -> None:
        """HEAD moves after its branch is there and before its old one goes, so that it is sound after any kill."""
        moves, git = self._moves("ref"), self._git()
        present = dict[str, str | None](parse_refs(git.run("for-each-ref", REF_FORMAT)) if moves else {})
        for name in (name for name in moves if not name.startswith("refs/")):
            branch = os.fsdecode(git.attempt("symbolic-ref", "-q", name)[1]).strip()
            present[name] = (
                SYMBOLIC + branch
                if branch
                else git.attempt("rev-parse", "-q", "--verify", name)[1].decode().strip() or None
            )
        moves = {
            name: (old, new)
            for name, (old, new) in moves.items()
            if self._is_to_move(is_as_planned=present.get(name) == old, is_done=present.get(name) == new)
        }
        made = [name for name, (old, _) in moves.items() if old is None]

        def turn(name: str) -> int:
            """First go the refs that are in a new one's way, then refs are set, then HEAD, and last the rest go."""
            if moves[name][1] is not None:
                return 2 if name == "HEAD" else 1
            return 0 if any(name.startswith(f"{new}/") or new.startswith(f"{name}/") for new in made) else 3

        for number in range(4):
            self._update({name: move for name, move in moves.items() if turn(name) == number})

    def _update(self, moves: Moves) -> None:
        commands = []
        for name, (old, new) in moves.items():
            expected = "" if old and old.startswith(SYMBOLIC) else f" {old}" if old else " "
            if new and new.startswith(SYMBOLIC):
                self._git().run("symbolic-ref", "-m", _MESSAGE, name, new.removeprefix(SYMBOLIC))
            else:
                commands.append(f"update {name} {new}{expected}" if new else f"delete {name}{expected}")
        if commands:  # Without the last line, as after a kill, git moves nothing.
            feed = os.fsencode("\n".join(["start", *commands, "commit", ""]))
            self._git().run(
                "-c", "core.fsync=reference", "update-ref", "-m", _MESSAGE, "--no-deref", "--stdin", feed=feed
            )

    def _move_stashes(self) -> None:
        """The list can only change at its top, so the entries above the first difference are made again."""
        old, new = self._edit.stashes if self._forward else reversed(self._edit.stashes)
        if old == new:
            return
        present = list_stashes(git := self._git())
        if self._forward and list(present) not in (list(old), list(new)):
            raise NotAsPlanned([self.key])
        wanted = new | {oid: line for oid, line in present.items() if oid not in old and oid not in new}
        common = len(list(takewhile(bool, map(operator.eq, present, wanted))))
        if common == 0:
            git.run("update-ref", "-d", STASH)
        for _ in range(len(present) - common if common else 0):
            git.run("reflog", "delete", "--updateref", "--rewrite", f"{STASH}@{{0}}")
        for oid, line in list(wanted.items())[common:]:
            name, email, time, message = (
                match.groups() if (match := _STASH_LINE.fullmatch(line)) else ("", "", "0 +0000", "")
            )
            author = self._git(GIT_COMMITTER_NAME=name or "-", GIT_COMMITTER_EMAIL=email, GIT_COMMITTER_DATE=f"@{time}")
            author.run("update-ref", "--create-reflog", "-m", message or "-", STASH, oid)

    def _move_index(self) -> None:
        if not (moves := self._moves("index")):
            return
        real, copy = self._own / "index", self._staging / "index"
        for leftover in (copy, self._staging / "index.lock"):
            leftover.unlink(missing_ok=True)
        present, wanted = {}, {}
        if real.exists():
            shutil.copy2(real, copy)  # git needs its time to tell which entries are racy.
            present = index.parse([index.list_entries(self._own, b"")])
        for path, values in moves.items():
            old, new = (value.encode().split(b",") if value else [] for value in values)
            found = present.get(os.fsencode(path), [])
            if self._is_to_move(is_as_planned=found == old, is_done=found == new):
                wanted[os.fsencode(path)] = new
        if wanted:
            sha256 = any(len((old or new or "").partition(",")[0]) > 64 for old, new in moves.values())
            usual = self._work_tree if self._work_tree.is_dir() else None
            set_entries(lambda other: self._git(other or usual, GIT_INDEX_FILE=str(copy)), copy, wanted, sha256=sha256)
            give_to_owner(os.fsencode(copy), os.fsencode(self._own))
            moving.replace(copy, real)

    def _move_file(self, path: str, old: Entry | None, new: Entry | None) -> None:
        file, staged = self._place(path), self._staging / "file"
        place = os.fsencode(file)
        if new:
            file.parent.mkdir(parents=True, exist_ok=True)
        if is_config := file.name.startswith("config") and file.parent in (self._own, self._shared):
            locks.take(file, self._staging)
        is_old, is_new = (
            holds(place, one, other) if one else not os.path.lexists(place) for one, other in ((old, new), (new, old))
        )
        if self._is_to_move(is_as_planned=is_old and is_reachable(place), is_done=is_new):
            moving.remove_file(staged)
            if new:
                flush_files(
                    writing.write(self._objects.stream(new.oid), new, os.fsencode(staged), os.fsencode(self._own))
                )
                moving.replace(staged, file)
            else:
                moving.remove_file(file)
        if is_config:
            locks.release(file, self._staging)

    def _ref_of(self, log: str) -> Path:
        key = self._edit.keys.own if log.startswith(f"{self._edit.keys.own}/logs/") else self.key
        return self._place(key) / log.removeprefix(f"{key}/logs/")

    def _merge_reflog(self, path: str, earlier: bytes) -> None:
        """It only adds lines. git writes a reflog under the lock of its ref."""
        log, ref = self._place(path), self._ref_of(path)
        for folder in (log.parent, ref.parent):
            folder.mkdir(parents=True, exist_ok=True)
        locks.take(ref, self._staging)
        known = set(lines := earlier.splitlines(keepends=True))
        lines += [
            line for line in (log.read_bytes() if log.is_file() else b"").splitlines(keepends=True) if line not in known
        ]
        mode = (log if log.is_file() else self._own / "HEAD").stat().st_mode
        with replacing(log, self._staging / "reflog") as file:
            file.writelines(lines)
            os.chmod(self._staging / "reflog", mode)
            give_to_owner(os.fsencode(self._staging / "reflog"), os.fsencode(self._own))
        locks.release(ref, self._staging)
