"""Keeps one session's conversation up to date, fetching only the events that it lacks."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

from recall_tui.dsh.api.dialect import Dialect, Page
from recall_tui.dsh.conversation import Conversation
from recall_tui.dsh.errors import Json, unknown_behaviour
from recall_tui.dsh.model import Transcript

# Page sizes count messages, not events.
CATCH_UP_PAGE = 2
LARGEST_PAGE = 1000


class SessionLog:
    def __init__(self, session: str) -> None:
        self.session = session
        self._lock = RLock()
        self._conversation: Conversation | None = None

    def transcript(self, dialect: Dialect) -> Transcript:
        with self.reading(dialect) as conversation:
            return conversation.transcript(self.session)

    def current(self) -> Transcript:
        """Return the cached transcript without asking DSH. The log must have been read before."""
        with self._lock:
            assert self._conversation is not None
            return self._conversation.transcript(self.session)

    def offer(self, dialect: Dialect, event: Json) -> None:
        """Take an event from a live stream, which may repeat what we hold or come after a gap."""
        with self._lock:
            known = self._conversation
            if known is None or event is None or event["seq"] > known.cursor + 1:
                self._refresh(dialect)
            elif event["seq"] > known.cursor:
                known.apply(event)

    @contextmanager
    def reading(self, dialect: Dialect) -> Iterator[Conversation]:
        """Yield the conversation, up to date. Other threads change it, so do not use it after the block."""
        with self._lock:
            yield self._refresh(dialect)

    def _refresh(self, dialect: Dialect) -> Conversation:
        if (known := self._conversation) and known.cursor >= 0:
            events = self._fetch(dialect, known.cursor, CATCH_UP_PAGE)
            # The last event that we hold comes again. If it differs, DSH has migrated or repaired the log.
            if events and events[0].get("time") == known.cursor_time:
                return _fold(known, events[1:])
        fresh = Conversation(forks_keep_inbox=dialect.forks_keep_inbox)
        self._conversation = _fold(fresh, self._fetch(dialect, 0, LARGEST_PAGE))
        return self._conversation

    def _fetch(self, dialect: Dialect, first: int, size: int) -> list[Json]:
        """Return the events from number `first` on. DSH pages backwards."""
        pages: list[Page] = [dialect.page(self.session, size)]
        while pages[-1].has_more and (oldest := pages[-1].events[0]["seq"]) > first:
            size = min(size * 8, LARGEST_PAGE)
            pages.append(dialect.page(self.session, size, oldest))
            if pages[-1].events[0]["seq"] >= oldest:
                raise unknown_behaviour("its history does not page")
        events = [event for page in reversed(pages) for event in page.events if event["seq"] >= first]
        _check_unbroken(events, first)
        return events


def _check_unbroken(events: list[Json], first: int) -> None:
    if any(event["seq"] != expected for expected, event in enumerate(events, first)):
        raise unknown_behaviour("its history has a gap")


def _fold(conversation: Conversation, events: list[Json]) -> Conversation:
    for event in events:
        conversation.apply(event)
    return conversation
