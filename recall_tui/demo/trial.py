"""Proves recall-tui on the user's own DSH: a turn, two recalls and an undo, in a scratch home with a scripted model."""

import site
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from recall_tui.demo.launcher import ScratchDsh
from recall_tui.demo.playback import exiting_on_signals, play_turn, scratch_folder
from recall_tui.demo.runtime import own_runtime
from recall_tui.demo.script import ScriptStep, bash, edit, read, write
from recall_tui.demo.scripted_model import ScriptedModel
from recall_tui.dsh import presence
from recall_tui.dsh.install import install
from recall_tui.dsh.model import Message
from recall_tui.errors import Notice, RecallError, explained, notice
from recall_tui.locations import Home
from recall_tui.recall import doctor, drafts
from recall_tui.recall.context import Context
from recall_tui.recall.flow import Choices, Flow, Goal, recall_goal, undo_goal
from recall_tui.recall.perform import Outcome
from recall_tui.recall.targets import find_target
from recall_tui.snapshots.model import Operation, SnapshotStatus

BRIDGE_SECONDS = 10
FIRST, SECOND, LAST = "Write a first note.", "Rework the notes.", "Add one more."
BEFORE_MESSAGE = {"note.txt": b"one\n", "old.txt": b"old\n"}
BEFORE_STEP = {"note.txt": b"two\n", "old.txt": b"old\n"}
AFTER_TURN = {"note.txt": b"two\n", "new.txt": b"new\n"}
REWORK = (read("note.txt"), edit("note.txt", "one", "two"), bash("rm old.txt"), write("new.txt", "new\n"))
# A part is tried only if the one that it needs has passed.
NEEDS = {
    "start": "",
    "login": "start",
    "turn": "login",
    "step": "turn",
    "message": "turn",
    "undo": "message",
    "hooks": "login",
}


def run(progress: Callable[[str], None]) -> list[doctor.Finding]:
    """Returns a finding for each part. DSH is stopped and every file removed at the end, also after a signal."""
    with ExitStack() as stack:
        stack.enter_context(exiting_on_signals())
        with explained():
            scratch = scratch_folder(stack, "recall-tui-try-")
        trial, findings = _Trial(scratch, stack), dict[str, doctor.Finding]()
        for name, needed in NEEDS.items():
            if needed and findings[needed].verdict in ("problem", "skipped"):
                text = doctor.fact("It needs the part “{part}”.", part=needed)
                findings[name] = doctor.Finding(name, "skipped", str(text), str(text), (text,))
            else:
                progress(name)
                findings[name] = doctor.run_check(name, getattr(trial, name), trial.context)
        return list(findings.values())


class _Trial:
    """Each public method is a check for `doctor`, and goes on from the state that those before it have left."""

    def __init__(self, scratch: Path, stack: ExitStack) -> None:
        self._scratch, self._stack, self._workspace = scratch, stack, scratch / "project"
        self._model = stack.enter_context(closing(ScriptedModel()))
        self.context = Context(Home(scratch / "dsh"))
        self._session = ""
        self._message: Message
        self._recalled: Operation
        self._before_recall: tuple[dict[str, bytes], list[str]]

    def start(self, context: Context) -> doctor.Outcome:
        program, runtime = own_runtime()
        # A Python package that was installed with --user is found through the real home.
        variables = {"PYTHONUSERBASE": site.getuserbase()}
        dsh = ScratchDsh(runtime, self._scratch, self._model.url, environment=variables, disposable=True)
        install(dsh.home)
        self._stack.callback(dsh.stop, force=True)
        self._stack.callback(context.close)
        dsh.start()
        if runtime.version:
            return "note", doctor.fact(
                "{program} runs, once the scratch home makes up for what the {version} wheel lacks.",
                program=program,
                version=runtime.version,
            )
        return "ok", doctor.fact("{program} runs in a scratch home", program=program)

    def login(self, context: Context) -> doctor.Outcome:
        """The address that DSH printed is not used, since the commands must find it through the bridge."""
        deadline = time.monotonic() + BRIDGE_SECONDS
        while not any(bridge.url for bridge in presence.bridges(context.home)):
            if time.monotonic() > deadline:
                raise _mismatch(notice("DSH does not load the bridge"))
            time.sleep(0.05)
        return "ok", doctor.fact("Logged in to DSH {version} through the bridge", version=context.client().version)

    def turn(self, context: Context) -> doctor.Outcome:
        self._workspace.mkdir()
        (self._workspace / "old.txt").write_bytes(BEFORE_MESSAGE["old.txt"])
        self._session = context.client().create(str(self._workspace))
        self._play(FIRST, [write("note.txt", "one\n")])
        self._message = self._play(SECOND, REWORK)
        self._expect(AFTER_TURN, [FIRST, SECOND], steps=len(REWORK))
        snapshot = find_target(context, self._message.id).snapshot
        if snapshot is None or snapshot.status != SnapshotStatus.EXACT:
            raise _mismatch(
                notice("the message's snapshot is {status}", status=snapshot.status if snapshot else "missing")
            )
        return "ok", doctor.fact(
            "The agent took {count} steps, and its message has an exact snapshot", count=len(REWORK)
        )

    def step(self, context: Context) -> doctor.Outcome:
        outcome = self._recall(self._message.steps[2].id)
        self._expect(BEFORE_STEP, [FIRST, SECOND], steps=2)
        return _passed(notice("Files and chat went back to just before the third step"), outcome)

    def message(self, context: Context) -> doctor.Outcome:
        self._before_recall = self._files(), self._texts()
        outcome = self._recall(self._message.id)
        self._expect(BEFORE_MESSAGE, [FIRST], steps=1)
        if drafts.load(context, self._session).text != SECOND:
            raise _mismatch(notice("the draft is not the recalled message"))
        self._recalled = outcome.operation
        return _passed(notice("Files and chat went back to just before the message, which is the draft"), outcome)

    def undo(self, context: Context) -> doctor.Outcome:
        files, texts = self._before_recall
        outcome = self._carry_out(undo_goal(context, self._recalled))
        self._expect(files, texts)
        self._play(LAST, [write("last.txt", "last\n")])
        self._expect(files | {"last.txt": b"last\n"}, [*texts, LAST], steps=1)
        return _passed(notice("Files and chat came back, and the chat took another turn"), outcome)

    def hooks(self, context: Context) -> doctor.Outcome:
        if missed := doctor.missed_hooks(context):
            raise _mismatch(notice("DSH did not call {hooks}", hooks=missed))
        return "ok", doctor.fact("None was missed")

    def _play(self, text: str, script: Sequence[ScriptStep]) -> Message:
        self._model.on(text, *script)
        message = play_turn(self.context.client(), self._session, [text])
        errors = [output.text for output in message.outputs if output.kind in ("error", "stopped")]
        errors += [f"{step.tool}: {step.output}" for step in message.steps if step.state != "ok"]
        if errors:
            raise _mismatch(notice("the turn failed with “{error}”", error=errors[0][:300]))
        return message

    def _recall(self, name: str) -> Outcome:
        target = find_target(self.context, name, self._session)
        return self._carry_out(recall_goal(self.context, lambda _: target))

    def _carry_out(self, goal: Goal) -> Outcome:
        flow = Flow(self.context, goal)
        offer = flow.propose(Choices("both"))
        if "outside" in offer.questions:
            raise _mismatch(notice("the agent's changes are not known to be its own"))
        _, outcome = flow.confirm_unseen(offer, stop=False)
        self._session = outcome.operation.new_session
        return outcome

    def _expect(self, files: dict[str, bytes], texts: list[str], steps: int | None = None) -> None:
        """`steps` is the number that the chat's last message must have."""
        found = self._files()
        if wrong := sorted(name for name in files | found if files.get(name) != found.get(name)):
            raise _mismatch(notice("these files are not as they should be: {paths}", paths=", ".join(wrong)))
        messages = self.context.client().transcript(self._session).messages
        if [message.text for message in messages] != texts or steps not in (None, len(messages[-1].steps)):
            raise _mismatch(notice("the chat does not end where it should"))

    def _files(self) -> dict[str, bytes]:
        return {path.name: path.read_bytes() for path in self._workspace.iterdir() if path.is_file()}

    def _texts(self) -> list[str]:
        return [message.text for message in self.context.client().transcript(self._session).messages]


def _passed(text: Notice, outcome: Outcome) -> doctor.Outcome:
    """A notice names what failed without failing the whole, such as an archive that this DSH lacks."""
    return (
        ("note", doctor.in_sequence([notice("{text}.", text=text), *outcome.notices]))
        if outcome.notices
        else ("ok", text)
    )


def _mismatch(detail: Notice) -> RecallError:
    return RecallError(
        "This DSH and recall-tui do not work together: {detail}.",
        "Upgrade recall-tui. If that does not help, please report this output.",
        detail=detail,
    )
