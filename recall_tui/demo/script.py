"""What the scripted model can do. A script is a list of these steps, played in order."""

from collections.abc import Sequence
from threading import Event
from typing import NamedTuple

from recall_tui.system.shell import SHELL


class Say(NamedTuple):
    """Stream text, a word at a time. At the end of a script it is the turn's answer."""

    text: str
    pace: float = 0  # This many seconds pass between words.
    words: int = 1  # This many go out together.


class Call(NamedTuple):
    """Call one of DSH's tools, and go on when its result is back."""

    tool: str
    arguments: dict[str, object]


class Together(NamedTuple):
    """Ask for several calls in one answer."""

    calls: Sequence[Call]


class Fail(NamedTuple):
    """Answer with an HTTP error. 400 fails the turn; DSH retries 429 and 5xx."""

    status: int = 400


class Hold:
    """Keep the model's answer open until `release` is set. `reached` tells that the turn has come this far."""

    def __init__(self, release: Event | None = None) -> None:
        self.release = release or Event()
        self.reached = Event()


ScriptStep = Say | Call | Together | Fail | Hold


def bash(command: str, description: str = "Run a command", **options: object) -> Call:
    return Call(SHELL, {"command": command, "description": description, **options})


def read(path: str) -> Call:
    return Call("read", {"file_path": path})


def write(path: str, content: str) -> Call:
    """DSH overwrites only a file that the session has read."""
    return Call("write", {"file_path": path, "content": content})


def edit(path: str, old: str, new: str) -> Call:
    return Call("edit", {"file_path": path, "old_string": old, "new_string": new})


def subagent(task: str) -> Call:
    """The subagent plays the script that is registered for `task`."""
    return Call("subagent", {"description": "Side task", "prompt": f"{task}\n"})  # DSH 0.1.5 appends to the last line.


def reply(script: Sequence[ScriptStep], calls_made: int) -> list[ScriptStep]:
    """Return the steps of one model answer: those after `calls_made` tool calls, up to and with the next one."""
    steps: list[ScriptStep] = []
    for step in script:
        if calls_made:
            calls_made -= isinstance(step, Call | Together)
            continue
        steps.append(step)
        if isinstance(step, Call | Together | Fail):
            return steps
    return steps if any(isinstance(step, Say) for step in steps) else [*steps, Say("Done.")]
