"""Taking a named snapshot."""

import time
from functools import partial

from recall_tui.language import tr
from recall_tui.recall import named
from recall_tui.snapshots.model import Snapshot
from recall_tui.snapshots.paths import name_some
from recall_tui.ui import wording
from recall_tui.ui.screens.dialogs import Prompt
from recall_tui.ui.screens.main.keys.base import Keys


class SnapshotKeys(Keys):
    async def action_name_snapshot(self) -> None:
        folder, default = self.sync.workspace, wording.timestamp(time.time())

        def take(name: str | None) -> None:
            if name is not None:
                work = partial(named.take, self.app.context, folder, name.strip() or default)
                self.app.operations.run(self.screen, work, self._taken, self.app.report)

        explanation = tr(
            "It saves {folder} as it is now. With no name, it is {name}.", folder=wording.folder(folder), name=default
        )
        await self.app.push_screen(Prompt(tr("Name the snapshot"), explanation), take)

    def _taken(self, snapshot: Snapshot) -> None:
        self.panes.messages.snapshots_changed()
        self.panes.messages.subtitle.flash(tr("Saved as “{name}”.", name=snapshot.name))
        if snapshot.missed:
            self.app.warn(tr("The snapshot lacks {paths}.", paths=name_some([item.path for item in snapshot.missed])))
