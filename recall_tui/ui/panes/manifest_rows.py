"""Draws the rows of a manifest."""

from recall_tui.errors import Notice
from recall_tui.language import tr
from recall_tui.recall import consequences, row_wording
from recall_tui.recall.change_tree import Folder, Place
from recall_tui.recall.manifest import CommitRow
from recall_tui.recall.moves import Item
from recall_tui.recall.ticks import Tick
from recall_tui.snapshots.model import GitMove, LineCount, Lost, Skipped, SkipReason
from recall_tui.ui import wording
from recall_tui.ui.keymap import key_for
from recall_tui.ui.text import Line, Span, padded, shortened, spread, width_of

IN, OUT, PARTLY, NO_CHOICE = ("✓ ", "good"), ("· ", "muted"), ("◐ ", "warn"), ("", "")
MARKS: dict[Tick, Span] = {"in": IN, "out": OUT, "partly": PARTLY}
WORD = 8  # An action's word takes this many cells.


def remark(row: Notice | GitMove | CommitRow | Lost | Skipped, width: int, *, is_plan: bool) -> Line:
    if isinstance(row, Notice):
        return spread([("! ", "warn"), (wording.translate_notice(row), "warn")], [], width)
    if isinstance(row, CommitRow):
        return spread([(" " * (WORD + 4) + row.text, "muted")], [], width)
    (word, tone), name, ((fate, fate_tone),) = row_wording.remark(row)
    spare = width - width_of([(f"! {padded(word, WORD)}{name}  ", "")])
    right = [(" " + shortened(fate, max(width // 2, spare)), fate_tone)]
    if isinstance(row, GitMove):
        left = [(padded(word, WORD), tone), (name, "")]
        if not is_plan:  # Nothing would act on it, so it neither stays nor goes back.
            return spread(left, [], width)
        return spread([IN if row.fate == "restore" else OUT, *left], right, width)
    return _row([("! " + padded(word, WORD), tone)], name, "bad" if isinstance(row, Lost) else "muted", right, width)


def overridden(row: Skipped, width: int) -> Line:
    word = tr("delete") if row.reason is SkipReason.GUARDED_NEW else tr("restore")
    return _row([IN, (padded(word, WORD), "warn")], row.path, "", [(" " + tr("guarded"), "muted")], width)


def folder(row: Folder, place: Place, tick: Span, is_open: bool, width: int) -> Line:
    """Its totals and its outside changes show even while it is folded."""
    lead = [tick, ("  " * place.depth + ("▽ " if is_open else "▷ "), "muted")]
    (word, tone), name, (*notes, (summary, _)) = row_wording.folder(row, place, is_out=tick == OUT)
    right = wording.spaced(notes)
    if word:
        lead.append((f"{word} ", tone))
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


def item(row: Item, place: Place, tick: Span, count: LineCount | None, maker: str, width: int) -> Line:
    (word, tone), name, notes = row_wording.item(row, place, count, is_plan=tick != NO_CHOICE, is_out=tick == OUT)
    right = wording.spaced(notes)
    if maker:
        right.append((" " + maker, "muted"))
    lead = [tick, ("  " * place.depth + padded(word, WORD), tone)]
    return _row(lead, name, "muted" * (tick == OUT), right, width)


def _row(lead: Line, path: str, tone: str, right: Line, width: int) -> Line:
    path = shortened(path, width - width_of(lead + right))
    above, slash, name = ("", "", path) if " → " in path else path.rpartition("/")
    return spread([*lead, (above + slash, "muted" if name else tone), (name, tone)], right, width)
