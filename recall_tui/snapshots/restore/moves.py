"""Finds the files that a recall must not delete, because the target left them out and they have only moved.

Say `.env` is ignored, and the agent runs `mv .env config.env`. To the snapshots, `config.env` is a new file, and
deleting it would leave the secret under neither name. But it was born before the target was taken, and the target
holds nothing like it, so it stays. An editor that replaces the file wipes out its birth time. So while a left-out
file is gone and has not been found, the files that appeared as it went stay too.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from recall_tui.snapshots.model import Change, Entry, Skipped, SkipReason, Snapshot
from recall_tui.snapshots.paths import ancestors, within
from recall_tui.snapshots.rebuildable import is_rebuildable
from recall_tui.snapshots.restore.file_times import born, is_before, modified
from recall_tui.snapshots.restore.unsaved import Unsaved
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.trees import Tree, compare
from recall_tui.snapshots.workspace import Workspace

_COMPARED_BYTES = 16 << 20  # At most this much is read of the old files, and again of the new, to find renames.


class Moves(NamedTuple):
    staying: Collection[str] = ()
    found: dict[str, list[str]] = {}  # noqa: RUF012  # This maps a left-out path that is gone to where it may be now.


def find_moves(
    workspace: Workspace, target: Snapshot, now: Entry, differences: Sequence[Change], unsaved: Unsaved
) -> Moves:
    if not unsaved:
        return Moves()
    saved = {change.after.oid for change in differences if change.after and change.after.oid}
    at_risk = {c.path: c for c in differences if c.before and c.before.oid and c.before.oid not in saved}
    at_risk = {path: change for path, change in at_risk.items() if not (change.guarded and change.after)}
    at_risk = {path: change for path, change in at_risk.items() if not (change.after and change.after.reason)}
    precious = [item for item in unsaved.gone if not is_rebuildable(unsaved.place(item.path))]
    old = {path for path, change in at_risk.items() if _predates(change, unsaved, by_mtime=bool(precious))}
    folders = _moved_folders(differences, at_risk, unsaved)
    if not unsaved.gone and not ((old or folders) and unsaved.disturbed):
        return Moves()

    present = {change.before.oid for change in differences if change.before}
    missing = [c.after.oid for c in differences if not c.before and c.after and c.after.oid not in present]
    missing = [oid for oid in missing if oid]
    if old and missing and not any(map(_is_small_file, precious)):
        renamed = edited_renames(workspace.objects, missing, [at_risk[path] for path in sorted(old)])
        old, at_risk = old - renamed, {path: change for path, change in at_risk.items() if path not in renamed}
        folders = _moved_folders(differences, at_risk, unsaved)
        could_be_rewritten = not unsaved.gone and len(old) + len(renamed) <= len(missing)
        if could_be_rewritten and all(is_rebuildable(unsaved.place(path)) for path in unsaved.disturbed):
            return Moves()  # Caches change all the time, so a rename with a rewrite is far likelier.
    staying = old | folders | {path for path in at_risk if folders and within(path, folders)}

    hidden = [change.path for change in differences if change.before and change.before.reason and not change.after]
    arrived = staying | {path for path in hidden if is_before(born(unsaved.place(path)), unsaved.time)}
    tops = sorted(path for path in arrived if arrived.isdisjoint(ancestors(path)))
    found = {}
    for item in unsaved.gone:
        if places := [path for path in sorted(arrived) if _resembles(path, item)]:
            found[item.path] = places
        elif len(tops) == len(unsaved.gone) == 1 and not missing and not unsaved.disturbed:
            found[item.path] = tops
        elif item in precious and item.reason is not SkipReason.PROTECTED:
            staying |= {path for path in at_risk if _resembles(path, item)}
            if _is_small_file(item):
                staying |= _appeared_as_it_went(workspace, target, now, item.path, at_risk.values())
    return Moves(staying, found)


def _predates(change: Change, unsaved: Unsaved, *, by_mtime: bool) -> bool:
    """Tells whether the file was elsewhere when the target was taken. An edit in place keeps the birth time too, so
    under a name that the target holds, only an old mtime shows that. A move between disks keeps only the mtime."""
    place = unsaved.place(change.path)
    birth = None if change.after and change.after.oid else born(place)
    return is_before(birth, unsaved.time) or ((by_mtime or birth is None) and is_before(modified(place), unsaved.time))


def _moved_folders(differences: Sequence[Change], at_risk: Collection[str], unsaved: Unsaved) -> set[str]:
    """Returns the old folders under a new name, except those in which most files are saved under another."""
    going = (c.path for c in differences if c.before and c.before.kind == "folder" and c.action != "modify")
    if not (old := {path for path in going if is_before(born(unsaved.place(path)), unsaved.time)}):
        return old
    balance = Counter[str]()
    for change in differences:
        if change.before and change.before.oid:
            balance.update(dict.fromkeys(old.intersection(ancestors(change.path)), 1 if change.path in at_risk else -1))
    return {path for path in old if balance[path] > 0}


def edited_renames(objects: Objects, missing: list[bytes], changes: list[Change]) -> set[str]:
    """As for git, a file counts as renamed if more than half of it is in the files that went missing."""

    def lines_of(oids: list[bytes]) -> dict[bytes, list[bytes]]:
        lines, room = {}, _COMPARED_BYTES
        for oid, size in sorted(objects.sizes(oids).items(), key=lambda item: item[1]):
            if (room := room - size) >= 0:
                lines[oid] = objects.read(oid).splitlines()
        return lines

    known = {line for lines in lines_of(missing).values() for line in lines}
    oids = {change.path: change.before.oid for change in changes if change.before}
    alike = {
        oid
        for oid, lines in lines_of(list(oids.values())).items()
        if sum(len(line) if line in known else -len(line) for line in lines) > 0
    }
    return {path for path, oid in oids.items() if oid in alike}


def _is_small_file(item: Skipped) -> bool:
    """A snapshot does not say whether it left out a file or a folder. A name without a dot is taken for a folder's."""
    if item.reason in (SkipReason.IGNORED, SkipReason.EXCLUDED, SkipReason.OVER_LIMITS):
        return "." in item.path.rpartition("/")[2]
    return item.reason not in (SkipReason.TOO_LARGE, SkipReason.STORE_FULL, SkipReason.PROTECTED, SkipReason.SPECIAL)


def _resembles(path: str, gone: Skipped) -> bool:
    """`config.env` and `.env.old` resemble `.env`."""
    words, old_words = (re.findall(r"[^\W_]+", name.rpartition("/")[2].lower()) for name in (path, gone.path))
    return bool(old_words) and old_words[0] in (words if _is_small_file(gone) else words[:1])


def _appeared_as_it_went(
    workspace: Workspace, target: Snapshot, now: Entry, gone: str, at_risk: Collection[Change]
) -> set[str]:
    """Returns the new files that first show in the same snapshot in which `gone` is first missing."""
    objects, before = workspace.objects, target.root
    for after in [*(row.root for row in workspace.store.catalog.since(target.position) if row.root), now]:
        if after != before and Tree(objects, after).get(gone) is None:
            break
        before = after
    new = {c.path: c.after.oid for c in compare(objects, before, after) if c.after and not (c.before and c.before.oid)}
    oids = set(new.values())
    return {change.path for change in at_risk if change.path in new or (change.before and change.before.oid in oids)}
