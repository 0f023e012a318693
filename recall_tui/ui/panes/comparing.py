"""While a point is marked, the manifest and the diff show what differs from it."""

from collections.abc import Callable
from typing import NamedTuple

from recall_tui.errors import Notice
from recall_tui.language import tr
from recall_tui.recall.context import Context
from recall_tui.recall.manifest import Manifest
from recall_tui.snapshots.model import Plan, Skipped
from recall_tui.ui import wording
from recall_tui.ui.keymap import key_for
from recall_tui.ui.panes.changes import ChangesPane
from recall_tui.ui.widgets.lines import set_border_title


class Comparison(NamedTuple):
    key: object  # Two comparisons of the same points have the same key.
    title: str
    load: Callable[[Context], Plan]


class ComparingPane(ChangesPane):
    _comparison: Comparison | None = None

    def compare(self, comparison: Comparison | None) -> None:
        before, self._comparison = self._comparison, comparison
        if (before and before.key) != (comparison and comparison.key):
            self._settled = False
            self._prefetcher.drop()
            self.reload()

    def reload(self, delay: float = 0) -> None:
        if (comparison := self._comparison) is None:
            super().reload(delay)
            return
        context, shown = self.app.context, self.list.given if self._settled else None

        def load() -> Manifest:
            plan = comparison.load(context)
            remarks: list[Notice | Skipped] = [*plan.notices, *plan.skipped]
            return Manifest.of(plan.request.workspace, plan.changes, remarks, git=plan.git, shown=shown)

        self._worker.run(load, self._show, self._show_error)

    def retitle(self) -> None:
        if self._comparison is None:
            super().retitle()
            return
        manifest = self.list.manifest
        count = f": {wording.files(self.list.file_count)}" if manifest.workspace else ""
        hint = self.list.filter_label or f"{key_for('back')} {tr('drops the mark')}"
        set_border_title(self.list, self._comparison.title + count, hint)

    def _diff_title(self) -> str:
        return self._comparison.title if self._comparison else super()._diff_title()

    def _no_changes(self) -> str:
        return tr("No captured file differs.") if self._comparison else super()._no_changes()
