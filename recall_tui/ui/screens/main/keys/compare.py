"""Marking a point, so that the manifest and the diff show what differs from it."""

from recall_tui.language import tr
from recall_tui.ui.screens.dialogs import Choice, Picker
from recall_tui.ui.screens.main import points
from recall_tui.ui.screens.main.keys.base import Keys
from recall_tui.ui.screens.main.points import Point


class CompareKeys(Keys):
    def action_mark(self) -> None:
        point, mark = self.sync.point, self.sync.mark
        if point is None:
            self.app.warn(tr("There is no message under the cursor."))
        else:
            self.sync.set_mark(None if mark and mark.key == point.key else point)

    async def action_mark_other(self) -> None:
        offered = [points.now()]
        if (session := self.sync.session) and session.cwd:
            offered.insert(0, points.end_of(session, self.sync.attempts.at_cursor))

        def picked(point: Point | None) -> None:
            if point:
                self.sync.set_mark(point)

        choices = [Choice(point, point.label) for point in offered]
        await self.app.push_screen(Picker(tr("Mark a point to compare from"), choices), picked)
