"""Git's patch for one file, coloured and numbered."""

import re
from typing import NamedTuple

from rich.cells import cell_len

from recall_tui.recall.context import Context
from recall_tui.snapshots.model import Change
from recall_tui.ui import wording
from recall_tui.ui.background import Lane
from recall_tui.ui.keymap import key_for
from recall_tui.ui.language import tr
from recall_tui.ui.panes.manifest import mode_change
from recall_tui.ui.text import Line
from recall_tui.ui.widgets.lines import LineView, entitle

WIDEST = 2000  # of a line, in characters: minified files have lines of megabytes
LONG_PATH = 40  # a longer one may be cut in the manifest and in the title
_HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)")
_TONES = {"+": "added", "-": "removed", " ": "", "\\": "muted"}


class DiffLine(NamedTuple):
    text: str
    tone: str
    number: int = 0


class Diff(NamedTuple):
    lines: list[DiffLine]
    digits: int = 0
    widest: int = 0


class DiffPane(LineView):
    def __init__(self, id: str | None = None) -> None:
        super().__init__(id)
        self._diff = Diff([])
        self._change: Change | None = None
        self._lane = Lane(self)

    def show_change(self, workspace: str, change: Change, delay: float = 0) -> None:
        if change == self._change:
            return
        self._change, context = change, self.app.context

        def loaded(diff: Diff) -> None:
            self._show(change.path, diff)

        self._lane.run(
            lambda: _load(context, workspace, change),
            loaded,
            lambda error: self.show_remark(change.path, wording.explain(error), "bad"),
            delay=delay,
        )

    def show_remark(self, title: str, text: str = "", tone: str = "muted") -> None:
        self._lane.cancel()
        self._change = None
        self.set_placeholder(text, tone)
        self._show(title, Diff([]))

    def _show(self, title: str, diff: Diff) -> None:
        self._diff, widest = diff, diff.widest + diff.digits + 2
        entitle(self, title, f"{key_for('left')} {key_for('right')}" if widest > self.size.width > 0 else "")
        self.scroll_to(0, 0, animate=False, force=True)
        self.set_extent(len(diff.lines), widest)

    def line(self, index: int, width: int) -> Line:
        text, tone, number = self._diff.lines[index]
        return [(f" {number or '':>{self._diff.digits}} ", "muted"), (text, tone)]

    def backdrop(self, index: int) -> str:
        tone = self._diff.lines[index].tone
        return tone if tone in ("added", "removed") else ""


def _load(context: Context, workspace: str, change: Change) -> Diff:
    from recall_tui.recall import changes

    remarks = [tr("Mode {modes}", modes=modes)] if (modes := mode_change(change)) else []
    lines = [] if change.is_folder else _parse(changes.patch(context, workspace, [change]).decode(errors="replace"))
    if not lines:
        count = None if change.is_folder else changes.line_counts(context, workspace, [change]).get(change.path)
        if count and count.sizes:
            before, after = map(wording.size, count.sizes)
            remarks.append(tr("Binary file, {before} → {after}", before=before, after=after))
        elif not remarks:
            remarks.append(tr("An empty folder") if change.is_folder else tr("An empty file"))
    remarks[:0] = [change.path] if cell_len(change.path) > LONG_PATH else []
    lines[:0] = [DiffLine(remark, "info") for remark in remarks]
    widest = max(
        len(text) if text.isascii() and "\t" not in text else cell_len(text.expandtabs(4)) for text, *_ in lines
    )
    return Diff(lines, len(str(max(line.number for line in lines))), widest)


def _parse(patch: str) -> list[DiffLine]:
    lines = []
    old = new = 0
    in_hunk = False
    for text in patch.split("\n"):
        sign = text[:1]
        if sign == "@" and (hunk := _HUNK.match(text)):
            old, new, in_hunk = int(hunk[1]), int(hunk[2]), True
            lines.append(DiffLine(text[:WIDEST], "info"))
        elif in_hunk := in_hunk and sign in _TONES:
            number = 0 if sign == "\\" else old if sign == "-" else new
            lines.append(DiffLine(text if len(text) <= WIDEST else text[:WIDEST] + "…", _TONES[sign], number))
            old, new = old + (sign in "- "), new + (sign in "+ ")
    return lines
