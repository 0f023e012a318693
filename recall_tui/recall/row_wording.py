"""What the TUI and DSH's page say in a manifest's rows. Each front end lays the words out its own way."""

import posixpath
from typing import NamedTuple

from recall_tui.language import tr
from recall_tui.recall import git_moves, units, wording
from recall_tui.recall.change_tree import Folder, Place, shared_folder
from recall_tui.recall.moves import Item, Move, change_of
from recall_tui.snapshots.model import Change, GitMove, LineCount, Lost, Skipped
from recall_tui.snapshots.reasons import REASON_TEXT

Phrase = tuple[str, str]  # This is a text with its tone.


class Words(NamedTuple):
    action: Phrase
    name: str
    notes: list[Phrase]


def item(row: Item, place: Place, count: LineCount | None, *, is_plan: bool, is_out: bool) -> Words:
    change, action = change_of(row), row.action
    name = _relative(row.path, place) + "/" * change.is_folder
    if isinstance(row, Move):
        if not (place.moved and place.moved.carries(row)):
            name = _arrow(row.gone.path, row.path, place)
        elif row.is_edited:
            action = "modify"
    notes = [(tr("guarded"), "muted")] * change.guarded + [(tr("outside"), "key")] * row.outside
    return Words(_action(action, is_plan=is_plan, is_out=is_out), name, notes + _amount(change, count))


def folder(row: Folder, place: Place, *, is_out: bool) -> Words:
    """Only a moved folder has an action. The last note says how much it holds."""
    notes = [(tr("{count:,} outside", count=row.outside), "key")] * bool(row.outside)
    held = wording.files(len(row.items))
    if not row.source:
        return Words(("", ""), _relative(row.path, place) + "/", [*notes, (held, "muted")])
    if row.edits:
        held = wording.listed([held, tr("{count:,} changed", count=len(row.edits))])
    action = _action("move", is_plan=True, is_out=is_out)
    return Words(action, _arrow(row.source, row.path, place, "/"), [*notes, (held, "muted")])


def remark(row: GitMove | Lost | Skipped) -> Words:
    """Its one note says what becomes of it."""
    if isinstance(row, GitMove):
        fate = wording.translate_notice(git_moves.fate(row)), "good" if row.fate == "restore" else "warn"
        return Words(("git", "info"), wording.translate_notice(git_moves.sentence(row)), [fate])
    if isinstance(row, Lost):
        loss = tr("gone, not saved") if row.gone else tr("changed, not saved")
        return Words((tr("LOST"), "bad"), row.path, [(loss, "bad")])
    return Words((tr("left"), "warn"), row.path, [(wording.translate_notice(REASON_TEXT[row.reason]), "warn")])


def mode_change(change: Change) -> str:
    before, after = change.before, change.after
    if before and after and before.kind == after.kind and before.mode != after.mode:
        return f"{before.mode:o} → {after.mode:o}"
    return ""


def _action(action: str, *, is_plan: bool, is_out: bool) -> Phrase:
    if is_out:
        return tr("skip"), "muted"
    return {
        "modify": (tr("modify"), "warn"),
        "restore": (tr("restore") if is_plan else tr("add"), "good"),
        "delete": (tr("delete"), "bad"),
        "move": (tr("move"), "info"),
    }[action]


def _relative(path: str, place: Place) -> str:
    return path.removeprefix(f"{place.parent}/") if place.parent else path


def _arrow(old: str, new: str, place: Place, end: str = "") -> str:
    """Folders that both paths begin with are named once, as git does it."""
    old, new = posixpath.relpath(f"/{old}", f"/{place.parent}"), _relative(new, place)
    if shared := shared_folder([old, new]):
        return f"{shared}/{{{old[len(shared) + 1 :]} → {new[len(shared) + 1 :]}}}{end}"
    return f"{old}{end} → {new}{end}"


def _amount(change: Change, count: LineCount | None) -> list[Phrase]:
    if count and count.sizes:
        sizes = zip(count.sizes, (change.before, change.after), strict=True)
        return [(" → ".join(units.size(size) for size, entry in sizes if entry), "muted")]
    if count and (count.added or count.removed):
        return wording.line_counts(count.added, count.removed)
    return [(modes, "muted")] if (modes := mode_change(change)) else []
