"""Turns that are recorded as the bridge would record them, and reverts of them, with no DSH."""

from contextlib import contextmanager

from recall_tui.recall.flow import Choices, Flow
from recall_tui.recall.revert import revert_goal
from recall_tui.recall.targets import find_target
from recall_tui.snapshots.model import Selection, SnapshotRequest, ToolCall, Trigger, new_id


def numbered(count=30, **replaced):
    """`numbered(n3="x")` has the lines 1, 2, x, 4 and so on."""
    return "".join(f"{replaced.get(f'n{number}', number)}\n" for number in range(1, count + 1))


class Turn:
    def __init__(self, project, session, with_steps):
        self._project, self._session, self.id = project, session, new_id()
        self._capture(Trigger.TURN_START, with_steps=with_steps)
        self._capture(Trigger.MESSAGE, message=self.id)

    @contextmanager
    def stepping(self):
        call = ToolCall(new_id(), "bash")
        self._capture(Trigger.STEP_START, step=call)
        yield call.id
        self._capture(Trigger.STEP_END, step=call)

    def step(self, items):
        with self.stepping() as step:
            self._project.put(items)
        return step

    def end(self):
        self._capture(Trigger.TURN_END)
        return self.id

    def _capture(self, trigger, **fields):
        turn = f"{self._session}:{self.id}"
        request = SnapshotRequest(str(self._project.root), trigger, self._session, turn=turn, **fields)
        self._project.context.engine.capture(request)


def begin(project, session="one", *, with_steps=True):
    return Turn(project, session, with_steps)


def turn(project, items):
    """Plays a turn of one step, and returns its message's id."""
    running = begin(project)
    running.step(items)
    return running.end()


def offer(project, target, shown_hunks=(), **selection):
    goal = revert_goal(project.context, lambda: find_target(project.context, target, ask_dsh=False), shown_hunks)
    return Flow(project.context, goal).propose(Choices("files", Selection(**selection)))


def revert(project, target, shown_hunks=(), **selection):
    return project.perform(offer(project, target, shown_hunks, **selection).proposal)


def contents(project):
    return {path: item.data.decode() for path, item in project.read().items() if item.kind == "file"}
