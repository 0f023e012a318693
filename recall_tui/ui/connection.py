"""The screen's view of DSH: the sessions, one live transcript and the open asks. It reconnects by itself."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from textual.message_pump import MessagePump

from recall_tui.dsh.model import (
    Approval,
    Disconnected,
    DshUnavailable,
    Event,
    Questions,
    Session,
    SessionsChanged,
    Settled,
    Transcript,
)
from recall_tui.errors import RecallError
from recall_tui.recall import browse
from recall_tui.recall.context import Context
from recall_tui.ui.background import CoalescedCallback, Failed, LatestOnlyWorker, LoopCallback, ignore

if TYPE_CHECKING:
    from recall_tui.dsh.client import Subscription

RETRY_SECONDS = 1


class DshConnection:
    """It is used on the event loop. Its workers open and close the subscriptions, one at a time."""

    def __init__(self, owner: MessagePump, context: Context, changed: Callable[[], object]) -> None:
        self.sessions: list[Session] = []
        self.version = ""  # It is empty while DSH is away.
        self.problem: RecallError | None = None
        self.asks: dict[str, Approval | Questions] = {}
        self._owner, self._context, self._changed = owner, context, changed
        self._connecting, self._listing, self._following = (
            LatestOnlyWorker(owner),
            LatestOnlyWorker(owner),
            LatestOnlyWorker(owner),
        )
        self._events: Subscription | None = None
        self._transcripts: Subscription | None = None
        self._transcript_relay: LoopCallback[Transcript] | None = None
        self._list_again = False
        self._remembering, self._remembered = LatestOnlyWorker(owner), set[Session]()

    @property
    def online(self) -> bool:
        return bool(self.version)

    def connect(self) -> None:
        self._event_relay = listener = LoopCallback[Event](self._owner, self._receive)

        def work() -> tuple[str, list[Session]]:
            client = self._context.client()
            self._events = client.watch(listener)
            return client.version or "?", client.sessions()

        def connected(found: tuple[str, list[Session]]) -> None:
            self.version, self.problem = found[0], None
            self._listed(found[1])

        self._connecting.run(work, connected, self._lose)

    def list_again(self) -> None:
        # A request in flight finishes first. Otherwise a busy DSH could cancel every request with the next one.
        self._list_again = self._listing.busy or not self.online
        if not self._list_again:
            self._listing.run(lambda: self._context.client().sessions(), self._listed, self._lose)

    def follow(self, session: Session, show: Callable[[Transcript], object], failed: Failed) -> None:
        """Follow this session instead of the last. While DSH is away, `show` gets what our own records know."""
        self.stop_following()
        self._transcript_relay = listener = CoalescedCallback[Transcript](self._owner, show)
        online = self.online

        def work() -> Transcript:
            _close(self._transcripts)
            if online:
                with suppress(DshUnavailable):
                    return self._context.client().transcript(session.id)
            return browse.recorded_transcript(self._context, session)

        def subscribe() -> None:
            self._transcripts = self._context.client().follow(session.id, listener)

        def loaded(transcript: Transcript) -> None:
            show(transcript)
            if online:
                self._following.run(subscribe, lambda _: None, failed)

        self._following.run(work, loaded, failed)

    def stop_following(self) -> None:
        if self._transcript_relay:
            self._transcript_relay.close()
        self._following.cancel()

    def close(self) -> None:
        _close(self._events)
        _close(self._transcripts)

    def _remember(self, sessions: list[Session]) -> None:
        """The timeline keeps the list, so that it can be shown while DSH is away."""
        from recall_tui.recall.conversations import learn_list

        learn_list(self._context, [session for session in sessions if session not in self._remembered])
        self._remembered = set(sessions)

    def _listed(self, sessions: list[Session]) -> None:
        self.sessions = sessions
        self._changed()
        self._remembering.run(lambda: self._remember(sessions), ignore, ignore, delay=0.1)
        if self._list_again:
            self.list_again()

    def _receive(self, event: Event) -> None:
        match event:
            case SessionsChanged():
                self.list_again()
            case Disconnected(error):
                self._lose(error)
            case Settled(id):
                self.asks.pop(id, None)
                self._changed()
            case Approval() | Questions():
                self.asks[event.id] = event
                self._changed()

    def _lose(self, error: RecallError) -> None:
        self._event_relay.close()
        self._listing.cancel()
        known = self.sessions

        def work() -> list[Session]:
            _close(self._events)
            self._context.disconnect()
            ids = {session.id for session in known}
            return known + [row for row in browse.recorded_sessions(self._context) if row.id not in ids]

        def wait(sessions: list[Session]) -> None:
            self._owner.set_timer(RETRY_SECONDS, self.connect)
            if str(error) != str(self.problem) or len(sessions) != len(known):
                self.version, self.problem, self.sessions = "", error, sessions
                self.asks.clear()
                self._changed()

        self._connecting.run(work, wait, lambda _: wait(known))


def _close(subscription: "Subscription | None") -> None:
    if subscription is not None:
        subscription.close()
