"""`exclude`: list or change what snapshots leave out."""

import argparse
import os

from recall_tui import settings
from recall_tui.cli import options
from recall_tui.cli.output import Result, tell
from recall_tui.files import read_text
from recall_tui.language import tr
from recall_tui.recall import exclusions
from recall_tui.recall.context import Context
from recall_tui.recall.editor import copy_to_edit, run_editor
from recall_tui.system.shell import pattern_from


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    summaries = {
        "list": tr("show the patterns"),
        "add": tr("add some"),
        "remove": tr("remove some"),
        "edit": tr("open your editor"),
    }
    for name, summary in summaries.items():
        action = actions.add_parser(name, help=summary)
        options.add_common_options(action)
        action.add_argument("--here", action="store_true", help="for this workspace only, not for all")
        if name in ("add", "remove"):
            action.add_argument("patterns", metavar="PATTERN", nargs="+", help="as in .gitignore; `!` brings a path in")


def run(context: Context, arguments: argparse.Namespace) -> Result:
    around = context.queries.workspace_around(os.getcwd())
    workspace = (around or os.getcwd()) if arguments.here else None
    at_top = not around or os.path.samefile(around, os.curdir)
    if arguments.action == "add":
        patterns = [pattern_from(typed, at_top) for typed in arguments.patterns]
        file = exclusions.add(context, workspace, patterns)
        for pattern in patterns:
            _tell_if_path(pattern, around or os.getcwd())
    elif arguments.action == "remove":
        listed = exclusions.read(context, workspace).patterns
        unwanted = [typed if typed in listed else pattern_from(typed, at_top) for typed in arguments.patterns]
        file = exclusions.remove(context, workspace, unwanted)
    elif arguments.action == "edit":
        file = _edit(context, exclusions.read(context, workspace))
    else:
        file = exclusions.read(context, workspace)
    base = list(settings.load(context.home).base_exclusions)
    own = exclusions.read(context, around).patterns if around and not workspace else []
    lines = [f"# {file.path}", *file.patterns]
    lines += [tr("# only in {folder}", folder=around), *own] if own else []
    lines += [tr("# base_exclusions, in the settings"), *base] if base else []
    return Result({"patterns": file.patterns, "workspace": own, "base": base}, lines)


def _tell_if_path(pattern: str, workspace: str) -> None:
    """The shell's `./name` and whole paths match nothing, so what they name would go on being stored."""
    path, top = pattern.removeprefix("!"), os.path.join(workspace, "").replace(os.sep, "/")
    # A workspace at /app may well have a folder app of its own.
    is_whole = path.startswith(top) and not os.path.isdir(top + top.lstrip("/"))
    if not is_whole and {".", ".."}.isdisjoint(path.split("/")):
        return
    tell(tr("{pattern} matches nothing here, since a pattern counts from the workspace's top.", pattern=pattern))
    if (whole := os.path.abspath(path).replace(os.sep, "/")).startswith(top):
        meant = "!" * (path != pattern) + "/" + whole.removeprefix(top) + "/" * path.endswith("/")
        tell(tr("For that path, add: {pattern}", pattern=meant))


def _edit(context: Context, opened: exclusions.ExclusionFile) -> exclusions.ExclusionFile:
    """The user edits a copy, so that the save is atomic and overwrites nobody."""
    with copy_to_edit(opened.text, "exclude.gitignore", tell) as path:
        run_editor(path)
        return exclusions.save(context, opened, read_text(path))
