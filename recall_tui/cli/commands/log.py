"""`log`: list a session's messages."""

import argparse

from recall_tui.cli.output import Result, counted, moment
from recall_tui.recall.context import Context
from recall_tui.recall.targets import find_session, snapshots_of


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", metavar="SESSION", help="a session id, or a unique start of one")


def run(context: Context, arguments: argparse.Namespace) -> Result:
    session = find_session(context, arguments.session)
    messages = context.client().transcript(session.id).messages
    snapshots = snapshots_of(context, session, [message.id for message in messages])
    data, lines = [], []
    for message in messages:
        snapshot = snapshots.get(message.id)
        status = snapshot.status if snapshot else "none"
        data.append(
            {
                "id": message.id,
                "time": message.time,
                "text": message.text,
                "images": [image.name for image in message.images],
                "status": status,
                "snapshot": snapshot.id if snapshot and snapshot.root else None,
            }
        )
        images = f"[{counted(len(message.images), 'image')}] " if message.images else ""
        lines.append(f"{message.id}  {moment(message.time)}  {status:8}{images}{' '.join(message.text[:72].split())}")
    return Result({"session": session.id, "messages": data}, lines or ["No messages."])
