"""Joins the steps in a transcript to what the snapshots know of them."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from recall_tui.dsh import subagents
from recall_tui.dsh.model import DshUnavailable, Message, Session, Step
from recall_tui.recall.context import Context
from recall_tui.snapshots.api.steps import StepStates
from recall_tui.snapshots.model import TurnSummary

OTHER_ATTEMPT = "other attempt"  # It stands in for the number of a step that the session on screen does not hold.


class FoundStep(NamedTuple):
    message_index: int
    steps: list[Step]  # These are all the steps of that message.
    step: Step
    number: str

    @property
    def name(self) -> str:
        return f"{self.message_index + 1}.{self.number}"


def steps_of(context: Context, session: str, messages: Sequence[Message]) -> dict[str, list[Step]]:
    """Returns them by message. While DSH is away, those of subagents are missing."""
    try:
        return context.client().steps(session, messages)
    except DshUnavailable:
        return {message.id: subagents.in_order(message.steps, {}) for message in messages}


def numbered(steps: Sequence[Step]) -> Iterator[tuple[str, Step]]:
    """The steps are in order. The second step inside the third has the number "3.2"."""
    counts: list[int] = []
    for step in steps:
        counts = [*counts, 0][: step.depth + 1]
        counts[-1] += 1
        yield ".".join(map(str, counts)), step


def step_summaries(context: Context, folder: str, steps: Sequence[str]) -> dict[str, TurnSummary]:
    from recall_tui.recall import changes  # It brings in git, which is slow to import.

    return changes.summaries(context, folder, changes.work_of_steps(context, folder, steps))


def find_steps(context: Context, session: str, messages: Sequence[Message], ids: Collection[str]) -> list[FoundStep]:
    """Returns those that are in these messages, in order. It looks no further back than it must."""
    missing, found = set(ids), list[FoundStep]()
    for index, steps in _each_message(context, session, messages, range(len(messages))[::-1] if missing else ()):
        if not missing.isdisjoint(step.id for step in steps):
            found[:0] = [FoundStep(index, steps, step, n) for n, step in numbered(steps) if step.id in missing]
            missing.difference_update(step.id for step in steps)
        if not missing:
            break
    return found


class StepNames:
    """Remembers the numbers of one session's steps, so that moving the cursor asks DSH nothing."""

    def __init__(self, session: str, folder: str) -> None:
        self.session, self._folder = session, folder
        self._known: dict[str, str] = {}
        self._missing: set[str] = set()  # These are not in the session, for as long as it stays as it is.
        self._of_others: dict[str, str] = {}  # These are the missing ones that other attempts ran.
        self._length: tuple[int, ...] = ()

    def of(self, context: Context, messages: Sequence[Message], ids: Collection[str]) -> dict[str, str]:
        """It also names the other steps of their messages, since a confirmation can widen to the whole turn."""
        length = (len(messages), *(len(last.steps) for last in messages[-1:]))
        if length != self._length:
            self._length, self._missing, self._of_others = length, set(), {}
        if new := set(ids) - self._known.keys() - self._missing:
            for index, steps in {
                f.message_index: f.steps for f in find_steps(context, self.session, messages, new)
            }.items():
                self._known |= {step.id: FoundStep(index, steps, step, number).name for number, step in numbered(steps)}
            if missing := new - self._known.keys():
                self._of_others |= dict.fromkeys(self._of_other_attempts(context, missing), OTHER_ATTEMPT)
                self._missing |= missing
        return self._of_others | self._known

    def _of_other_attempts(self, context: Context, missing: set[str]) -> list[str]:
        """While DSH is away, the steps that a fork has inherited are missing too, so nothing can be told."""
        try:
            context.client()
        except DshUnavailable:
            return []
        names = context.queries.conversation_names()
        others = {other for other, name in names.items() if name == names.get(self.session)} - {self.session}
        ran = StepStates(context.queries, self._folder, list(missing)).sessions() if others else {}
        return [step for step, session in ran.items() if session in others]


def what_changed(
    context: Context, session: Session, messages: Sequence[Message], path: str
) -> list[tuple[int, FoundStep | None]]:
    """Returns the steps that changed the path, each with its message's index. An older turn has only the index."""
    from recall_tui.recall import changes

    snapshots = context.queries.message_snapshots(session.cwd, [message.id for message in messages], session.id)
    ids = changes.that_changed(context, list(snapshots.values()), path)
    found: list[tuple[int, FoundStep | None]] = [(at, None) for at, m in enumerate(messages) if m.id in ids]
    found += [(step.message_index, step) for step in find_steps(context, session.id, messages, ids)]
    return sorted(found, key=lambda item: item[0])


def next_notable(
    context: Context, session: Session, messages: Sequence[Message], message_index: int, after: str
) -> FoundStep | None:
    """Returns the next step that went wrong or changed files. Without `after`, the message's first step counts too."""
    from recall_tui.recall import changes

    for index, steps in _each_message(context, session.id, messages, range(message_index, len(messages))):
        ids = [step.id for step in steps]
        later = list(numbered(steps))[ids.index(after) + 1 if after in ids else 0 :]
        works = changes.work_of_steps(context, session.cwd, [step.id for _, step in later])
        for number, step in later:
            if step.went_wrong or (step.id in works and works[step.id].files):
                return FoundStep(index, steps, step, number)
    return None


def _each_message(
    context: Context, session: str, messages: Sequence[Message], indexes: Sequence[int]
) -> Iterator[tuple[int, list[Step]]]:
    """DSH is asked for the subagents' steps once, and only if a message that has any is reached."""
    loaded: dict[str, list[Step]] = {}
    for index in indexes:
        if subagents.delegates((message := messages[index]).steps):
            loaded = loaded or steps_of(context, session, messages)
            yield index, loaded[message.id]
        elif message.steps:
            yield index, subagents.in_order(message.steps, {})
