"""Which paths the user has chosen."""

from recall_tui.snapshots.model import Selection
from recall_tui.snapshots.paths import within


def is_chosen(selection: Selection, path: str) -> bool:
    return (not selection.only or within(path, selection.only)) and not within(path, selection.without)
