"""How every front end words what has moved in the user's repositories."""

from collections.abc import Sequence
from typing import Any

from recall_tui.errors import Notice, notice
from recall_tui.snapshots.model import GitChoice, GitMove


def sentence(move: GitMove) -> Notice:
    """The workspace's own repository goes without a name."""
    if move.repository == ".git" and move.kind != "repository":
        return move.text
    return notice("{repository}: {what}", repository=move.repository, what=move.text)


def fate(move: GitMove) -> Notice:
    if move.reason:
        return notice("stays: {reason}", reason=move.reason)
    return notice("goes back") if move.fate == "restore" else notice("stays")


def commits(move: GitMove) -> Sequence[str]:
    return move.details if move.kind in ("head", "branch") else ()


def has_choice(moves: Sequence[GitMove]) -> bool:
    return any(move.optional and move.fate != "leave" for move in moves)


def in_effect(moves: Sequence[GitMove], chosen: GitChoice | None) -> GitChoice:
    """Until the user chooses, the plan shows what this kind of operation does by default."""
    return chosen or ("restore" if any(move.optional and move.fate == "restore" for move in moves) else "keep")


def as_data(move: GitMove) -> dict[str, Any]:
    shown = ("repository", "kind", "name", "before", "after", "outside", "pushed")
    return {field: getattr(move, field) for field in shown} | {
        "text": str(move.text),
        "action": move.fate,
        "reason": move.reason and str(move.reason),
        "details": list(move.details),
    }
