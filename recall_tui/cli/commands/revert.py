"""`revert`: take one turn's or step's changes out, and keep all later work."""

import argparse

from recall_tui.cli import confirming, options, typed_paths
from recall_tui.cli.output import Result
from recall_tui.language import tr
from recall_tui.recall.context import Context
from recall_tui.recall.revert import revert_goal
from recall_tui.recall.targets import find_target


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_target(parser)
    options.add_yes(parser)
    options.add_paths(parser)
    parser.add_argument(
        "--hunk",
        action="append",
        default=[],
        type=_hunk,
        dest="hunks",
        metavar="PATH:N",
        help="only this hunk, counted from 1 in that file's part of `show`; may repeat",
    )
    options.add_outside(parser)
    options.add_git(parser)
    options.add_stop(parser)
    parser.set_defaults(scope="files")


def run(context: Context, arguments: argparse.Namespace) -> Result:
    target = find_target(context, arguments.target, arguments.session, ask_dsh=False)
    hunks = [(typed_paths.inside(target.workspace, path), number) for path, number in arguments.hunks]
    arguments.paths += [path for path, _ in arguments.hunks]
    return confirming.carry_out(context, arguments, target.workspace, revert_goal(context, lambda: target, hunks))


def _hunk(text: str) -> tuple[str, int]:
    """The path may hold colons itself."""
    path, _, number = text.rpartition(":")
    if not (path and number.isdecimal() and int(number) > 0):
        raise argparse.ArgumentTypeError(tr("{text!r} is not PATH:N, with N counted from 1", text=text))
    return path, int(number)
