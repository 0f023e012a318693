"""What every screen and widget may ask of the app. It imports none of them, so all of them can import it."""

from textual import events
from textual.app import App
from textual.notifications import SeverityLevel
from textual.theme import Theme

from recall_tui import language, log
from recall_tui.errors import Notice, RecallError
from recall_tui.language import tr
from recall_tui.recall.context import Context
from recall_tui.settings import Settings
from recall_tui.ui import keymap, themes, wording
from recall_tui.ui.background import SerialWorker
from recall_tui.ui.text import clean
from recall_tui.ui.type_ahead import TypeAhead


class BaseApp(App[None], inherit_bindings=False):
    folder: str  # The app was started in this folder.
    _styled_with: Theme | None = None

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context
        self.settings = Settings()
        # The queues are separate, so that a long restore or gc never holds up typing, an answer or a stop.
        self.operations = SerialWorker()
        self.draft_writes = SerialWorker()
        self.requests = SerialWorker()
        self.type_ahead = TypeAhead()

    async def on_event(self, event: events.Event) -> None:
        if not self.type_ahead.take(event):
            await super().on_event(event)

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return {"frame": "#808080 60%", "muted": "#808080"}

    def apply(self, chosen: Settings) -> list[RecallError]:
        """A theme or a keymap that cannot be used gives way to the default, and is returned as a problem."""
        self.settings, problems = chosen, []
        language.use(chosen.language)
        try:
            self.apply_theme(themes.load(self.context.home, chosen.theme))
        except RecallError as error:
            self.apply_theme(themes.default())
            problems.append(error)
        try:
            self.set_keymap(keymap.use(chosen.keymap))
        except RecallError as error:
            self.set_keymap(keymap.use({}))
            problems.append(error)
        return problems

    def apply_theme(self, theme: Theme) -> None:
        self.tones = themes.tones(theme)
        self.register_theme(theme)
        self.theme = theme.name
        if not self.is_running:
            self.stylesheet.set_variables(self.get_css_variables())
            self._styled_with = theme

    def refresh_css(self, animate: bool = True) -> None:
        """Textual would parse and apply all styles again for a theme that was set before the start."""
        if self._styled_with is not self.current_theme:
            self._styled_with = self.current_theme
            super().refresh_css(animate)

    def inform(self, text: str, severity: SeverityLevel = "information") -> None:
        self.clear_notifications()
        self._toast(text, severity)

    def warn(self, reason: str) -> None:
        """Tell the user why a key cannot act."""
        self.inform(reason, "warning")

    def report(self, error: RecallError) -> None:
        if error.__cause__ is not None:
            log.failure(self.context.home, "an action in the TUI", error)
        self._toast(wording.explain(error), "error")

    def announce_wait(self, cause: Notice) -> None:
        """Any thread may call this."""
        self._toast(wording.translate_notice(cause), "warning")

    def _toast(self, text: str, severity: SeverityLevel) -> None:
        text = "\n".join(map(clean, text.splitlines()))
        self.notify(text, severity=severity, timeout=3 + len(text) / 12, markup=False)

    def copy(self, text: str) -> None:
        self.copy_to_clipboard(text)
        self.inform(tr("Copied. In tmux, this needs `set -g set-clipboard on`."))

    def copy_to_clipboard(self, text: str) -> None:
        super().copy_to_clipboard(text.encode(errors="replace").decode())
