"""Says in git's own words what has moved in a repository that stays."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from recall_tui.errors import Notice, notice
from recall_tui.snapshots.model import GitMove
from recall_tui.snapshots.paths import name_some
from recall_tui.snapshots.repositories.edits import MOVED_SINCE, NOT_KEPT, Verdict, plain
from recall_tui.snapshots.repositories.items import HEAD, SYMBOLIC, Item
from recall_tui.snapshots.repositories.ledger import Ledger
from recall_tui.snapshots.repositories.probe import Probe

_WITH_COMMITS = 12  # Each ref whose commits are listed costs a few processes.
_DETAILS = 200


class Report:
    """Every move that can go back has the fate `restore`. The caller changes that if the user has not asked for it."""

    def __init__(self, ledger: Ledger, verdict: Verdict, probe: Probe, *, only_own: bool = False) -> None:
        self._ledger, self._verdict, self._probe = ledger, verdict, probe
        self._values, self._now, self._first = verdict.edit.values, ledger.now, ledger.first_view
        self._asked = 0
        # Each row has an item, its value before and after the move, and why it stays if it does.
        self._rows: dict[str, list[tuple[Item, str | None, str | None, Notice | None]]] = defaultdict(list)
        for item, (present, goal) in self._values.items():
            self._rows[item.kind].append((item, goal, present, None))
        for item in sorted(ledger.theirs.keys() | verdict.staying.keys()):
            after = ledger.goal(item) if item in self._values else ledger.last[item]
            is_fetched = item.name.startswith(("refs/remotes/", "refs/prefetch/")) or item == self._now.shallow
            is_fetch = is_fetched and item not in ledger.own
            before = ledger.first[item]
            if after != before and not is_fetch and (item in ledger.own or not only_own):
                before = left if (left := ledger.left_at.get(item, before)) != after else before
                self._rows[item.kind].append((item, before, after, verdict.staying.get(item, MOVED_SINCE)))

    def moves(self) -> list[GitMove]:
        found = [*self._operation(), *self._refs(), *self._index(), *self._stashes(), *self._rest()]
        paths = [item.name for item in self._values if item.kind == "index"]
        if paths and not any(move.fate == "restore" for move in found):
            text = notice("changed in the index: {paths}", paths=name_some(paths, 3))
            found.append(self._move("index", "changed", text, None, details=paths))
        return found

    def _move(self, kind: Any, name: str, text: Notice, reason: Notice | None, **more: Any) -> GitMove:
        more["details"] = tuple(more.get("details", ()))[:_DETAILS]
        fate: Any = "leave" if reason else "restore"
        return GitMove(self._now.keys.dot_git, kind, name, text, fate, reason, outside=reason == MOVED_SINCE, **more)

    def _operation(self) -> Iterator[GitMove]:
        rows = [row for row in (*self._rows["state"], *self._rows["ref"]) if row[0].goes_with_head and row[0] != HEAD]
        reason = None if any(why is None for *_, why in rows) else next((why for *_, why in rows), None)
        if rows and (command := self._now.open_operation):
            text = notice("a {command} is left open", command=f"git {command}")
            yield self._move("operation", command, text, reason, must_choose=not reason and command != "bisect")
        elif rows and (command := self._first.open_operation):
            yield self._move(
                "operation", command, notice("the open {command} was ended", command=f"git {command}"), reason
            )

    def _refs(self) -> Iterator[GitMove]:
        for item, before, after, reason in self._rows["ref"]:
            if item.goes_with_head and item != HEAD:
                continue
            kind = {"refs/heads": "branch", "refs/tags": "tag"}.get("/".join(item.name.split("/")[:2]), "ref")
            added, dropped, pushed = (
                self._commits(item, before, after) if kind == "branch" or item == HEAD else ([], [], 0)
            )
            bare, then, now = _bare(item.name), _short(before), _short(after)
            name = {"branch": notice("branch {name}", name=bare), "tag": notice("tag {name}", name=bare)}.get(
                kind, bare
            )
            if after is None:
                text = notice("deleted {name} (was {then})", name=name, then=then)
            elif before is None:
                text = notice("new {name} at {now}", name=name, now=now)
            elif dropped and item != HEAD:
                text = notice("{name} was reset from {then} to {now}", name=name, then=then, now=now)
            else:
                text = notice("{name} has moved from {then} to {now}", name=name, then=then, now=now)
            details = [*(f"+ {line}" for line in added), *(f"- {line}" for line in dropped)]
            yield self._move(
                "head" if item == HEAD else kind,
                bare,
                text,
                reason,
                before=before,
                after=after,
                details=details,
                pushed=pushed,
            )

    def _commits(self, item: Item, before: str | None, after: str | None) -> tuple[list[str], list[str], int]:
        """Returns the commits that the ref gained, those that it lost, and how many of the first a remote has."""
        self._asked += 1
        before, after = (None if value and value.startswith(SYMBOLIC) else value for value in (before, after))
        if self._asked > _WITH_COMMITS or not (before or after):
            return [], [], 0
        is_move = before and after and item != HEAD
        known = (
            [before]
            if is_move
            else [before, self._first.commit, *self._first.refs("refs/heads", "refs/remotes").values()]
        )
        added = self._probe.commits(after, known)
        dropped = self._probe.commits(before, [after] if is_move else [after, *self._now.refs("refs/heads").values()])
        unpushed = self._probe.commits(after, [*known, *self._remotes]) if added and self._remotes else added
        return added, dropped, len(added) - len(unpushed)

    @cached_property
    def _remotes(self) -> list[str]:
        return list(self._now.refs("refs/remotes").values())

    def _index(self) -> Iterator[GitMove]:
        """What has changed in the index only because HEAD has moved goes without saying."""
        paths = {item.name for item, *_ in self._rows["index"]}
        committed = self._probe.entries(self._now.commit, paths)
        earlier = (
            committed if self._first.commit == self._now.commit else self._probe.entries(self._first.commit, paths)
        )
        groups: dict[tuple[str, bool], list[str]] = defaultdict(list)
        reasons = {}
        for item, before, after, reason in self._rows["index"]:
            if reason and item in self._values:
                continue
            if after and not after.endswith(" 0"):
                what = "conflict"
            elif plain(after) != committed.get(item.name):
                what = "staged"
            elif plain(before) != earlier.get(item.name) and plain(before) != plain(after):
                what = "unstaged"
            else:
                continue
            groups[what, reason is None].append(item.name)
            reasons[what, reason is None] = reason
        for group, names in groups.items():
            text = {
                "conflict": notice("in conflict: {paths}", paths=name_some(names, 3)),
                "staged": notice("staged: {paths}", paths=name_some(names, 3)),
                "unstaged": notice("no longer staged: {paths}", paths=name_some(names, 3)),
            }[group[0]]
            yield self._move("index", group[0], text, reasons[group], details=names)

    def _stashes(self) -> Iterator[GitMove]:
        for item, before, after, reason in self._rows["stash"]:
            message = (after or before or "").partition("\t")[2]
            text = (
                notice("new stash: {message}", message=message)
                if after
                else notice("dropped stash: {message}", message=message)
            )
            yield self._move("stash", item.name, text, reason, before=before and item.name, after=after and item.name)

    def _rest(self) -> Iterator[GitMove]:
        for item, _, after, reason in self._rows["file"]:
            text = notice("changed {path}", path=item.name) if after else notice("deleted {path}", path=item.name)
            yield self._move("file", item.name, text, reason)
        edit = self._verdict.edit
        if erased := [
            _bare(item.name)
            for item, *_, reason in self._rows["reflog"]
            if not reason
            and self._now.value(Item("ref", item.name))
            and self._now.reflog_path(item.name) in edit.reflogs[1]
        ]:
            yield self._move(
                "reflog",
                "",
                notice("reflog entries were erased: {names}", names=name_some(erased, 3)),
                None,
                details=erased,
            )
        if self._verdict.pruned:
            yield self._move(
                "objects", "", notice("objects were pruned or deleted"), None if edit.object_files else NOT_KEPT
            )


def _bare(ref: str) -> str:
    return ref.removeprefix("refs/heads/").removeprefix("refs/tags/")


def _short(value: str | None) -> str:
    if value and value.startswith(SYMBOLIC):
        return _bare(value.removeprefix(SYMBOLIC))
    return (value or "")[:7]
