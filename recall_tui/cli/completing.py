"""Answers a shell's Tab. The ids come from the workspace's store, so that no Tab waits for DSH."""

import argparse
import os
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial

from argcomplete.completers import ChoicesCompleter, DirectoriesCompleter, FilesCompleter
from argcomplete.finders import CompletionFinder

from recall_tui.cli.output import moment
from recall_tui.errors import RecallError
from recall_tui.language import look_up
from recall_tui.locations import Home
from recall_tui.recall.context import Context
from recall_tui.recall.recovery import replace_other_recorders
from recall_tui.snapshots.api.recent import recent_sessions, recent_targets
from recall_tui.unsafe_text import escaped

Choices = dict[str, str]  # This maps each word to its description.

_MOST = 50


def complete(parser: argparse.ArgumentParser) -> None:
    """Writes the answer where the shell expects it, and exits."""
    _prepare(parser)
    CompletionFinder()(parser, always_complete_options=False, default_completer=ChoicesCompleter([]))


def _prepare(parser: argparse.ArgumentParser) -> None:
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for listed in action._choices_actions:
                listed.help = look_up(listed.help or "")
            for command in action.choices.values():
                _prepare(command)
        elif completer := _COMPLETERS.get(str(action.metavar or action.dest.upper())):
            vars(action)["completer"] = completer
        action.help = action.help and look_up(action.help)


def _in_workspace(list_choices: Callable[[Context, str], Choices], **_: object) -> Choices:
    with suppress(OSError, RecallError), closing(Context(Home.from_environment())) as context:
        for item in replace_other_recorders(context):  # Reading a store can migrate it.
            context.inbox.add("", item)
        if workspace := context.queries.workspace_around(os.getcwd()):
            choices = list_choices(context, workspace).items()
            return {word: escaped(about) for word, about in choices if escaped(word) == word}
    return {}


def _targets(context: Context, workspace: str) -> Choices:
    return {name: f"{moment(time)}  {label}" for name, time, label in recent_targets(context.queries, workspace, _MOST)}


def _sessions(context: Context, workspace: str) -> Choices:
    return {session: moment(time) for session, time in recent_sessions(context.queries, workspace, _MOST)}


def _operations(context: Context, workspace: str) -> Choices:
    newest = sorted(context.queries.operations(workspace), key=lambda operation: -operation.time)
    return {o.id: f"{moment(o.time)}  {look_up(o.kind)}  {o.label[:48]}" for o in newest[:_MOST]}


_COMPLETERS = {
    "TARGET": partial(_in_workspace, _targets),
    "SESSION": partial(_in_workspace, _sessions),
    "OPERATION": partial(_in_workspace, _operations),
    **dict.fromkeys(("PATH", "PATTERN", "PATH:N"), FilesCompleter()),
    **dict.fromkeys(("DIR", "OLD", "NEW"), DirectoriesCompleter()),
}
