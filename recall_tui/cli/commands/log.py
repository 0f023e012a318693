"""`log`: list a session's messages, and their steps."""

import argparse

from recall_tui.cli.output import Result, column, counted, moment
from recall_tui.dsh.model import Message, Step
from recall_tui.language import tr
from recall_tui.recall.context import Context
from recall_tui.recall.targets import find_session, snapshots_of
from recall_tui.snapshots.paths import name_some


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", metavar="SESSION", help="a session id, or a unique start of one")
    parser.add_argument("--steps", action="store_true", help="also list each message's tool calls")


def run(context: Context, arguments: argparse.Namespace) -> Result:
    session = find_session(context, arguments.session)
    transcript = context.client().transcript(session.id)
    messages = transcript.messages
    snapshots = snapshots_of(context, session, [message.id for message in messages])
    steps = context.client().steps(session.id, messages) if arguments.steps else {}
    changed = _changed_paths(context, session.cwd, [step.id for found in steps.values() for step in found])
    data: list[dict[str, object]] = []
    lines = []
    for message in messages:
        snapshot = snapshots.get(message.id)
        status = snapshot.status if snapshot else "none"
        stored = snapshot.id if snapshot and snapshot.root else None
        data.append(_message_data(message) | {"status": status, "snapshot": stored})
        lines.append(_message_line(message, status))
        if arguments.steps:
            data[-1]["steps"] = [_step_data(step, changed.get(step.id, [])) for step in steps[message.id]]
            lines += [_step_line(step, changed.get(step.id, [])) for step in steps[message.id]]
    queued = [_message_data(message) | {"steered": message.steered} for message in transcript.queued]
    lines += [_message_line(message, "queued") for message in transcript.queued]
    return Result({"session": session.id, "messages": data, "queued": queued}, lines or [tr("No messages.")])


def _message_data(message: Message) -> dict[str, object]:
    images = [image.name for image in message.images]
    return {"id": message.id, "time": message.time, "text": message.text, "images": images}


def _message_line(message: Message, status: str) -> str:
    images = f"[{counted(len(message.images), 'image')}] " if message.images else ""
    return f"{message.id}  {moment(message.time)}  {column(status, 8)}{images}{' '.join(message.text[:72].split())}"


def _changed_paths(context: Context, folder: str, steps: list[str]) -> dict[str, list[str]]:
    if not steps:
        return {}
    from recall_tui.recall.changes import work_of_steps  # It brings in git.

    works = work_of_steps(context, folder, steps)
    return {step: sorted({change.path for change in work.files}) for step, work in works.items()}


def _step_data(step: Step, changed: list[str]) -> dict[str, object]:
    return {
        "id": step.id,
        "tool": step.tool,
        "summary": step.summary,
        "ok": None if step.state == "running" else not step.went_wrong,
        "changed": changed,
        "state": step.state,
        "exit_code": step.exit_code,
        "outer": step.outer or None,
        "time": step.time,
    }


def _step_line(step: Step, changed: list[str]) -> str:
    state = step.state if step.exit_code is None else tr("exit {code}", code=step.exit_code)
    files = f"  [{name_some(changed, 3)}]" if changed else ""
    return f"  {step.id}  {column(state, 10)}{'  ' * step.depth}{step.tool}  {step.summary}{files}"
