"""From 0.2.2 on, DSH removes a clean worktree, with its ignored files, once no unarchived session refers to it."""

from recall_tui.dsh.api.dialect import Dialect


def depend_on(dialect: Dialect, session: str) -> bool:
    """Say whether a worktree is left to be removed if this session is archived.

    Only archiving its creator starts the removal. But DSH decides in the background, by which time we may have
    archived the creator's forks too, so a worktree that a fork has inherited counts as well.
    """
    if not (unheld := dialect.worktrees(session)):
        return False
    rows, archived = dialect.rows(), dialect.archived()
    folder = next((row.get("cwd") for row in rows if row["sessionId"] == session), None)
    others = [row for row in rows if row.get("cwd") == folder and row.get("origin") != "subagent"]
    for row in sorted(others, key=lambda row: row["updatedAt"], reverse=True):  # A fork is among the newest.
        if unheld and row["sessionId"] != session and row["sessionId"] not in archived:
            unheld -= dialect.worktrees(row["sessionId"])
    return bool(unheld)
