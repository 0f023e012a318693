"""The manifest's rows as the page draws them. They hold names and counts, and never a file's content."""

from collections.abc import Collection
from typing import Any

from recall_tui.errors import Notice
from recall_tui.language import tr
from recall_tui.recall import git_moves, wording
from recall_tui.service.page.manifest import CommitRow, FolderRow, Row, mode_change, size_change
from recall_tui.snapshots.model import Change, GitMove, LineCount, Lost, Skipped
from recall_tui.snapshots.paths import within
from recall_tui.snapshots.reasons import REASON_TEXT, loss_text
from recall_tui.unsafe_text import masked

Json = dict[str, Any]


def said(sentence: Notice) -> str:
    return tr(sentence.template, **sentence.values).strip()


def is_ticked(row: Row, without: Collection[str]) -> bool:
    return isinstance(row, Change | FolderRow) and not within(row.path, without)


def row_data(row: Row, count: LineCount | None, ticked: bool) -> Json:
    if isinstance(row, Notice):
        return _row("", "warn", said(row))
    if isinstance(row, CommitRow):
        return _row("", "muted", row.text)
    if isinstance(row, GitMove):
        fate = (said(git_moves.fate(row)), "good" if row.fate == "restore" else "warn")
        return _row("git", "info", said(git_moves.sentence(row)), fate)
    if isinstance(row, Lost):
        return _row(tr("LOST"), "bad", row.path, (said(loss_text(row)), "bad"))
    if isinstance(row, Skipped):
        return _row(tr("left"), "warn", row.path, (said(REASON_TEXT[row.reason]), "warn"))
    if isinstance(row, FolderRow):
        return _row(tr("folder"), "muted", row.path + "/", (wording.files(row.files), "muted"))
    actions = {"modify": (tr("modify"), "warn"), "restore": (tr("restore"), "good"), "delete": (tr("delete"), "bad")}
    word, tone = actions[row.action] if ticked else (tr("skip"), "muted")
    return _row(
        word,
        tone,
        row.path + "/" * row.is_folder,
        (tr("outside") if row.outside else "", "info"),
        (f"+{count.added}" if count and count.added else "", "good"),
        (f"−{count.removed}" if count and count.removed else "", "bad"),
        (size_change(row, count) or mode_change(row), "muted"),
    )


def _row(word: str, tone: str, text: str, *notes: tuple[str, str]) -> Json:
    """A name may hold a line break or a direction override, with which it could pass for another."""
    shown = [{"text": masked(note), "tone": note_tone} for note, note_tone in notes if note]
    return {"word": word, "tone": tone, "text": masked(text), "notes": shown}
