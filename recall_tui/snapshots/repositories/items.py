"""One work tree's repository in one snapshot, as the separate things that can move in it.

    Item                        Its value, or None if there is no such thing
    ref HEAD, refs/heads/main   an object id, or `ref: NAME`
    stash ID                    who made it, when, and its message, as a reflog has them
    index PATH                  its entries, with commas between them
    state .git/MERGE_HEAD       `KIND MODE ID` of a file of an open merge, rebase or the like
    file .git/config            the same, of a setting or a hook
    reflog refs/heads/main      its first line, which changes only when entries are erased

So it makes no difference whether a ref is loose, packed or in a reftable.
"""

import os
import re
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from recall_tui.snapshots.git import Git
from recall_tui.snapshots.model import Entry
from recall_tui.snapshots.repositories import index
from recall_tui.snapshots.repositories.keeper import WorkTreeKeys
from recall_tui.snapshots.repositories.probe import scratch_repository
from recall_tui.snapshots.repositories.stored import GitState, StoredDirectory
from recall_tui.snapshots.timeline.edits import dump_entry

STASH = "refs/stash"
SYMBOLIC = "ref: "
REF_FORMAT = f"--format=%(refname) %(if)%(symref)%(then){SYMBOLIC}%(symref)%(else)%(objectname)%(end)"
OBJECT_ID = re.compile(r"\b[0-9a-f]{40}(?:[0-9a-f]{24})?\b")
_STATE = re.compile(
    r"MERGE_\w+|(CHERRY_PICK|REVERT|REBASE)_HEAD|AUTO_MERGE|SQUASH_MSG|BISECT_\w+|(sequencer|rebase-(merge|apply))/.+"
)
_SETTING = re.compile(r"config|description|shallow|hooks/.+|info/(exclude|attributes)")
_OWN_SETTING = re.compile(r"config\.worktree|info/sparse-checkout")
_OWN_REF = re.compile(r"[A-Z_]+|refs/(bisect|worktree|rewritten)/.+")  # Each worktree has its own of these.
_PACKED = re.compile(r"^([0-9a-f]+) (.+)$", re.MULTILINE)
_REFLOG = re.compile(r"^[0-9a-f]+ ([0-9a-f]+) (.+)$", re.MULTILINE)
_STASH_FORMAT = ("log", "--walk-reflogs", "--date=raw", "--format=%H %gn <%ge> %gd%x09%gs", STASH, "--")


class Item(NamedTuple):
    kind: Literal["ref", "stash", "index", "state", "file", "reflog"]
    name: str

    @property
    def goes_with_head(self) -> bool:
        """An open operation makes sense only together with the HEAD that it has."""
        return self.kind == "state" or (self.kind == "ref" and _OWN_REF.fullmatch(self.name) is not None)

    @property
    def is_shared(self) -> bool:
        """All the worktrees of a repository have the same one."""
        if self.kind == "file":
            return not self.name.endswith(("/config.worktree", "/info/sparse-checkout"))
        return self.kind == "stash" or (self.kind in ("ref", "reflog") and not _OWN_REF.fullmatch(self.name))


HEAD = Item("ref", "HEAD")


class Unreadable(Exception):
    """The snapshot lacks this repository, or git could not have used it as it was."""


class View:
    def __init__(self, state: GitState, keys: WorkTreeKeys, scratch: Path, objects_folders: list[str]) -> None:
        """`objects_folders` have the repository's objects. git lists the refs of a reftable only with those at hand."""
        own, shared = state.directory(keys.own), state.directory(keys.shared)
        if (
            own is None
            or shared is None
            or own.has_unreadable_index
            or not all(map(shared.files.get, ("refs", "objects")))
        ):
            raise Unreadable
        self.state, self.keys, self.own, self.shared = state, keys, own, shared
        self._scratch, self._objects_folders = scratch, objects_folders
        self._is_reftable = shared.files.get("reftable/tables.list") is not None
        if not (head := self.ref("HEAD")) or not (head.startswith(SYMBOLIC) or OBJECT_ID.fullmatch(head)):
            raise Unreadable

    def value(self, item: Item) -> str | None:
        match item.kind:
            case "ref":
                return self.ref(item.name)
            case "stash":
                return self.stashes.get(item.name)
            case "index":
                return _joined(self._index.get(os.fsencode(item.name)))
            case "reflog":
                log = self.reflog(item.name)
                return os.fsdecode(self.shared.objects.read(log.oid).partition(b"\n")[0]) or None if log else None
        directory, key = (
            (self.own, self.keys.own) if item.name.startswith(f"{self.keys.own}/") else (self.shared, self.keys.shared)
        )
        entry = directory.files.get(item.name.removeprefix(f"{key}/"))
        return dump_entry(entry) if entry and entry.kind != "folder" else None

    def ref(self, name: str) -> str | None:
        if self._is_reftable:
            return self._reftable[0].get(name)
        loose = (self.own if _OWN_REF.fullmatch(name) else self.shared).read(name)
        return os.fsdecode(loose).strip() if loose is not None else self._packed.get(name)

    def refs(self, *folders: str) -> dict[str, str]:
        """Returns the object ids of the refs in these folders."""
        names = {*self._reftable[0]} if self._is_reftable else {*self._packed}
        names |= {path for folder in folders for path, entry in self.shared.walk(folder) if entry.kind == "file"}
        values = {name: self.ref(name) for name in names if name.startswith(tuple(f"{folder}/" for folder in folders))}
        return {name: value for name, value in values.items() if value and OBJECT_ID.fullmatch(value)}

    @cached_property
    def commit(self) -> str | None:
        head = self.ref("HEAD") or ""
        return self.ref(head.removeprefix(SYMBOLIC)) if head.startswith(SYMBOLIC) else head

    @cached_property
    def stashes(self) -> dict[str, str]:
        """The oldest comes first."""
        if self._is_reftable:
            return self._reftable[1]
        return dict(_REFLOG.findall(os.fsdecode(self.shared.read(f"logs/{STASH}") or b"")))

    @property
    def shallow(self) -> Item:
        return Item("file", f"{self.keys.shared}/shallow")

    def reflog(self, name: str) -> Entry | None:
        entry = (self.own if _OWN_REF.fullmatch(name) else self.shared).files.get(f"logs/{name}")
        return entry if entry and entry.kind == "file" else None

    def reflog_path(self, name: str) -> str:
        return f"{self.keys.own if _OWN_REF.fullmatch(name) else self.keys.shared}/logs/{name}"

    @cached_property
    def open_operation(self) -> str:
        """Returns the git command that is under way, if one is."""
        signs = {
            "rebase-apply/applying": "am",
            "rebase-apply": "rebase",
            "rebase-merge": "rebase",
            "MERGE_HEAD": "merge",
            "REVERT_HEAD": "revert",
            "CHERRY_PICK_HEAD": "cherry-pick",
            "sequencer": "cherry-pick",
            "BISECT_START": "bisect",
        }
        return next((word for path, word in signs.items() if self.own.files.get(path) or self.ref(path)), "")

    def branches_elsewhere(self, leaving: Collection[str]) -> set[str]:
        """Returns the branches that the repository's other worktrees have checked out, or are rebasing."""
        shared, branches = self.keys.shared, set()
        others = [key for key in self.state.entries if key.rpartition("/")[0] == f"{shared}/worktrees"]
        is_bare = re.search(rb"(?im)^\s*bare\s*=\s*true", self.shared.read("config") or b"")
        for key in {*others, *([] if is_bare else [shared])} - {self.keys.own, *leaving}:
            branches |= self.branches_of(key)
        return branches

    def branches_of(self, key: str) -> set[str]:
        if (directory := self.state.directory(key)) is None:
            return set()
        head = self._list_reftable(directory)[0].get("HEAD") if self._is_reftable else directory.read("HEAD")
        names = [head, *(directory.read(f"rebase-{how}/head-name") for how in ("merge", "apply"))]
        return {os.fsdecode(name).strip().removeprefix(SYMBOLIC) for name in names if name}

    def differences(self, later: "View") -> Iterator[tuple[Item, str | None, str | None]]:
        for item in dict.fromkeys(self._suspects(later)):
            if (before := self.value(item)) != (after := later.value(item)):
                yield item, before, after
        mine, theirs = self.own.index_pieces, later.own.index_pieces
        old, new = (index.parse(self.own.objects.read_all(pieces)) for pieces in (mine - theirs, theirs - mine))
        for path in sorted(old.keys() | new.keys()):
            if old.get(path) != new.get(path):
                yield Item("index", os.fsdecode(path)), _joined(old.get(path)), _joined(new.get(path))

    def _suspects(self, later: "View") -> Iterator[Item]:
        shared = self.shared.differing(later.shared)
        own = shared if self.keys.own == self.keys.shared else self.own.differing(later.own)
        refs = {path for path in {*shared, *own} if path == "HEAD" or path.startswith("refs/")}
        if self._is_reftable or later._is_reftable:
            refs |= {name for view in (self, later) for name in (view._reftable[0] if view._is_reftable else ())}
        if "packed-refs" in shared:
            refs |= {name for name, _ in self._packed.items() ^ later._packed.items()}
        yield from (Item("ref", name) for name in sorted(refs - {STASH, "ORIG_HEAD"}))
        yield from (Item("stash", oid) for oid in (*self.stashes, *later.stashes))
        yield from (Item("state", f"{self.keys.own}/{path}") for path in own if _STATE.fullmatch(path))
        yield from (Item("file", f"{self.keys.own}/{path}") for path in own if _OWN_SETTING.fullmatch(path))
        yield from (Item("file", f"{self.keys.shared}/{path}") for path in shared if _SETTING.fullmatch(path))
        logs = (path.removeprefix("logs/") for path in {*shared, *own} if path.startswith("logs/"))
        yield from (Item("reflog", name) for name in sorted(logs) if name != STASH)

    @cached_property
    def _index(self) -> dict[bytes, list[bytes]]:
        return index.parse(self.own.objects.read_all(self.own.index_pieces))

    @cached_property
    def _packed(self) -> dict[str, str]:
        return {name: oid for oid, name in _PACKED.findall(os.fsdecode(self.shared.read("packed-refs") or b""))}

    @cached_property
    def _reftable(self) -> tuple[dict[str, str], dict[str, str]]:
        refs, stashes = self._list_reftable(self.shared)
        if self.keys.own != self.keys.shared:
            refs = {name: value for name, value in refs.items() if not _OWN_REF.fullmatch(name)}
            refs |= self._list_reftable(self.own)[0]
        return refs, stashes

    def _list_reftable(self, directory: StoredDirectory) -> tuple[dict[str, str], dict[str, str]]:
        files = {path: directory.read(path) or b"" for path, _ in directory.walk("reftable")}
        files["objects/info/alternates"] = b"\n".join(map(os.fsencode, self._objects_folders))
        git = Git(scratch_repository(self._scratch, sha256=self.shared.is_sha256, files=files))
        code, listing = git.attempt("for-each-ref", "--include-root-refs", REF_FORMAT)
        refs = parse_refs(listing)
        if branch := os.fsdecode(git.attempt("symbolic-ref", "-q", "HEAD")[1]).strip():  # It may have no commit yet.
            refs["HEAD"] = SYMBOLIC + branch
        return ({}, {}) if code else (refs, list_stashes(git))


def parse_refs(listing: bytes) -> dict[str, str]:
    """Takes what `git for-each-ref` prints in `REF_FORMAT`."""
    return {
        name: value for name, _, value in (line.partition(" ") for line in os.fsdecode(listing).split("\n")) if name
    }


def list_stashes(git: Git) -> dict[str, str]:
    """The oldest comes first."""
    rows = (line.partition(" ") for line in reversed(os.fsdecode(git.attempt(*_STASH_FORMAT)[1]).split("\n")) if line)
    return {oid: re.sub(r"\S*stash@\{(.*?)\}\t", r"\1\t", rest, count=1) for oid, _, rest in rows}


def _joined(entries: list[bytes] | None) -> str | None:
    return b",".join(entries).decode() if entries else None
