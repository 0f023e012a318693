"""The words that the TUI and DSH's page share. None names a key or a flag."""

import os
from collections.abc import Iterable
from datetime import datetime
from functools import reduce
from typing import TYPE_CHECKING

from recall_tui.dsh.model import Session
from recall_tui.errors import Notice
from recall_tui.language import joined, tr
from recall_tui.snapshots.model import GitChoice, OperationKind, Outside, SnapshotStatus

if TYPE_CHECKING:
    from recall_tui.recall.preview import Scope


def scopes() -> "dict[Scope, str]":
    return {"both": tr("Files and chat"), "files": tr("Files only"), "chat": tr("Chat only")}


def outside_options() -> dict[Outside, str]:
    return {"revert": tr("Revert them too"), "keep": tr("Keep them")}


def git_options() -> dict[GitChoice, str]:
    return {"keep": tr("Keep it as it is"), "restore": tr("Put it back too")}


def outside_meaning(choice: Outside | None, kind: OperationKind) -> str:
    """For an undo, every later change is outside, even the session's own."""
    if kind == "undo":
        return {
            None: tr("The “outside” files have changed since that operation. Choose."),
            "revert": tr("Those files go back too, without their later changes."),
            "keep": tr("The later changes stay. A file that conflicts is left."),
        }[choice]
    return {
        None: tr("You or another session changed the “outside” files. Choose."),
        "revert": tr("Those changes are taken out too."),
        "keep": tr("Only this session's work is taken out. A file that conflicts is left."),
    }[choice]


def status_meaning(status: SnapshotStatus | None) -> str:
    return {
        SnapshotStatus.EXACT: tr("Exact: the files as they were at the message"),
        SnapshotStatus.PARTIAL: tr("Partial: a file was too large or unreadable"),
        SnapshotStatus.LATE: tr("Late: it may hold the agent's first edits"),
        SnapshotStatus.FAILED: tr("Failed: only the chat can be recalled"),
        SnapshotStatus.DAMAGED: tr("Damaged: the store has lost some of its files"),
        None: tr("None: only the chat can be recalled"),
    }[status]


def files(count: int) -> str:
    return tr("1 file") if count == 1 else tr("{count:,} files", count=count)


def translate_notice(sentence: Notice) -> str:
    return tr(sentence.template, **sentence.values).strip()


def sentences(notices: Iterable[Notice]) -> str:
    return reduce(joined, map(translate_notice, notices), "").lstrip()


def line_counts(added: int, removed: int) -> list[tuple[str, str]]:
    return [(f"+{added}", "good")] * bool(added) + [(f"−{removed}", "bad")] * bool(removed)


def listed(phrases: Iterable[str]) -> str:
    return reduce(lambda first, second: tr("{first}, {second}", first=first, second=second), phrases)


def snapshots(count: int) -> str:
    return tr("1 snapshot") if count == 1 else tr("{count:,} snapshots", count=count)


def timestamp(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment):%Y-%m-%d %H:%M}"


def folder(path: str) -> str:
    home = os.path.expanduser("~")  # In a container it can be `/`, which must not turn `/work` into `~work`.
    return "~" + path[len(home) :] if f"{path}{os.sep}".startswith(f"{home}{os.sep}") else path


def short_id(identifier: str) -> str:
    return identifier.removeprefix("session-")[:8]


def session_title(session: Session) -> str:
    return session.title or (tr("New session") if session.blank else tr("Session {id}", id=short_id(session.id)))
