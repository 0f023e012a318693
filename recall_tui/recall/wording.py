"""The words that the TUI and DSH's page share. None names a key or a flag."""

import os
from collections.abc import Iterable
from datetime import datetime
from functools import reduce

from recall_tui.dsh.model import Session
from recall_tui.errors import Notice
from recall_tui.language import tr
from recall_tui.recall.flow import Offer
from recall_tui.recall.preview import Proposal, Scope
from recall_tui.snapshots.model import Outside, SnapshotStatus
from recall_tui.snapshots.paths import name_some


def warnings(offer: Offer) -> list[str]:
    plan, found = offer.proposal.plan, []
    if plan and plan.lost:
        paths = name_some([item.path for item in plan.lost], 3)
        found.append(tr("Lost: {paths}. The snapshot left that out, so it cannot come back.", paths=paths))
    notices = (*offer.remarks, *offer.proposal.notices, *(plan.notices if plan else ()))
    found += (tr(item.template, **item.values).strip() for item in notices)
    if offer.work:
        found.append(tr("This session is still working: {work}.", work=offer.work))
    return found


def chat_sentence(proposal: Proposal) -> str:
    if proposal.cut and not proposal.operation.archived:
        return tr("A new session ends just before this message, which goes into its draft. The original stays listed.")
    if proposal.cut:
        return tr("A new session ends just before this message, which goes into its draft. The original is archived.")
    if proposal.return_to:
        return tr("The earlier session comes back, and the one that replaced it is archived.")
    return tr("The conversation stays as it is.")


def scopes() -> dict[Scope, str]:
    return {"both": tr("Files and chat"), "files": tr("Files only"), "chat": tr("Chat only")}


def outside_meaning(choice: Outside | None) -> str:
    return {
        None: tr("You or another session changed the “outside” files. Choose."),
        "revert": tr("The whole workspace goes back, those changes included."),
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


def listed(phrases: Iterable[str]) -> str:
    return reduce(lambda first, second: tr("{first}, {second}", first=first, second=second), phrases)


def snapshots(count: int) -> str:
    return tr("1 snapshot") if count == 1 else tr("{count:,} snapshots", count=count)


def timestamp(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment):%Y-%m-%d %H:%M}"


def folder(path: str) -> str:
    home = os.path.expanduser("~")
    return "~" + path[len(home) :] if os.path.join(path, "").startswith(os.path.join(home, "")) else path


def short_id(identifier: str) -> str:
    return identifier.removeprefix("session-")[:8]


def session_title(session: Session) -> str:
    return session.title or (tr("New session") if session.blank else tr("Session {id}", id=short_id(session.id)))
