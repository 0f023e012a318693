"""Every sentence that can reach the screen is in each catalogue, with the same placeholders."""

import ast
import string
import tomllib
from collections import Counter
from pathlib import Path

import pytest

import recall_tui
from recall_tui import language
from recall_tui.dsh.model import Activity
from recall_tui.errors import RecallError, notice
from recall_tui.recall.activity import describe
from recall_tui.recall.context import Context
from recall_tui.snapshots.model import SkipReason
from recall_tui.snapshots.reasons import REASON_TEXT
from recall_tui.ui import wording
from recall_tui.ui.actions import ACTIONS, GROUPS

PACKAGE = Path(recall_tui.__file__).parent
COMMAND_LINE_ONLY = ("cli", "demo")


def name_of(node):
    return getattr(node, "id", None) or getattr(node, "attr", None)


def literals(node):
    if isinstance(node, ast.IfExp):
        return literals(node.body) | literals(node.orelse)
    return {node.value} if isinstance(node, ast.Constant) and isinstance(node.value, str) else set()


def texts(call):
    return {text for argument in call.args for text in literals(argument)}


def templates():
    paths = [path for path in PACKAGE.rglob("*.py") if path.relative_to(PACKAGE).parts[0] not in COMMAND_LINE_ONLY]
    nodes = [node for path in paths for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))]
    bases = {node.name: set(map(name_of, node.bases)) for node in nodes if isinstance(node, ast.ClassDef)}
    speakers = {"RecallError"}
    while more := {name for name in bases if bases[name] & speakers} - speakers:
        speakers |= more
    # An error with a constructor of its own takes other arguments, and has its templates inside.
    for node in nodes:
        if isinstance(node, ast.ClassDef) and node.name in speakers - {"RecallError"}:
            speakers -= {node.name for method in node.body if getattr(method, "name", "") == "__init__"}
    speakers |= {"tr", "notice", "__init__"}
    calls = [node for node in nodes if isinstance(node, ast.Call) and name_of(node.func) in speakers]
    calls = [call for call in calls if name_of(call.func) != "__init__" or any(" " in text for text in texts(call))]
    found = {text for call in calls for text in texts(call)}
    found |= {text for action in ACTIONS.values() for text in (action.description, action.label)}
    found |= {group.title for group in GROUPS.values()}
    return found - {""}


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


def test_every_reason_has_a_text_among_the_templates():
    assert REASON_TEXT.keys() == set(SkipReason)


def test_only_the_command_line_names_a_recalls_flags():
    flags = ("--scope", "--outside", "--stop", "--yes", "--path")
    assert {text for text in templates() if any(flag in text for flag in flags)} == set()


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
