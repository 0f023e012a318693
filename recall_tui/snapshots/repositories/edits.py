"""Turns a ledger into the edit of a repository that is safe to make, and the reasons why the rest stays."""

import os
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from recall_tui.errors import Notice, notice
from recall_tui.snapshots.paths import ancestors
from recall_tui.snapshots.repositories.actions import Edit, Values
from recall_tui.snapshots.repositories.items import HEAD, OBJECT_ID, SYMBOLIC, Item
from recall_tui.snapshots.repositories.ledger import Ledger
from recall_tui.snapshots.repositories.probe import Probe
from recall_tui.snapshots.storage.kept_objects import KeptObjects

MOVED_SINCE = notice("somebody else has moved it")
NOT_KEPT = notice("its objects were not kept")
_REMOTE = notice("it follows a remote")
_IN_WORKTREE = notice("it is checked out in another worktree")
_IN_THE_WAY = notice("something that stays depends on it, or is in its way")
_NEW_FORMAT = notice("the repository's format has changed since")
_SHALLOW = notice("it marks where the fetched history ends")
_FORMAT = re.compile(
    rb"(?im)^\s*(repositoryformatversion|objectformat|refstorage|worktreeconfig|partialclone\w*|promisor)\b.*"
)


class Verdict(NamedTuple):
    edit: Edit
    staying: dict[Item, Notice]
    pruned: bool  # The repository has lost objects that it had.


class EditPlanner:
    def __init__(self, ledger: Ledger, probe: Probe, kept: KeptObjects, leaving: Collection[str]) -> None:
        """`leaving` are the keys of the git directories that the operation removes."""
        self._ledger, self._now, self._probe, self._kept, self._leaving = ledger, ledger.now, probe, kept, leaving
        self._values: Values = {}
        self._staying: dict[Item, Notice] = {}

    def plan(self) -> Verdict:
        ledger = self._ledger
        for item, value in ledger.last.items():
            if (goal := ledger.goal(item)) != value and not (item.kind == "reflog" and goal is None):
                self._values[item] = value, goal
            elif item in ledger.theirs and value != ledger.first[item]:
                self._staying[item] = MOVED_SINCE
        self._leave_refs()
        self._leave_a_new_format()
        # The remotes' refs stay, and without this file git would look for parents that it never fetched.
        self._leave(self._now.shallow, _SHALLOW)
        head = self._final(HEAD) or ""
        commit = self._final(Item("ref", head.removeprefix(SYMBOLIC))) if head.startswith(SYMBOLIC) else head
        self._fit_index_to(commit)
        reflogs = self._reflogs()
        gone = {name for view in ledger.sources for name in view.shared.object_files(without=self._now.shared)}
        pruned = bool(gone) and self._has_lost_objects(gone)
        if pruned and not all(map(self._kept.has, gone)):
            reflogs, gone = {}, set()
            for item in list(self._values) if self._probe.missing(set(self._needed())) else ():
                self._leave(item, NOT_KEPT)
        deleted = [item.name for item, (_, new) in self._values.items() if item.kind == "ref" and new is None]
        present = {self._now.reflog_path(name): log.oid.hex() for name in deleted if (log := self._now.reflog(name))}
        object_files = sorted(map(os.fsdecode, gone)) if pruned else []
        edit = Edit(self._now.keys, self._values, self._stashes(), (present, reflogs), object_files, commit)
        return Verdict(edit, self._staying, pruned)

    def _has_lost_objects(self, gone: set[bytes]) -> bool:
        """These object files have gone, which may only mean that git has repacked them. Git LFS never does that."""
        if any(name.startswith(b"lfs/") for name in gone):
            return True
        missing = self._probe.missing({*self._needed(), *self._kept.sample(gone)})
        if missing and all(map(self._kept.has, gone)):  # A partial clone also names objects that it never had.
            missing -= self._probe.missing(missing, even_if_kept=False)
        return bool(missing)

    def _final(self, item: Item) -> str | None:
        return self._values[item][1] if item in self._values else self._now.value(item)

    def _leave(self, item: Item, reason: Notice) -> None:
        if self._values.pop(item, None):
            self._staying[item] = reason

    def _leave_refs(self) -> None:
        refs = [item for item in self._values if item.kind in ("ref", "reflog")]
        elsewhere = self._now.branches_elsewhere(self._leaving) | self._ledger.lent if refs else set()
        for item in refs:
            if item.name.startswith(("refs/remotes/", "refs/prefetch/")):
                self._leave(item, _REMOTE)
            elif item.name in elsewhere:
                self._leave(item, _IN_WORKTREE)
        # git cannot have both a branch `a` and a branch `a/b`.
        if new := [item for item, (old, _) in self._values.items() if item.kind == "ref" and old is None]:
            present = self._now.refs(*{"/".join(item.name.split("/")[:2]) for item in new})
            taken = {name for name in present if self._values.get(Item("ref", name), ("", ""))[1] is not None}
            folders = {folder for name in taken for folder in ancestors(name)}
            for item in new:
                if item.name in folders or not taken.isdisjoint(ancestors(item.name)):
                    self._leave(item, _IN_THE_WAY)
        # HEAD must not end on a branch that has gone, or that another worktree has.
        if HEAD in self._values and (branch := self._branch()):
            is_gone = self._would_be_unborn(branch) and self._now.value(branch) is None
            for item in list(self._values) if is_gone or branch.name in elsewhere else ():
                if item.goes_with_head:
                    self._leave(item, _IN_THE_WAY)
        if (branch := self._branch()) and self._would_be_unborn(branch):
            self._leave(branch, _IN_THE_WAY)

    def _would_be_unborn(self, branch: Item) -> bool:
        """A branch may be without a commit if HEAD was on it in just that state, as before the first commit."""
        was_so = any(view.ref("HEAD") == SYMBOLIC + branch.name and not view.commit for view in self._ledger.sources)
        return self._final(branch) is None and not was_so

    def _branch(self) -> Item | None:
        head = self._final(HEAD) or ""
        return Item("ref", head.removeprefix(SYMBOLIC)) if head.startswith(SYMBOLIC) else None

    def _leave_a_new_format(self) -> None:
        """With its old config, git could not read a repository that has been converted since."""
        config = Item("file", f"{self._now.keys.shared}/config")
        if config in self._values:
            texts = map(self._content, self._values[config])
            harmless = None if self._keeps_a_worktree_config() else b"worktreeconfig"
            present, earlier = (
                [line[0].strip() for line in _FORMAT.finditer(text) if line[1].lower() != harmless] for text in texts
            )
            if self._values[config][0] and present != earlier:
                self._leave(config, _NEW_FORMAT)

    def _keeps_a_worktree_config(self) -> bool:
        """git reads such a file only if the config says so, as it does after `git sparse-checkout`."""
        state, shared = self._now.state, self._now.keys.shared
        return any(
            directory.files.get("config.worktree") and Item("file", f"{key}/config.worktree") not in self._values
            for key in state.entries
            if shared in (key, key.rpartition("/worktrees/")[0]) and (directory := state.directory(key))
        )

    def _fit_index_to(self, commit: str | None) -> None:
        """What was not staged must not come to be. If a commit stays, its files stay in the index as it has them."""
        ledger, settled = self._ledger, set()
        for base, includes_theirs in ((ledger.their_commit, True), (ledger.first_view.commit, False)):
            for path, (old, new) in self._probe.differences(base, commit).items():
                item = Item("index", path)
                if item in settled or (item in ledger.theirs and not includes_theirs):
                    continue
                present = ledger.last.get(item, goal := ledger.goal(item))
                if plain(goal) == old or (plain(present) == new and not includes_theirs):
                    settled.add(item)
                    if plain(present) == new:
                        self._values.pop(item, None)
                    else:
                        self._values[item] = present, new and f"{(goal or 'H')[0]} {new} 0"

    def _reflogs(self) -> dict[str, str]:
        """A ref that comes back gets its reflog back, and so does one whose entries were erased."""
        found = {}
        for (kind, name), (old, _) in self._values.items():
            is_wanted = (kind == "reflog" or (kind == "ref" and old is None)) and self._final(Item("ref", name))
            logs = (view.reflog(name) for view in reversed(self._ledger.sources))
            if is_wanted and (log := next(filter(None, logs), None)):
                found[self._now.reflog_path(name)] = log.oid.hex()
        return found

    def _stashes(self) -> tuple[dict[str, str], dict[str, str]]:
        if not any(item.kind == "stash" for item in self._values):
            return {}, {}
        order = dict.fromkeys(oid for view in (*self._ledger.sources, self._now) for oid in view.stashes)
        return self._now.stashes, {oid: line for oid in order if (line := self._final(Item("stash", oid)))}

    def _needed(self) -> Iterator[str]:
        """Yields the objects that the repository will refer to directly."""
        yield from (oid for name, oid in self._now.refs("refs").items() if Item("ref", name) not in self._values)
        for (kind, name), (_, value) in self._values.items():
            if value and kind == "stash":
                yield name
            elif value and kind == "state" and name.endswith("HEAD"):
                yield from OBJECT_ID.findall(os.fsdecode(self._content(value)))
            elif value and kind in ("ref", "index") and " 160000 " not in value:  # That object is a submodule's.
                yield from OBJECT_ID.findall(value)

    def _content(self, value: str | None) -> bytes:
        return self._now.shared.objects.read(bytes.fromhex(value[-40:])) if value else b""


def plain(value: str | None) -> str | None:
    """Returns an index item's `MODE ID`, as a commit would have it. A conflict equals nothing that a commit has."""
    return value[2:-2] if value and value.endswith(" 0") and value[0] != "I" else value
