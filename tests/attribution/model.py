"""What "Who changed it" in docs/safety.md promises, worked out from a plain record of what happened.

The record is a list of moments. The gap after each has the work that was going on in it, and `Record.verdict` says
whether that makes the gap a session's own. A new kind of work needs a `Work` and perhaps a rule there; a new kind of
operation needs a function like `Record.recalls` that returns the plans which would be right.
"""

import itertools
from dataclasses import dataclass, field
from typing import NamedTuple

from tests.attribution.texts import Conflict, merge

KEPT, CONFLICT = "outside change kept", "conflicts with an outside change"
OWN, OUTSIDE = frozenset([True]), frozenset([False])
EITHER = OWN | OUTSIDE  # The docs leave the case open.


@dataclass(eq=False)
class Session:
    name: str
    messages: list = field(default_factory=list)  # These are moments, and a fork shares its parent's.
    past: list = field(default_factory=list)  # This is the work that it did or took over, in that order.
    conversation: object = field(default_factory=object)  # Our own forks share it.
    family: object = field(default_factory=object)  # DSH's forks share this too.


@dataclass(eq=False)
class Work:
    kind: str  # It is "turn", "subagent", "job" or "operation".
    session: Session
    name: str = ""
    parent: "Work | None" = None  # This turn started the subagent or the job.
    messages: list = field(default_factory=list)
    end_lost: bool = False


@dataclass(eq=False)
class Moment:
    files: dict
    working: tuple  # This work goes on until the next moment.
    snapshot: str = ""
    message: str = ""
    stored: bool = True  # The snapshot was taken, and has not been deleted.
    punctual: bool = True  # The snapshot was neither late nor a failure.


class Plan(NamedTuple):
    changes: dict  # For each path, it has the new version and whether the change is flagged as outside.
    left: dict  # For each path, it has the reason.


class Record:
    def __init__(self):
        self.moments = []

    def verdict(self, session, start, end):
        """Whether the gap between two neighbouring moments is the session's own."""
        turns = [work for work in start.working if work.kind != "job"]  # What a job writes between turns is outside.
        if not (turns and start.punctual and end.punctual):
            return OUTSIDE
        claims = [_claim(session, work, start) for work in start.working]
        if OUTSIDE in claims or len({work.session for work in start.working}) > 1:
            return OUTSIDE
        return EITHER if EITHER in claims or all(work.end_lost for work in turns) else OWN

    def recalls(self, session, target, now, keep):
        """Every plan that would be right. There is one, unless the docs leave a gap open."""
        spans = list(self._spans(session, target, now))
        for owned in itertools.product(*(verdict for _, _, verdict in spans)):
            history = [(start, end, own) for (start, end, _), own in zip(spans, owned, strict=True)]
            paths = {path for start, _, _ in spans for path in start.files} | set(now)
            yield plan(now, target.files, {path: outside_edits(path, history) for path in paths}, keep)

    def _spans(self, session, target, now):
        """Only stored snapshots tell when a file changed, so the gaps between two of them are judged together."""
        moments = [*self.moments[self.moments.index(target) :], Moment(now, ())]
        start, verdict = target, OWN
        for earlier, later in itertools.pairwise(moments):
            verdict = frozenset(a and b for a in verdict for b in self.verdict(session, earlier, later))
            if later.stored:
                if start.files != later.files:
                    yield start, later, verdict
                start, verdict = later, OWN


def _claim(session, work, moment):
    if work.kind == "operation":
        if work.session.conversation is session.conversation:
            return OWN
        return EITHER if work.session.family is session.family else OUTSIDE
    if work not in session.past:
        return OUTSIDE
    if work.session.conversation is session.conversation:
        return OWN
    # Across a fork made by DSH, only the turns whose messages the session still has are sure to be inherited.
    turn = work.parent or work
    whole = all(message in session.messages for message in turn.messages)
    return OWN if whole and turn in moment.working else EITHER


def is_operation(moment):
    return any(work.kind == "operation" for work in moment.working)


def outside_edits(path, history):
    """The outside edits that the path's last version holds, each as the versions before and after."""
    edits, held = [], {}
    for start, end, own in history:
        before, after = start.files.get(path), end.files.get(path)
        held[before] = edits
        if before != after and not own:
            edits = [*edits, (before, after)]
        elif is_operation(start):
            edits = held.get(after, edits)  # A version that comes back has the outside edits that it had.
    return edits


def undo(before, after, now, keep):
    """An undo touches only what its operation moved. Whatever has happened to that since is outside."""
    moved = {path for path in before | after if now.get(path) != before.get(path) != after.get(path)}
    edits = {path: [(after.get(path), now.get(path))] for path in moved if after.get(path) != now.get(path)}
    return plan(now, now | {path: before.get(path) for path in moved}, edits, keep)


def plan(now, then, edits, keep):
    result = Plan({}, {})
    for path in now | then | edits:
        wanted = then.get(path)
        try:
            for before, after in edits.get(path, []) if keep else []:
                wanted = merge(wanted, before, after)
        except Conflict:
            result.left[path] = CONFLICT
            continue
        if wanted != now.get(path):
            result.changes[path] = wanted, bool(edits.get(path))
        elif wanted != then.get(path):
            result.left[path] = KEPT
    return result


def applied(plan, now):
    files = now | {path: version for path, (version, _) in plan.changes.items()}
    return {path: item for path, item in files.items() if item is not None}
