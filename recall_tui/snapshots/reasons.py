"""What the user reads for each `SkipReason`. Its values are stored and printed as JSON, so they cannot change."""

from recall_tui.errors import Notice, notice
from recall_tui.snapshots.model import Lost, SkipReason

ELSEWHERE_HEADING = notice("In other folders:")
REASON_TEXT: dict[SkipReason, Notice] = {
    SkipReason.IGNORED: notice("ignored"),
    SkipReason.EXCLUDED: notice("excluded"),
    SkipReason.TOO_LARGE: notice("too large"),
    SkipReason.NO_ROOM: notice("disk nearly full"),
    SkipReason.STORE_FULL: notice("store at its cap"),
    SkipReason.UNREADABLE: notice("unreadable"),
    SkipReason.SPECIAL: notice("not a regular file"),
    SkipReason.PROTECTED: notice("protected"),
    SkipReason.READ_ONLY: notice("read-only folder"),
    SkipReason.BLOCKED: notice("something that stays is in the way"),
    SkipReason.UNKNOWN: notice("the web plugin may have skipped it"),
    SkipReason.KEPT: notice("outside change kept"),
    SkipReason.CONFLICT: notice("conflicts with an outside change"),
    SkipReason.MOUNT_POINT: notice("mount point"),
    SkipReason.NO_LINKS: notice("links cannot be made here"),
    SkipReason.CHANGING: notice("keeps changing"),
    SkipReason.IN_USE: notice("open in another program"),
    SkipReason.INCOMPLETE_DATABASE: notice("part of its database is left out"),
    SkipReason.OTHER_AGENT: notice("another agent works in its folder"),
    SkipReason.LATER_WORK: notice("conflicts with later work"),
    SkipReason.STALE_HUNKS: notice("changed since its hunks were chosen"),
    SkipReason.MOVED: notice("may be an unsaved file that moved"),
    SkipReason.OVER_LIMITS: notice("over the limits for ignored files"),
    SkipReason.CHURNING: notice("rewritten all the time"),
    SkipReason.GUARDED_NEW: notice("guarded, so never deleted"),
    SkipReason.GUARDED_OUTSIDE: notice("guarded, with an outside change"),
    SkipReason.GUARDED_CHANGED: notice("guarded, and may be your own change"),
    SkipReason.GUARDED_UNSEEN: notice("guarded, and changed while not being saved"),
}


def loss_text(lost: Lost) -> Notice:
    if lost.gone:
        return notice("gone, and cannot come back: not saved ({reason})", reason=REASON_TEXT[lost.reason])
    return notice("changed, and cannot go back: not saved ({reason})", reason=REASON_TEXT[lost.reason])
