"""Makes the manifest of a message or a step, and that of the message above before the cursor gets there."""

from textual.message_pump import MessagePump

from recall_tui.errors import Notice
from recall_tui.recall import preview
from recall_tui.recall.context import Context
from recall_tui.recall.manifest import Manifest
from recall_tui.recall.steps import StepNames
from recall_tui.snapshots.model import Skipped
from recall_tui.ui.background import LatestOnlyWorker, ignore
from recall_tui.ui.panes.selected import SelectedMessage

REST_SECONDS = 0.15
MOST_PREFETCHED = 200  # A plan with more changes could keep the recorder from a snapshot, for a key that never comes.


class Prefetcher:
    """What it holds is as recent as the manifest on screen, since each new one of those drops it."""

    def __init__(self, owner: MessagePump) -> None:
        self._worker = LatestOnlyWorker(owner)
        self._ready: dict[tuple[str, str], Manifest] = {}

    def start(self, context: Context, selected: SelectedMessage, names: StepNames, shown: Manifest) -> None:
        self.drop()
        if selected.step or selected.named or not selected.message_index or not shown.fingerprint:
            return
        above = selected._replace(message_index=selected.message_index - 1)

        def work() -> dict[tuple[str, str], Manifest]:
            from recall_tui.recall import changes

            if len(shown.changes) + len(changes.work_at(context, above.target(context)).files) > MOST_PREFETCHED:
                return {}
            return {above.identity: load(context, above, names, turn_view=False, shown=None)}

        self._worker.run(work, self._ready.update, ignore, delay=REST_SECONDS)

    def take(self, selected: SelectedMessage) -> Manifest | None:
        found = self._ready.get(selected.identity)
        self.drop()
        return found

    def drop(self) -> None:
        self._worker.cancel()
        self._ready.clear()


def load(
    context: Context, selected: SelectedMessage, names: StepNames, turn_view: bool, shown: Manifest | None
) -> Manifest:
    """Return `shown` itself if nothing has changed, so that the pane need not be drawn again."""
    target = selected.target(context)
    if turn_view and not selected.named:
        from recall_tui.recall import changes

        work = changes.work_at(context, target)
        workspace = preview.usable(target.snapshot).workspace
        moved = changes.git_moves_of(context, workspace, work)
        manifest = Manifest.of(workspace, work.files, changes.remarks_on(work), git=moved, shown=shown)
    else:
        plan = preview.manifest(context, target)
        remarks: list[Notice | Skipped] = [*plan.notices, *plan.skipped]
        manifest = Manifest.of(
            plan.request.workspace, plan.changes, remarks, plan.fingerprint, plan.lost, plan.git, shown=shown
        )
    makers = {change.by for change in manifest.changes if change.by}
    manifest = manifest._replace(step_names=names.of(context, selected.messages, makers))
    return shown if shown is not None and shown == manifest else manifest
