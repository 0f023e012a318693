"""DSH's world in our own words. Its JSON never leaves this package."""

import json
from contextlib import suppress
from typing import Literal, NamedTuple

from recall_tui.errors import RecallError, Refused


class DshError(RecallError):
    """DSH refused a call, or answered in a way we do not know."""


class DshUnavailable(DshError):
    """No DSH answers, or it does not accept our login."""


class CannotCutInTurn(DshError):
    """This DSH's forks end only between turns, and it runs no bridge that could do better."""

    exit_code = Refused.exit_code


class Session(NamedTuple):
    id: str
    title: str  # It is empty until DSH has one.
    cwd: str  # This is the workspace, or empty if DSH does not say.
    updated: float  # All times are in seconds since the epoch.
    running: bool = False
    archived: bool = False
    blank: bool = False  # It has had no turn yet.
    parent: str | None = None
    subagent: bool = False
    working_directory: str = ""  # The agent has moved here. Not every DSH says.


class ImageRef(NamedTuple):
    name: str
    media_type: str
    size: int
    width: int
    height: int
    handle: str  # The client needs this to fetch the image.


class FileRef(NamedTuple):
    """An attached file, or a block of an unknown kind."""

    name: str
    handle: str = ""  # `attachments.py` finds the file by this.


class File(NamedTuple):
    """A file to attach. It may be large, so it stays on the disk."""

    name: str
    path: str


class Image(NamedTuple):
    name: str
    media_type: str
    data: bytes


class Output(NamedTuple):
    """One thing that the agent said or did."""

    kind: Literal["text", "tool", "error", "stopped"]
    text: str  # For a tool, this is one line that sums up its arguments.
    tool: str = ""


StepState = Literal["running", "ok", "failed", "denied", "cancelled", "skipped"]  # A skipped step never began.


class Step(NamedTuple):
    """One tool call."""

    id: str
    tool: str
    summary: str  # This is one line that sums up its arguments.
    arguments: str  # They are whole, and the model's own text.
    time: float
    end: float | None = None
    state: StepState = "running"
    exit_code: int | None = None  # It is set for a command that failed with one.
    output: str = ""
    outer: str = ""  # This step made the call, from code mode or through a subagent.
    depth: int = 0  # `subagents.in_order` counts the outer steps here.

    @property
    def went_wrong(self) -> bool:
        return self.state not in ("running", "ok")

    @property
    def named_arguments(self) -> tuple[tuple[str, str], ...]:
        return named_arguments(self.arguments)


class Message(NamedTuple):
    """A message that a person sent, with what the agent did until the next one."""

    id: str
    time: float
    blocks: tuple[str | ImageRef | FileRef, ...]
    outputs: tuple[Output, ...] = ()
    steered: bool = False  # It entered a turn that was already running.
    request: str = ""  # It was sent with this request id.
    steps: tuple[Step, ...] = ()  # These include nested calls. `Client.steps` adds those of subagents.
    label: str = ""  # While DSH is away there are no blocks, and this is the start of the text, if we know it.

    @property
    def text(self) -> str:
        return "\n".join(block for block in self.blocks if isinstance(block, str))

    @property
    def images(self) -> list[ImageRef]:
        return [block for block in self.blocks if isinstance(block, ImageRef)]


class Transcript(NamedTuple):
    session: str
    messages: tuple[Message, ...]
    queued: tuple[Message, ...] = ()  # These were sent, but no turn has taken them up yet.
    running: bool = False
    streaming: str = ""  # The model is writing this answer right now.


class Cut(NamedTuple):
    """The place where a fork ends. It lacks `message` and all that follows, or with a `step` only that and the rest."""

    session: str
    message: Message
    first_dropped: Message | None  # This may precede `message`. It is None if no person began the dropped turn.
    at: int | None  # This event number is for the client alone. None starts an empty session.
    queued: tuple[Message, ...] = ()  # These wait in the original. A fork does not get them, and a stop drops them.
    step: Step | None = None  # It is one of the message's own steps, and never a nested one.
    open_calls: bool = False  # The fork ends in calls that have no result.
    later: int = 0  # The fork also lacks this many messages that came after `message`.

    @property
    def name(self) -> str:
        """This is the id of what the fork lacks."""
        return self.step.id if self.step else self.message.id


class Activity(NamedTuple):
    """Something that may write to a folder."""

    kind: Literal["turn", "subagent", "job", "goal", "schedule"]
    session: str  # This is the top-level session that it belongs to.
    folder: str  # This is empty for a schedule, which does not work anywhere until it is due.
    label: str = ""


class ImageLimits(NamedTuple):
    max_bytes: int
    max_count: int
    max_total_bytes: int
    max_side: int | None
    max_pixels: int | None
    media_types: tuple[str, ...]


class ToolCall(NamedTuple):
    tool: str
    arguments: tuple[tuple[str, str], ...]  # These are all of its arguments, each as a name and a whole value.
    outer: bool = False  # The call that needs approval is nested in this one.


class Approval(NamedTuple):
    id: str
    session: str  # This is the top-level session, also when a subagent asks.
    tool: str
    reason: str
    calls: tuple[ToolCall, ...] = ()  # If DSH's log does not show the call, this is empty and it cannot be allowed.


class Question(NamedTuple):
    id: str
    text: str
    options: tuple[str, ...]
    multiple: bool = False
    detail: str = ""  # This is what the question is about, such as a plan to review.
    header: str = ""
    descriptions: tuple[str, ...] = ()  # There is one for each option, or none at all.


class Questions(NamedTuple):
    id: str
    session: str
    questions: tuple[Question, ...]


class Answer(NamedTuple):
    question: str
    selected: tuple[str, ...] = ()
    text: str = ""


class SessionsChanged(NamedTuple):
    """The list, a title, a running flag or the archive has changed."""


class Settled(NamedTuple):
    """An approval or a set of questions needs no answer any more."""

    id: str


class Disconnected(NamedTuple):
    """This is the last event of a subscription. The listener must connect again."""

    error: RecallError


Event = SessionsChanged | Approval | Questions | Settled | Disconnected


def named_arguments(arguments: str) -> tuple[tuple[str, str], ...]:
    """The arguments are the model's own text. If they are not a JSON object, they are shown as they are."""
    with suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(arguments), dict):
            return tuple(
                (name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2))
                for name, value in fields.items()
            )
    return (("", arguments),)
