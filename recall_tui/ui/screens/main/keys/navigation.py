"""Moves between the panes, and handles the filter line."""

from recall_tui.ui.panes.manifest import ManifestList
from recall_tui.ui.panes.messages import MessagesPane
from recall_tui.ui.panes.sessions import SessionsPane
from recall_tui.ui.screens.main.keys.base import Keys


class NavigationKeys(Keys):
    def action_next_pane(self) -> None:
        self.layout.cycle(1)

    def action_previous_pane(self) -> None:
        self.layout.cycle(-1)

    def action_show_sessions(self) -> None:
        self.layout.go_to(self.panes.sessions)

    def action_show_messages(self) -> None:
        self.layout.go_to(self.panes.messages)

    def action_show_manifest(self) -> None:
        self.layout.go_to(self.panes.changes.list)

    def action_zoom(self) -> None:
        self.layout.toggle_zoom()

    def action_show_conversation(self) -> None:
        self.layout.go_to(self.panes.conversation)

    def action_write(self) -> None:
        self.layout.go_to(self.panes.draft.editor)

    def action_toggle_view(self) -> None:
        if self.sync.mark:
            self.sync.set_mark(None)
        else:
            self.panes.changes.toggle_view()

    def action_filter(self) -> None:
        self.layout.go_to(self._filtered)
        self.panes.filter.target, self.panes.filter.display = self._filtered, True
        self.panes.filter.value = self._filtered.query_text
        self.screen.set_focus(self.panes.filter, scroll_visible=False)

    async def action_back(self) -> None:
        if self.screen.focused is self.panes.filter:
            await self.panes.filter.catch_up()
        if self.layout.current is self._filtered and (
            self._filtered.query_text or self.screen.focused is self.panes.filter
        ):
            self._filtered.filter("")
            self.layout.go_to(self.layout.current)
        elif self.layout.is_zoomed:
            self.layout.toggle_zoom()
        elif self.sync.mark and self.screen.focused is self.panes.messages:
            self.sync.set_mark(None)
        else:
            self.layout.go_to(self.panes.messages)

    def leave_filter(self) -> None:
        self.follow_filter()
        if isinstance(self._filtered, ManifestList):
            self._filtered.finish_filtering()
        self.layout.go_to(self.layout.current)

    def follow_filter(self) -> None:
        query = self.panes.filter.value
        if self.screen.focused is self.panes.filter and query != self._filtered.query_text:
            self._filtered.filter(query)

    @property
    def _filtered(self) -> SessionsPane | MessagesPane | ManifestList:
        panes = self.panes
        if self.layout.current in (panes.changes.list, panes.changes.diff):
            return panes.changes.list
        return panes.sessions if self.layout.current is panes.sessions else panes.messages
