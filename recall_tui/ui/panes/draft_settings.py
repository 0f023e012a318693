"""The model and the permission mode that the draft will be sent with, and the dialogs that change them."""

from collections.abc import Callable
from threading import Event
from typing import TypeVar

from recall_tui.dsh.session_settings import Model, SessionSettings, SettingsClient
from recall_tui.errors import RecallError
from recall_tui.language import tr
from recall_tui.ui.background import LatestOnlyWorker
from recall_tui.ui.keymap import key_for
from recall_tui.ui.screens.dialogs import Choice, Picker
from recall_tui.ui.text import Line, width_of
from recall_tui.ui.widgets.bars import Bar

T = TypeVar("T")

POLL_SECONDS = 2  # They can also be changed in DSH's page.
FULL_ACCESS = "danger-full-access"


class DraftSettings(Bar):
    """It shows only while the user writes, so that browsing makes DSH load no session."""

    def __init__(self) -> None:
        super().__init__()
        self._session = ""
        self._known: SessionSettings | None = None
        self._reading, self._listing = LatestOnlyWorker(self), LatestOnlyWorker(self)
        self._unconfirmed: set[Event] = set()  # The user has not yet seen how these changes ended.
        self.display = False

    def on_mount(self) -> None:
        self.set_interval(POLL_SECONDS, lambda: self.read() if self._reading.may_poll else None)

    def on_resize(self) -> None:
        self._show(self._known)

    def follow(self, session: str) -> None:
        """An empty `session` hides the line."""
        if session != self._session:
            self._session, self.display = session, bool(session)
            self._reading.cancel()
            self._show(None)
            self.read()

    def read(self) -> None:
        if session := self._session:
            self._reading.run(lambda: self._client(session).read(), self._show, lambda _: self._show(None))

    def check_before_sending(self) -> Callable[[], None]:
        """Returns a check for the draft's queue. A message typed ahead must not go out under the old permissions."""
        changes = list(self._unconfirmed)

        def check() -> None:
            if not all(change.is_set() for change in changes):
                raise RecallError(
                    "The draft was not sent, because the change before it failed.",
                    "Check the model and the permission mode, then send it again.",
                )

        return check

    def pick_model(self, session: str) -> None:
        def offer(models: list[Model], now: SessionSettings) -> Picker[Model]:
            same = [model for model in models if model[:2] == now.model[:2]]
            present = now.model if now.model.effort else next(iter(same), None)
            several = len({model.provider for model in models}) > 1
            choices = [Choice(model, _named(model), model.provider if several else "") for model in models]
            note = tr("DSH also makes the model that you choose its default for new sessions.")
            return Picker(tr("Model"), choices, models.index(present) if present in models else 0, note=note)

        self._pick(session, SettingsClient.models, offer, SettingsClient.choose_model)

    def pick_permission(self, session: str) -> None:
        def offer(modes: list[str], now: SessionSettings) -> Picker[str]:
            choices = [Choice(mode, mode, tr("no sandbox") if mode == FULL_ACCESS else "") for mode in modes]
            cursor = modes.index(now.permission) if now.permission in modes else 0
            return Picker(tr("Permission mode"), choices, cursor, note=tr("This applies to this session alone."))

        self._pick(session, SettingsClient.permission_modes, offer, SettingsClient.choose_permission)

    def _pick(
        self,
        session: str,
        options: Callable[[SettingsClient], list[T]],
        offer: Callable[[list[T], SessionSettings], Picker[T]],
        choose: Callable[[SettingsClient, T], SessionSettings],
    ) -> None:
        confirmed = Event()

        def listed(found: tuple[list[T], SessionSettings]) -> None:
            if not found[0]:
                self.app.warn(tr("This DSH offers nothing to choose from."))
            elif self.screen.is_active and session == self._session:
                self.app.push_screen(offer(*found), picked)

        def picked(value: T | None) -> None:
            if value is not None:
                self._reading.cancel()
                self._unconfirmed.add(confirmed)
                # This is the draft's own queue, so a message that is sent next goes out after the change.
                self.app.draft_writes.run(self, lambda: change(value), changed, failed)

        def change(value: T) -> SessionSettings:
            now = choose(self._client(session), value)
            confirmed.set()
            return now

        def changed(now: SessionSettings) -> None:
            self._unconfirmed.discard(confirmed)
            if session == self._session:
                self._reading.cancel()
                self._show(now)

        def failed(error: RecallError) -> None:
            self._unconfirmed.discard(confirmed)
            self.app.report(error)
            self.read()

        self._listing.run(lambda: (options(self._client(session)), self._client(session).read()), listed, failed)

    def _client(self, session: str) -> SettingsClient:
        return SettingsClient(self.app.context.client(), session)

    def _show(self, known: SessionSettings | None) -> None:
        self._known = known
        if known is None:
            self.show([])
            return
        model: Line = [(f" {key_for('choose_model')} ", "key"), (_named(known.model), "muted")]
        mode: Line = [(f" {key_for('choose_permission')} ", "key")] if known.permission else []
        mode.append((f"{known.permission} ", "warn" if known.permission == FULL_ACCESS else "muted"))
        fits = width_of(model + mode) < self.size.width
        self.show([*model, (" ", ""), *mode] if fits else model, [] if fits else mode)


def _named(model: Model) -> str:
    return f"{model.name} · {model.effort}" if model.effort else model.name
