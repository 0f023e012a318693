"""A real DSH with the bridge, whose model does what the caller says, one step at a time."""

import uuid
from collections import defaultdict
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from queue import Empty, SimpleQueue

import psutil

from benchmarks.programs import Failure, until
from recall_tui.demo.launcher import ScratchDsh
from recall_tui.demo.runtime import bundled_runtime
from recall_tui.demo.script import Call, Say, ScriptStep
from recall_tui.demo.scripted_model import ModelRequest, ScriptedModel
from recall_tui.dsh.connect import connect
from recall_tui.dsh.install import install

STEP_SECONDS = 180  # longer than the bridge holds a tool


class _Puppet(ScriptedModel):
    """Says when a session asks for a step, and waits to be told the answer."""

    def __init__(self) -> None:
        super().__init__()
        self.asked: dict[str, SimpleQueue[None]] = defaultdict(SimpleQueue)
        self.answers: dict[str, SimpleQueue[ScriptStep]] = defaultdict(SimpleQueue)

    def answer(self, request: ModelRequest) -> list[ScriptStep]:
        answers = self.answers[request.session]
        self.asked[request.session].put(None)
        return [answers.get(timeout=2 * STEP_SECONDS)]


class Agent(ExitStack):
    """A turn is `begin`, any number of `call`s, and `finish`. Each session may be driven from a thread of its own."""

    def __init__(self, folder: Path, environment: Mapping[str, str] | None = None, *, bridge: bool = True) -> None:
        super().__init__()
        with ExitStack() as starting:
            self._model = _Puppet()
            starting.callback(self._model.close)
            dsh = ScratchDsh(bundled_runtime(), folder, self._model.url, environment=environment)
            if bridge:
                install(dsh.home)
            dsh.start()
            starting.callback(dsh.stop, force=True)
            self.home, self.url, self.process = dsh.home, dsh.url, psutil.Process(dsh.pid)
            self.client = connect(dsh.home, dsh.url)
            starting.callback(self.client.close)
            self.push(starting.pop_all())

    def recorder(self) -> psutil.Process | None:
        """None between one's death and the next one's start."""
        for child in self.process.children(recursive=True):  # parents come before their children
            try:
                if child.cmdline()[-2:] == ["recall_tui", "record"]:
                    return child
            except psutil.NoSuchProcess:
                continue
        return None

    def begin(self, session: str, text: str) -> None:
        """Returns once the model has the message. By then the bridge has asked for its snapshot."""
        asked = self._model.asked[session]
        self.client.send(session, [text], str(uuid.uuid4()))
        _await_step(asked, session)

    def steer(self, session: str, text: str) -> None:
        """It enters the conversation after the next call."""
        self.client.send(session, [text], str(uuid.uuid4()), steer=True)

    def call(self, session: str, tool: Call) -> None:
        """Returns once the tool has run."""
        self._model.answers[session].put(tool)
        _await_step(self._model.asked[session], session)

    def finish(self, session: str, answer: str = "Done.") -> None:
        """Returns once the turn has ended."""
        self._model.answers[session].put(Say(answer, words=1000))
        until(lambda: not self.client.transcript(session).running, f"the turn of {session} to end")


def _await_step(asked: SimpleQueue[None], session: str) -> None:
    try:
        asked.get(timeout=STEP_SECONDS)
    except Empty:
        raise Failure(f"{session} has not come back to the model after {STEP_SECONDS} s.") from None
