"""The keys that work where the user is."""

from collections.abc import Container

from recall_tui.language import tr
from recall_tui.recall.wording import status_meaning
from recall_tui.ui.actions import GROUPS
from recall_tui.ui.keymap import keys_for, shown
from recall_tui.ui.panes.messages import MARKERS
from recall_tui.ui.panes.named_snapshots import MARKER
from recall_tui.ui.screens.dialogs import Note
from recall_tui.ui.text import Line, padded, paragraph


class HelpScreen(Note):
    def __init__(self, live: Container[str]) -> None:
        lines: list[Line] = []
        for group in GROUPS.values():
            if actions := [action for action in group.actions if action.id in live]:
                lines += [[], paragraph(tr(group.title), "title")]
            for action in actions:
                keys = " ".join(map(shown, keys_for(action.id)))
                lines.append(paragraph(tr(action.description), lead=(padded(f" {keys} ", 16), "key")))
        if "recall" in live:
            lines += [[], paragraph(tr("Snapshots"), "title")]
            lines += [
                paragraph(status_meaning(status), lead=(padded(f" {mark}", 16), tone))
                for status, (mark, tone) in MARKERS.items()
            ]
            lines.append(paragraph(tr("A named snapshot"), lead=(padded(f" {MARKER}", 16), "accent")))
        super().__init__(tr("Keys"), lines[1:])
