"""Finds the steps of a session's subagents. They are in logs of their own, which do not name the call behind them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from math import inf

from recall_tui.dsh.conversation import Conversation
from recall_tui.dsh.errors import CallRejected
from recall_tui.dsh.model import Session, Step
from recall_tui.dsh.tools import DELEGATING

StepsByOuter = Mapping[str, Sequence[Step]]


def delegates(steps: Sequence[Step]) -> bool:
    return any(step.tool in DELEGATING for step in steps)


def find_steps(
    session: str, sessions: Mapping[str, Session], read: Callable[[str], AbstractContextManager[Conversation]]
) -> dict[str, list[Step]]:
    """Return them by the call that set each subagent to work, however deep."""
    with read(session) as conversation:
        own, named = list(conversation.step_log.steps), set(conversation.subagents)
    found: dict[str, list[Step]] = defaultdict(list)
    known = {step.id for step in own}  # A subagent that is a fork begins with its parent's steps.
    # From 0.2.2 on a fork does not name its original, which is still the parent of the subagents in its log.
    originals = {sessions[child].parent for child in named if child in sessions}
    waiting = [(originals.union(_with_originals(session, sessions)), own)]
    while waiting:
        parents, steps = waiting.pop()
        calls = [step for step in steps if step.tool in DELEGATING]
        for child in [row.id for row in sessions.values() if calls and row.subagent and row.parent in parents]:
            # A log that DSH refuses must not hide the others. The outer call still shows what was changed.
            with suppress(CallRejected), read(child) as conversation:
                # From 0.2.3 on the first task comes from the parent agent, and before that as if from a person.
                tasks = sorted(
                    [*((message.time, message.text) for message in conversation.messages), *conversation.tasks]
                )
                theirs = [step for step in conversation.step_log.steps if step.id not in known]
                known.update(step.id for step in theirs)
                waiting.append(({child}, theirs))
                for step in theirs:
                    if outer := step.outer or _call_behind(child, tasks, step, calls):
                        found[outer].append(step._replace(outer=outer))
    return {outer: sorted(steps, key=lambda step: step.time) for outer, steps in found.items()}


def in_order(steps: Sequence[Step], of_subagents: StepsByOuter) -> list[Step]:
    """Put each nested step and each subagent's step after its outer call, and give it its depth."""
    nested: dict[str, list[Step]] = defaultdict(list)
    for step in steps:
        nested[step.outer].append(step)

    def below(outer: str, depth: int) -> Iterator[Step]:
        for step in (*nested.pop(outer, ()), *of_subagents.get(outer, ())):
            yield step._replace(depth=depth) if depth else step
            yield from below(step.id, depth + 1)

    return list(below("", 0))


def _with_originals(session: str, sessions: Mapping[str, Session]) -> Iterator[str]:
    """A fork keeps the calls of its original, but the subagents stay the original's."""
    for _ in sessions:  # The walk is bounded, because a damaged header could make a cycle.
        if session in sessions:
            yield session
            session = sessions[session].parent or ""


def _call_behind(child: str, tasks: Sequence[tuple[float, str]], step: Step, calls: Sequence[Step]) -> str:
    """A call names its subagent's id, or from 0.2.2 on only a name. Then the text of the task tells which it was."""
    earlier = [call for call in calls if call.time <= step.time]
    naming = [call for call in earlier if child in call.output or child in call.arguments]
    running = [call for call in earlier if step.time <= (call.end or inf)]
    given, task = next((each for each in reversed(tasks) if each[0] <= step.time), (0, ""))
    asking = [call for call in earlier if call.time <= given and (words := _words_of(call)) and words in task]
    still_asking = [call for call in asking if call in running]
    return next((found[-1].id for found in (naming, still_asking, asking, running) if found), "")


def _words_of(call: Step) -> str:
    arguments = dict(call.named_arguments)
    return (arguments.get("prompt") or arguments.get("message") or "").strip()
