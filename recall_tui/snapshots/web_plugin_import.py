"""Copies in the snapshots of the web plugin, and guards restores from them. Its stores are only read."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from recall_tui.errors import RecallError
from recall_tui.files import read_text
from recall_tui.locations import Home
from recall_tui.snapshots.capture import policy
from recall_tui.snapshots.capture.ignore_files import read_rules
from recall_tui.snapshots.capture.matching import Matcher, takes_out
from recall_tui.snapshots.git import Git
from recall_tui.snapshots.model import Change, Entry, SkipReason, Snapshot, SnapshotStatus, Trigger, new_id
from recall_tui.snapshots.paths import ancestors, canonical, parent_of
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.store import Store
from recall_tui.snapshots.storage.trees import Tree
from recall_tui.snapshots.user_repo import ignore_config
from recall_tui.system.flushing import sync_folder

_PLUGIN_FILE_LIMIT = 100 << 20
_UNKNOWN = Entry("skipped", reason=SkipReason.UNKNOWN)


class Source(NamedTuple):
    folder: Path
    workspace: str

    @property
    def git_dir(self) -> Path:
        return self.folder / "git" / ".git"


def sources(home: Home, workspace: str | None) -> Iterator[Source]:
    """Returns one workspace's stores, or else all that are in a known place or in the current folder."""
    here = canonical(workspace or ".")
    in_workspace, *bases = policy.plugin_folders(home, here)
    found = [Source(in_workspace, here)]
    for path in (path for base in bases for path in base.glob("*/root.txt")):
        with suppress(RecallError):
            if os.path.isabs(root := read_text(path).strip("\n")):
                found.append(Source(path.parent, canonical(root)))
    return (s for s in found if (s.git_dir / "objects").is_dir() and (workspace is None or s.workspace == here))


def copy_in(source: Source, store: Store) -> int:
    """Under the store's lock. Returns how many were new; one that we have, or had, is not."""
    shape = "--format=%(refname:lstrip=2) %(objectname) %(tree) %(committerdate:unix)"
    tags = [
        line.split()
        for line in Git(source.git_dir).run("for-each-ref", shape, "refs/tags/snap-*").decode().splitlines()
    ]
    known = {snapshot.name for snapshot in store.catalog.imported()}
    own = store.catalog.of_messages([tag[0].removeprefix("snap-") for tag in tags])
    known |= {f"snap-{snapshot.message}" for snapshot in own if snapshot.status is not SnapshotStatus.FAILED}
    new = [tag for tag in tags if len(tag) == 4 and tag[0] not in known]
    if not new:
        return 0
    ours = set(store.catalog.commits().values())
    feed = [tag[1] for tag in new] + [f"^{tag[1]}" for tag in tags if bytes.fromhex(tag[1]) in ours]
    alternate = json.dumps(str(source.git_dir / "objects"), ensure_ascii=False)  # Quotes protect a colon.
    Git(store.git_dir, env={"GIT_ALTERNATE_OBJECT_DIRECTORIES": alternate}).run(
        "pack-objects",
        "--quiet",
        "--revs",
        "--window=0",
        str(store.packs / "pack"),
        feed="\n".join(feed).encode() + b"\n",
    )
    sync_folder(store.packs)
    sessions = _sessions(source)
    with store.catalog.transaction():
        for name, commit, tree, when in sorted(new, key=lambda tag: int(tag[3])):
            message = "" if name.startswith("snap-pre-rollback-") else name.removeprefix("snap-")
            snapshot = Snapshot(
                new_id(), store.workspace, 0, int(when), Trigger.IMPORTED, SnapshotStatus.LATE,
                Entry("folder", 0o700, bytes.fromhex(tree)), sessions.get(message, ""), message, name=name,
            )  # fmt: skip
            store.catalog.add(snapshot, bytes.fromhex(commit))
        excluded = os.fsdecode(read_rules(source.git_dir / "info" / "exclude")).splitlines()
        store.catalog.set_meta("plugin exclusions", [*store.catalog.meta("plugin exclusions", []), *excluded])
    store.sync_tags()
    return len(new)


def spare_uncertain(
    store: Store, objects: Objects, target: Snapshot, now: Tree, differences: list[Change]
) -> list[Change]:
    """It does not say what it left out, and knows only two modes: delete nothing in doubt, and widen nothing."""
    assert target.root is not None
    deletions = [
        change for change in differences if change.after is None and change.before and not change.before.reason
    ]
    doubtful = _ignored_then(store, objects, Tree(objects, target.root), deletions)
    filled = {parent_of(change.path) for change in differences}
    for path, before, *_ in deletions:
        assert before is not None
        nested = any(now.get(f"{folder}/.git") is not None for folder in ancestors(path))
        if before.kind == "folder":
            unseen = path not in filled
        else:
            unseen = os.lstat(os.path.join(store.workspace, path)).st_size > _PLUGIN_FILE_LIMIT
        if nested or unseen:
            doubtful.add(path)
    careful = (
        change._replace(after=_UNKNOWN if change.path in doubtful else _no_wider(change)) for change in differences
    )
    return [change for change in careful if change.before != change.after]


def _no_wider(change: Change) -> Entry | None:
    before, after = change.before, change.after
    if after is None or after.kind not in ("file", "folder"):
        return after
    if before is None or before.kind != after.kind:
        return after._replace(mode=after.mode & 0o700)
    return after._replace(mode=before.mode if after.mode & 0o100 else before.mode & ~0o111)


def _ignored_then(store: Store, objects: Objects, then: Tree, deletions: list[Change]) -> set[str]:
    paths = [change.path for change in deletions]
    with store.scratch_folder() as scratch:
        tree = Path(scratch, "tree")
        for folder in {"", *(folder for path in paths for folder in ancestors(path))}:
            (tree / folder).mkdir(parents=True, exist_ok=True)
            entry = then.get(f"{folder}/.gitignore".lstrip("/"))
            if entry is not None and entry.kind == "file":
                (tree / folder / ".gitignore").write_bytes(objects.read(entry.oid))
        shared = read_rules(ignore_config(Git(store.git_dir, user_config=True), Path(store.workspace)).excludes_file)
        excluded = os.fsencode("\n".join(store.catalog.meta("plugin exclusions", [])))
        Path(scratch, "shared").write_bytes(shared + b"\n" + excluded + b"\n")
        matcher = Matcher(store.git_dir, tree, Path(scratch, "shared"))
        try:
            matches = matcher.match([os.fsencode(path) for path in paths])
        finally:
            matcher.close()
    return {path for path, match in zip(paths, matches, strict=True) if takes_out(match)}


def _sessions(source: Source) -> dict[str, str]:
    """The index is rewritten in place and may be torn; the tags are the truth, and this only adds to them."""
    try:
        return {
            str(row["id"]): str(row["sessionId"] or "") for row in json.loads(read_text(source.folder / "index.json"))
        }
    except (RecallError, ValueError, KeyError, TypeError):
        return {}
