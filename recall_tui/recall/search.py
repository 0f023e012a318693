"""Searches the messages, answers, commands and changed paths of all sessions.

The text is in DSH, which hands out one session at a time. So the likeliest sessions are read first, and each session's
hits are passed on at once. What a tool read, wrote or printed is never searched: it may be a guarded file's content.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from recall_tui.dsh.model import DshUnavailable, Message, Session, Step
from recall_tui.dsh.tools import ONE_FILE
from recall_tui.errors import RecallError, explained
from recall_tui.recall.browse import matches
from recall_tui.recall.context import Context
from recall_tui.recall.search_hints import SearchHints
from recall_tui.recall.steps import FoundStep, numbered, steps_of
from recall_tui.snapshots.api.search import GuardedEdits, TimelineSearch
from recall_tui.snapshots.model import NotFound

MOST_HITS = 1000
MOST_WORDS = 50
Kind = Literal["message", "answer", "command", "path"]


class Hit(NamedTuple):
    session: Session
    message: Message
    message_index: int
    kind: Kind
    text: str  # For paths, this has one on each line.
    step: FoundStep | None = None

    @property
    def identity(self) -> tuple[str, ...]:
        """It is the same in every fork that shares the message."""
        return self.message.id, self.kind, self.step.step.id if self.step else self.text


class Found(NamedTuple):
    hits: list[Hit]
    searched: int  # This and the next count sessions.
    unreadable: int

    @property
    def is_cut_short(self) -> bool:
        return len(self.hits) >= MOST_HITS


class _Turn(NamedTuple):
    message: Message
    steps: list[Step]  # These include the steps of subagents.


class _Recorded(NamedTuple):
    paths: dict[str, list[str]]
    guarded: GuardedEdits


class Search:
    """It keeps what it has read, so that a changed query asks DSH nothing twice. One thread at a time may use it."""

    def __init__(self, context: Context, sessions: Sequence[Session], workspace: str) -> None:
        self._context = context
        self.sessions = sorted(
            (session for session in sessions if not session.subagent),
            key=lambda session: (session.blank, session.cwd != workspace, -session.updated),
        )
        self._hints = SearchHints(context.home, (session.id for session in self.sessions))
        self._turns: dict[str, list[_Turn]] = {}

    def run(self, query: str) -> Iterator[Found]:
        """Yields all that is found so far after each session, so the caller can show it or stop."""
        words = query.casefold().split()[:MOST_WORDS]
        hits: dict[tuple[str, ...], Hit] = {}
        recorded: dict[str, _Recorded] = {}
        unreadable = 0
        for searched, session in enumerate(self._likeliest_first(words) if words else (), 1):
            try:
                turns = self._read(session.id)
                if session.cwd not in recorded:
                    recorded[session.cwd] = self._recorded(session.cwd, words)
            except DshUnavailable:
                raise
            except RecallError:  # One unreadable log or catalog must not hide the others.
                unreadable += 1
            else:
                for hit in _candidates(session, turns, recorded[session.cwd]):
                    # Forks share messages. Each hit is listed once, in a living session if one has it.
                    known = hits.get(hit.identity)
                    if (known.session.archived and not session.archived) if known else matches(hit.text, words):
                        hits[hit.identity] = hit
            yield (found := Found(list(hits.values())[:MOST_HITS], searched, unreadable))
            if found.is_cut_short:
                return

    def _likeliest_first(self, words: list[str]) -> list[Session]:
        likely = {session.id for session in self.sessions if matches(session.title, words)}
        for folder in {session.cwd for session in self.sessions if session.cwd}:
            with suppress(RecallError), explained():
                likely |= TimelineSearch(self._context.queries, folder).likely_sessions(words)
        hinted = self._hints.likely_sessions(words)
        return sorted(self.sessions, key=lambda session: (session.id not in likely, session.id not in hinted))

    def _read(self, session: str) -> list[_Turn]:
        if session not in self._turns:
            messages = self._context.client().transcript(session).messages
            steps = steps_of(self._context, session, messages)
            self._turns[session] = [_Turn(message, steps[message.id]) for message in messages]
            answers = [output.text for message in messages for output in message.outputs if output.kind == "text"]
            self._hints.note(session, [*(message.text for message in messages), *answers])
        return self._turns[session]

    def _recorded(self, folder: str, words: list[str]) -> _Recorded:
        if folder:
            with suppress(NotFound), explained():  # A folder may have no snapshots at all.
                timeline = TimelineSearch(self._context.queries, folder)
                timeline.catch_up()
                return _Recorded(timeline.changed_paths(words), timeline.guarded_edits())
        return _Recorded({}, GuardedEdits())


def _candidates(session: Session, turns: list[_Turn], recorded: _Recorded) -> Iterator[Hit]:
    """The newest message comes first."""
    for index, (message, steps) in reversed(list(enumerate(turns))):
        place = session, message, index
        yield Hit(*place, "message", message.text)
        if paths := recorded.paths.get(message.id):
            yield Hit(*place, "path", "\n".join(paths))
        withheld = _withheld(steps, recorded.guarded)
        for number, step in numbered(steps):
            found = FoundStep(index, steps, step, number)
            arguments = dict(step.named_arguments)
            if step.tool in ONE_FILE:
                named = arguments.get("file_path") if step.state == "ok" else None
            else:
                named, command = None, arguments.get("command") or arguments.get("code") or ""
                if command and step.id not in withheld and not any(n in command for n in recorded.guarded.names):
                    yield Hit(*place, "command", command, found)
            if path := "\n".join(recorded.paths.get(step.id, ())) or named:
                yield Hit(*place, "path", path, found)
        yield from (Hit(*place, "answer", output.text) for output in message.outputs if output.kind == "text")


def _withheld(steps: list[Step], guarded: GuardedEdits) -> set[str]:
    """A command that changed a guarded file may spell out its content, and so may the program that called it.

    What a running step changes is not known yet.
    """
    withheld = set()
    for step in reversed(steps):
        if step.state == "running" or step.id in guarded.steps or step.id in withheld:
            withheld |= {step.id, step.outer}
    return withheld
