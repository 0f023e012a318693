"""`attempts`: list the tries at one message."""

import argparse

from recall_tui.cli import options
from recall_tui.cli.output import Result, column, moment
from recall_tui.language import tr
from recall_tui.recall.attempts import attempts_at
from recall_tui.recall.context import Context
from recall_tui.recall.targets import find_target


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_target(parser)


def run(context: Context, arguments: argparse.Namespace) -> Result:
    data, lines = [], []
    target = find_target(context, arguments.target, arguments.session, ask_dsh=False)
    for number, (attempt, time, text, end) in enumerate(attempts_at(context, target), 1):
        data.append(attempt._asdict() | {"time": time, "text": text, "end": end and end.id})
        words = " ".join(text[:72].split()) or attempt.message
        ending = tr("end {snapshot}", snapshot=end.id) if end else tr("no end recorded")
        which = f"{'*' * attempt.current:2}{number}  {attempt.session}"
        lines.append(f"{which}  {moment(time)}  {column(ending, 16)}  {words}")
    return Result({"attempts": data}, lines)
