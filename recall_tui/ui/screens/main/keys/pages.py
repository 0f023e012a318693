"""Opens the other screens, and quits. A screen is imported on first use, to keep the start quick."""

from recall_tui.ui import setup
from recall_tui.ui.screens.main.keys.base import Keys


class PageKeys(Keys):
    async def action_full_diff(self) -> None:
        await self.panes.changes.open_diff()

    async def action_exclusions(self) -> None:
        from recall_tui.ui.screens.exclusions import ExclusionsScreen

        await self.app.push_screen(ExclusionsScreen(self.sync.workspace))

    async def action_storage(self) -> None:
        from recall_tui.ui.screens.storage import StorageScreen

        await self.app.push_screen(StorageScreen(self.sync.connection.sessions))

    async def action_settings(self) -> None:
        from recall_tui.ui.screens.settings import SettingsScreen

        await self.app.push_screen(SettingsScreen())

    async def action_theme(self) -> None:
        from recall_tui.ui.screens.settings import pick_theme

        await pick_theme(self.app)

    def action_start_dsh(self) -> None:
        setup.offer_dsh(self.app, asked_for=True)

    def action_install(self) -> None:
        setup.offer_bridge(self.app)

    def action_quit(self) -> None:
        self.app.exit()
