"""Messages that the agent has not read yet, for `recall`."""

import argparse
from contextlib import suppress

from recall_tui import signals
from recall_tui.cli import output
from recall_tui.cli.notices import show_notices
from recall_tui.dsh.model import DshUnavailable, Message, Session
from recall_tui.errors import UsageError
from recall_tui.language import tr
from recall_tui.recall.as_json import draft_data, plan_data
from recall_tui.recall.context import Context
from recall_tui.recall.targets import find_queued
from recall_tui.recall.unsend import unsend


def take_back(context: Context, arguments: argparse.Namespace) -> output.Result | None:
    """Returns None if the target is in no queue."""
    found = None
    with suppress(DshUnavailable):
        found = find_queued(context, arguments.target, arguments.session)
    return found and _unsend(context, arguments, *found)


def _unsend(context: Context, arguments: argparse.Namespace, session: Session, message: Message) -> output.Result:
    if arguments.scope == "files" or arguments.paths:
        raise UsageError(
            "That message is still queued, so it has changed no files.", "Leave out `--scope files` and `--path`."
        )
    if not arguments.yes:
        output.tell(
            tr(
                "This leaves the queue for the draft, and the turn goes on: {text}",
                text=" ".join(message.text[:200].split()),
            )
        )
        output.ask(tr("Go ahead?"), ["yes"])
    with signals.shielded():
        draft, notices = unsend(context, session, message)
    show_notices(context, notices)
    data = {"operation": None, "session": session.id, "draft": draft_data(draft), "notices": list(map(str, notices))}
    lines = [tr("The message is back in the draft. To send it: recall-tui send {session}", session=session.id)]
    return output.Result(plan_data(None) | data, lines)
