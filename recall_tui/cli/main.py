"""Parses the command line, and imports only the command that was asked for."""

import argparse
import importlib
import os
import sys
from contextlib import suppress
from types import ModuleType

from recall_tui import __version__
from recall_tui.cli.bugs import report_bugs
from recall_tui.cli.options import add_common_options

VERSION_LINE = f"recall-tui {__version__}"
COMMANDS = {
    "demo": "open the TUI on a scratch DSH with a sample project",
    "install": "put the bridge into DSH, so that every message gets a snapshot",
    "uninstall": "take the bridge out; the snapshots stay",
    "doctor": "check the set-up",
    "sessions": "list DSH's sessions",
    "log": "list a session's messages",
    "snapshot": "take a snapshot by hand",
    "snapshots": "list the snapshots that were taken by hand",
    "preview": "list what a recall would modify, restore and delete",
    "diff": "print what a recall would change, as a patch",
    "show": "print what a turn or a step did, as a patch",
    "recall": "take files and conversation back to just before a message or a step",
    "attempts": "list the tries at one message",
    "revert": "take out one turn's or step's changes, and keep all later work",
    "switch": "take files and conversation to the end of another attempt",
    "send": "send a session's draft",
    "undo": "take a recall, a revert, a switch or an undo back",
    "history": "list recalls, reverts, switches and undos",
    "exclude": "list or change what snapshots leave out",
    "store": "look after the snapshot stores",
    "completion": "print the script that completes commands, ids and paths in a shell",
    "record": "run the recorder (the bridge does this)",
}


def main() -> int:
    # File names pass between our processes, so all of them must use one encoding, whatever their locales.
    if sys.getfilesystemencoding() != "utf-8":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    words = sys.argv[1:]
    if words == ["--version"]:  # It needs neither the language nor a parser.
        print(VERSION_LINE)
        return 0
    if is_tab := "_ARGCOMPLETE" in os.environ:
        words = os.environ.get("COMP_LINE", "").split()[1:]
    name = _command_name(words)
    report_bugs(f"`{name}`" if name in COMMANDS else "the TUI")
    _choose_language()
    command = importlib.import_module(f"recall_tui.cli.commands.{name}") if name in COMMANDS else None
    if is_tab:
        from recall_tui.cli.completing import complete

        complete(_parser(name, command))
    arguments = _parse(_parser(name, command), words, ends_in_paths=name in ("diff", "show"))

    from recall_tui.cli.running import run

    try:
        return run(command or importlib.import_module("recall_tui.cli.commands.tui"), arguments)
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        from recall_tui.system.streams import has_lost_its_reader

        if not has_lost_its_reader(error):  # That happens in `recall-tui diff ... | head`.
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


def _command_name(words: list[str]) -> str | None:
    """It is the first word that is neither an option nor the value of `--url`, which argparse lets you abbreviate."""
    for before, word in zip(["", *words], words, strict=False):
        if not word.startswith("-") and before not in ("--u", "--ur", "--url"):
            return word
    return None


def _parse(parser: argparse.ArgumentParser, words: list[str], *, ends_in_paths: bool) -> argparse.Namespace:
    """argparse closes a list of paths at the first option, so those that follow one are left over."""
    arguments, rest = parser.parse_known_args(words, argparse.Namespace(json=False, url=None))
    if not rest:
        return arguments
    if not ends_in_paths or any(not word or word.startswith("-") for word in rest):
        return parser.parse_args(words)  # It says what is wrong, and exits.
    arguments.paths = [*arguments.paths, *rest]
    return arguments


def _choose_language() -> None:
    from recall_tui import language
    from recall_tui.locations import Home

    setting = "auto"
    with suppress(OSError):  # A relative home cannot be found once the current folder is deleted.
        if (home := Home.from_environment()).config.exists():  # Otherwise help can do without the import.
            from recall_tui.settings import read_language

            setting = read_language(home)
    language.use(setting)


def _parser(name: str | None, command: ModuleType | None) -> argparse.ArgumentParser:
    from recall_tui.cli.parser import Parser

    parser = Parser(
        prog="recall-tui",
        description="Take a DeepSeek Harness message back. With no command, opens the TUI.",
        epilog="Exit codes: 0 done; 1 failed; 2 wrong usage; 3 refused, with nothing changed.",
    )
    parser.add_argument("--version", action="version", version=VERSION_LINE)
    add_common_options(parser)
    commands = parser.add_subparsers(metavar="COMMAND")
    if name is not None and command is not None:
        chosen = commands.add_parser(name, description=COMMANDS[name], help=COMMANDS[name])
        add_common_options(chosen)
        getattr(command, "configure", lambda parser: None)(chosen)
    else:
        for other, summary in COMMANDS.items():
            commands.add_parser(other, help=summary)
    return parser
