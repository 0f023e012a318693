"""`send`: send a session's draft, or run it if it is one of DSH's slash commands."""

import argparse

from recall_tui.cli.output import Result
from recall_tui.errors import UsageError
from recall_tui.language import spoken, tr
from recall_tui.recall import drafts
from recall_tui.recall.context import Context
from recall_tui.recall.targets import find_session


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", metavar="SESSION", help="a session id, or a unique start of one")
    parser.add_argument("--text", help="in place of the draft's text; its attachments stay")


def run(context: Context, arguments: argparse.Namespace) -> Result:
    draft = drafts.load(context, find_session(context, arguments.session).id)
    if arguments.text is not None:
        if not (arguments.text.strip() or draft.attachments):  # An unset shell variable must not wipe the draft.
            raise UsageError("The text is empty.", "Leave out `--text` to send the draft as it is.")
        draft = drafts.set_text(context, draft, arguments.text)
    sent = drafts.send(context, draft)
    remark = str(sent.remark or "")
    data = {"session": draft.session, "text": draft.text, "images": len(draft.images), "files": len(draft.files)}
    return Result(
        {**data, "command": sent.command or None, "remark": remark}, spoken(sent.remark or tr("Sent.")).splitlines()
    )
