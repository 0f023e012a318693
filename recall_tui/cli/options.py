"""Options that several commands share."""

import argparse

from recall_tui.language import tr


def path(text: str) -> str:
    """An unset shell variable must not come to mean the whole folder."""
    if not text:
        raise argparse.ArgumentTypeError(tr("the path is empty"))
    return text


def add_common_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="print the result as JSON")
    parser.add_argument("--url", default=argparse.SUPPRESS, help="the address that `dsh web` printed")


def add_target(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "target", metavar="TARGET", help="the id of a message, a step or a snapshot, or a unique start of one"
    )
    parser.add_argument("--session", help="which session is meant, if several forks hold the message")


def add_outside(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--outside",
        choices=("revert", "keep"),
        help="changes that this session did not make: revert them too, or keep them",
    )


def add_git(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--git",
        choices=("keep", "restore"),
        help="what the session moved in git, such as branches, the index and stashes: keep it, or put it back too",
    )


def add_paths(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--path",
        action="append",
        default=[],
        type=path,
        dest="paths",
        metavar="PATH",
        help="only this file or folder; may repeat",
    )


def add_restore_options(parser: argparse.ArgumentParser) -> None:
    add_yes(parser)
    parser.add_argument("--scope", choices=("both", "files", "chat"), help="what goes back (both)")
    add_outside(parser)
    add_git(parser)
    add_paths(parser)
    add_stop(parser)


def add_stop(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stop", action="store_true", help="stop the session's running turn, subagents and jobs")


def add_yes(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--yes", "-y", action="store_true", help="do not ask")
