"""Which paths the user has chosen."""

from collections.abc import Callable

from recall_tui.snapshots.model import Selection
from recall_tui.snapshots.paths import within


def chooser(selection: Selection) -> Callable[[str], bool]:
    """Returns a test whose cost does not grow with the number of paths that are ticked or unticked."""
    only, without = set(selection.only), set(selection.without)
    return lambda path: (not only or within(path, only)) and not (without and within(path, without))
