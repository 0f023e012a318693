"""Draws the rows of a manifest."""

import posixpath

from recall_tui.errors import Notice
from recall_tui.language import tr
from recall_tui.recall import consequences, git_moves, units
from recall_tui.recall.change_tree import Folder, Place, shared_folder
from recall_tui.recall.moves import Item, Move, change_of
from recall_tui.snapshots.model import Change, GitMove, LineCount, Lost, Skipped, SkipReason
from recall_tui.snapshots.reasons import REASON_TEXT
from recall_tui.ui import wording
from recall_tui.ui.keymap import key_for
from recall_tui.ui.panes.manifest_model import CommitRow
from recall_tui.ui.text import Line, Span, padded, shortened, spread, width_of

IN, OUT, PARTLY, NO_CHOICE = ("✓ ", "good"), ("· ", "muted"), ("◐ ", "warn"), ("", "")
WORD = 8  # An action's word takes this many cells.


def remark(row: Notice | GitMove | CommitRow | Lost | Skipped, width: int) -> Line:
    if isinstance(row, Notice):
        return spread([("! ", "warn"), (wording.translate_notice(row), "warn")], [], width)
    if isinstance(row, GitMove):
        going = row.fate == "restore"
        fate = shortened(wording.translate_notice(git_moves.fate(row)), width // 2)
        text = wording.translate_notice(git_moves.sentence(row))
        left = [IN if going else OUT, (padded("git", WORD), "info"), (text, "")]
        return spread(left, [(f" {fate}", "good" if going else "warn")], width)
    if isinstance(row, CommitRow):
        return spread([(" " * (WORD + 4) + row.text, "muted")], [], width)
    if isinstance(row, Lost):
        fate = shortened(tr("gone, not saved") if row.gone else tr("changed, not saved"), width // 2)
        return _row([("! " + padded(tr("LOST"), WORD), "bad")], row.path, "bad", [(f" {fate}", "bad")], width)
    reason = shortened(tr(REASON_TEXT[row.reason].template), width // 2)
    return _row([("! " + padded(tr("left"), WORD), "warn")], row.path, "muted", [(f" {reason}", "warn")], width)


def overridden(row: Skipped, width: int) -> Line:
    word = tr("delete") if row.reason is SkipReason.GUARDED_NEW else tr("restore")
    return _row([IN, (padded(word, WORD), "warn")], row.path, "", [(" " + tr("guarded"), "muted")], width)


def folder(row: Folder, place: Place, tick: Span, is_open: bool, width: int) -> Line:
    """Its totals and its outside changes show even while it is folded."""
    lead = [tick, ("  " * place.depth + ("▽ " if is_open else "▷ "), "muted")]
    right = [(" " + tr("{count:,} outside", count=row.outside) if row.outside else "", "key")]
    name, summary = _relative(row.path, place) + "/", wording.files(len(row.items))
    if row.source:
        lead.append((tr("skip") + " ", "muted") if tick == OUT else (tr("move") + " ", "info"))
        name = _arrow(row.source, row.path, place, "/")
        if row.edits:
            summary = wording.listed([summary, tr("{count:,} changed", count=len(row.edits))])
    elif not is_open and tick in (IN, NO_CHOICE):
        detail = _totals(row, is_plan=tick == IN)
        summary = detail if width_of([*lead, *right, (f"{name} {detail}", "")]) <= width else summary
    right.append((" " + summary, "muted"))
    name = shortened(name, width - width_of(lead + right))
    return spread([*lead, (name, "muted" if tick == OUT else "strong")], right, width)


def about(row: Folder, *, is_plan: bool) -> str:
    """The diff pane shows this for a folder."""
    keys = {name: key_for(name) for name in ("right", "left", "choose", "toggle_path", "select_only")}
    keys |= {name: key_for(name) for name in ("select_all", "select_none")}
    lines = [tr("From {path}", path=row.source + "/")] * bool(row.source) + [_totals(row, is_plan=is_plan), ""]
    lines.append(tr("{right} unfolds it, {left} folds it, and {choose} shows its diffs.", **keys))
    if is_plan:
        lines.append(tr("{toggle_path} takes it out or puts it back. {select_only} keeps only it.", **keys))
        lines.append(tr("{select_all} puts all files in, and {select_none} takes all out.", **keys))
    return "\n".join(lines)


def _totals(row: Folder, *, is_plan: bool) -> str:
    phrases = consequences.to_do(row.totals) if is_plan else consequences.done(row.totals)
    return wording.listed(map(wording.translate_notice, phrases))


def item(row: Item, place: Place, tick: Span, count: LineCount | None, step: str, width: int) -> Line:
    change, action = change_of(row), row.action
    name = _relative(row.path, place) + "/" * change.is_folder
    if isinstance(row, Move):
        if not (place.moved and place.moved.carries(row)):
            name = _arrow(row.gone.path, row.path, place)
        elif row.is_edited:
            action = "modify"
    word, tone = {
        "modify": (tr("modify"), "warn"),
        "restore": (tr("add") if tick == NO_CHOICE else tr("restore"), "good"),
        "delete": (tr("delete"), "bad"),
        "move": (tr("move"), "info"),
    }[action]
    word, tone = (tr("skip"), "muted") if tick == OUT else (word, tone)
    right = [
        (" " + tr("guarded") if change.guarded else "", "muted"),
        (" " + tr("outside") if row.outside else "", "key"),
    ]
    right += _amount(change, count)
    if step:
        right.append((" " + tr("step {name}", name=step), "muted"))
    lead = [tick, ("  " * place.depth + padded(word, WORD), tone)]
    return _row(lead, name, "muted" * (tick == OUT), right, width)


def mode_change(change: Change) -> str:
    before, after = change.before, change.after
    if before and after and before.kind == after.kind and before.mode != after.mode:
        return f"{before.mode:o} → {after.mode:o}"
    return ""


def _relative(path: str, place: Place) -> str:
    return path.removeprefix(f"{place.parent}/") if place.parent else path


def _arrow(old: str, new: str, place: Place, end: str = "") -> str:
    """Folders that both paths begin with are named once, as git does it."""
    old, new = posixpath.relpath(f"/{old}", f"/{place.parent}"), _relative(new, place)
    if shared := shared_folder([old, new]):
        return f"{shared}/{{{old[len(shared) + 1 :]} → {new[len(shared) + 1 :]}}}{end}"
    return f"{old}{end} → {new}{end}"


def _row(lead: Line, path: str, tone: str, right: Line, width: int) -> Line:
    path = shortened(path, width - width_of(lead + right))
    above, slash, name = ("", "", path) if " → " in path else path.rpartition("/")
    return spread([*lead, (above + slash, "muted" if name else tone), (name, tone)], right, width)


def _amount(change: Change, count: LineCount | None) -> Line:
    if count and count.sizes:
        sizes = [units.size(size) for size, entry in zip(count.sizes, change[1:3], strict=True) if entry]
        return [(" " + " → ".join(sizes), "muted")]
    if count and (count.added or count.removed):
        return wording.lines_changed(count.added, count.removed)
    return [(f" {modes}" if (modes := mode_change(change)) else "", "muted")]
