"""Every sentence that can reach the screen is in each catalogue, with the same placeholders."""

import ast
import re
import string
import tomllib
from collections import Counter
from functools import cache
from pathlib import Path
from typing import get_args, get_type_hints

import pytest

import recall_tui
from recall_tui import language
from recall_tui.cli.main import COMMANDS
from recall_tui.cli.next_steps import NEXT_STEPS
from recall_tui.cli.parser import ARGPARSE_TEMPLATES
from recall_tui.dsh.model import Activity, StepState
from recall_tui.errors import RecallError, notice
from recall_tui.recall.activity import describe
from recall_tui.recall.context import Context
from recall_tui.recall.doctor import Verdict
from recall_tui.snapshots.model import Operation, SkipReason, SnapshotStatus
from recall_tui.snapshots.reasons import REASON_TEXT
from recall_tui.ui import wording
from recall_tui.ui.actions import ACTIONS, GROUPS
from recall_tui.ui.screens.main import points

PACKAGE = Path(recall_tui.__file__).parent
COMMAND_LINE_ONLY = ("cli", "demo")
OPERATION_WORDS = [get_type_hints(Operation)[field] for field in ("kind", "state")]
HELP_KEYWORDS = ("help", "description", "epilog")


def name_of(node):
    return getattr(node, "id", None) or getattr(node, "attr", None)


def literals(node):
    if isinstance(node, ast.IfExp):
        return literals(node.body) | literals(node.orelse)
    return {node.value} if isinstance(node, ast.Constant) and isinstance(node.value, str) else set()


def texts(call):
    return {text for argument in call.args for text in literals(argument)}


def nodes_in(paths):
    return [node for path in paths for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))]


def command_line_texts():
    """These are translated where they are printed, and not where they are written."""
    nodes = nodes_in((PACKAGE / "cli").rglob("*.py"))
    found = {*COMMANDS.values(), *NEXT_STEPS.values(), *ARGPARSE_TEMPLATES, "no", "none", "queued"}
    found |= {text for kind in (StepState, Verdict, *OPERATION_WORDS) for text in get_args(kind)} | {*SnapshotStatus}
    for node in nodes:
        if isinstance(node, ast.keyword) and node.arg in HELP_KEYWORDS:
            found |= literals(node.value)
        elif isinstance(node, ast.Call) and name_of(node.func) == "column":
            found |= literals(node.args[0])
        elif isinstance(node, ast.Call) and name_of(node.func) == "ask":
            found |= {text for answer in node.args[1].elts for text in literals(answer)}
    return found


@cache
def templates(without=()):
    nodes = nodes_in(path for path in PACKAGE.rglob("*.py") if path.relative_to(PACKAGE).parts[0] not in without)
    bases = {node.name: set(map(name_of, node.bases)) for node in nodes if isinstance(node, ast.ClassDef)}
    speakers = {"RecallError"}
    while more := {name for name in bases if bases[name] & speakers} - speakers:
        speakers |= more
    # An error with a constructor of its own takes other arguments, and has its templates inside.
    for node in nodes:
        if isinstance(node, ast.ClassDef) and node.name in speakers - {"RecallError"}:
            speakers -= {node.name for method in node.body if getattr(method, "name", "") == "__init__"}
    speakers |= {"tr", "notice", "fact", "__init__"}
    calls = [node for node in nodes if isinstance(node, ast.Call) and name_of(node.func) in speakers]
    calls = [call for call in calls if name_of(call.func) != "__init__" or any(" " in text for text in texts(call))]
    found = {text for call in calls for text in texts(call)}
    found |= {text for action in ACTIONS.values() for text in (action.description, action.label)}
    found |= {group.title for group in GROUPS.values()}
    return (found if "cli" in without else found | command_line_texts()) - {""}


def placeholders(template):
    return {(name, spec) for _, name, spec, _ in string.Formatter().parse(template) if name}


@pytest.mark.parametrize("folder", sorted(language.LOCALES.iterdir()), ids=lambda folder: folder.name)
def test_the_catalogue_has_exactly_the_sources_templates(folder):
    entries = [item for path in folder.iterdir() for item in tomllib.loads(path.read_text(encoding="utf-8")).items()]
    catalogue, wanted = dict(entries), templates()
    assert [english for english, count in Counter(english for english, _ in entries).items() if count > 1] == []
    assert sorted(wanted - catalogue.keys()) == []
    assert sorted(catalogue.keys() - wanted) == []
    assert [english for english, text in catalogue.items() if placeholders(english) != placeholders(text)] == []


def test_the_commands_have_no_sentence_outside_the_templates():
    """Wrap such a text in `tr`, and give it a translation."""
    nodes = nodes_in((PACKAGE / "cli").rglob("*.py"))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    sentences = {text for node in nodes if node not in docstrings for text in literals(node)}
    only_for_the_log = {"the TUI", "a thread"}
    assert {text for text in sentences if re.search("[a-zA-Z] [a-z]", text)} - templates() <= only_for_the_log


def test_recall_and_undo_share_no_character_in_chinese():
    language.use("zh-CN")
    assert language.tr("Recall") == "撤回"
    assert set(language.tr("Undo")).isdisjoint(language.tr("Recall") + language.tr("Revert"))
    assert [path.name for path in (language.LOCALES / "zh-CN").iterdir() if "撤销" in path.read_text("utf-8")] == []


def test_the_present_is_not_a_moment_ago_in_chinese():
    language.use("zh-CN")
    assert points.now().label == "现在"


def test_every_reason_has_a_text_among_the_templates():
    assert REASON_TEXT.keys() == set(SkipReason)


def test_only_the_command_line_names_a_recalls_flags():
    flags = ("--scope", "--outside", "--stop", "--yes", "--path")
    assert {text for text in templates(COMMAND_LINE_ONLY) if any(flag in text for flag in flags)} == set()


def test_running_work_is_named_in_the_screens_language(offline):
    work = [Activity("turn", "s1", "/a"), Activity("subagent", "s1", "/a"), Activity("job", "s2", "/a", "make {x}")]
    described = describe(Context(offline.home), work)
    assert str(described) == "a turn in s1; a subagent in s1; a background job “make {x}” in s2"
    language.use("zh-CN")
    assert wording.translate_notice(described) == "s1 中的一轮对话；s1 中的子智能体；s2 中的后台任务 “make {x}”"


def test_an_error_inside_a_notice_is_translated_too():
    language.use("zh-CN")
    cause = RecallError("The draft is empty.", "Type a message first.")
    said = wording.translate_notice(notice("DSH could not update its archive: {cause}", cause=cause))
    assert said == "DSH 无法更新归档：草稿是空的。请先输入消息。"


def test_only_a_real_home_folder_is_shortened(monkeypatch):
    monkeypatch.setenv("HOME", "/home/me")
    assert [wording.folder(path) for path in ("/home/me", "/home/me/a", "/home/meg")] == ["~", "~/a", "/home/meg"]
    monkeypatch.setenv("HOME", "/")
    assert wording.folder("/work") == "/work"
