"""The engine's vocabulary. A path has `/` between names, and is relative to the workspace unless it lies elsewhere."""

import os
from collections.abc import Callable
from enum import StrEnum
from typing import Literal, NamedTuple

from recall_tui.errors import Notice, RecallError, Refused, UsageError


class NotFound(RecallError):
    """No snapshot or operation has that id."""


class Thinned(Refused):
    """The step's state has been given up to save space."""


def thinned() -> Thinned:
    return Thinned(
        "This step's files are no longer kept: a large file's version was dropped to save space.",
        "Its message can still be recalled, shown and reverted.",
    )


class Damaged(RecallError):
    """The store lacks an object, or holds a broken one."""


class PlanChanged(Refused):
    """The files changed after the user saw the manifest."""


class KeptChanging(PlanChanged):
    """Only files that keep changing stopped the restore, and the next plan leaves them."""


def not_in(workspace: str, path: str) -> UsageError:
    return UsageError(
        "{path} is not in {folder}.",
        "Name a path in the workspace, or one that the manifest lists in another folder.",
        path=path,
        folder=workspace,
    )


def busy_elsewhere(place: str, work: object) -> Refused:
    return Refused(
        "Other work is going on in {folder}, which this would change too: {work}.",
        "Wait for it to end, stop it in DSH, or leave those files out.",
        folder=place,
        work=work,
    )


class SnapshotStatus(StrEnum):
    EXACT = "exact"
    PARTIAL = "partial"  # A file was too large or unreadable.
    LATE = "late"  # A tool may have run before it was done.
    FAILED = "failed"
    DAMAGED = "damaged"  # The store has lost some of its files. The catalog never holds this status.


class Trigger(StrEnum):
    MESSAGE = "message"
    TURN_START = "turn-start"
    TURN_END = "turn-end"
    STEP_START = "step-start"
    STEP_END = "step-end"
    WAIT_START = "wait-start"  # A step has begun to wait for the user's approval.
    WAIT_END = "wait-end"
    MANUAL = "manual"
    BEFORE = "before"  # This is an operation's safety snapshot.
    AFTER = "after"
    IMPORTED = "imported"  # It came from the web plugin.
    RECOVERED = "recovered"  # Only its tag survived, so its place in the timeline is unknown.
    NEIGHBOUR = "neighbour"  # It has no files, and marks that a session began a turn in a folder above or below.


STEP_TRIGGERS = (Trigger.STEP_START, Trigger.STEP_END, Trigger.WAIT_START, Trigger.WAIT_END)
OPERATION_TRIGGERS = (Trigger.BEFORE, Trigger.AFTER)
OUT_OF_SEQUENCE = (Trigger.IMPORTED, Trigger.RECOVERED)  # These do not follow on from the snapshot before them.


class SkipReason(StrEnum):
    """Why a path is left out of a snapshot, or left alone by a restore. `reasons.py` has the text for each."""

    IGNORED = "ignored"
    EXCLUDED = "excluded"
    TOO_LARGE = "too large"
    NO_ROOM = "disk nearly full"
    STORE_FULL = "store at its cap"
    UNREADABLE = "unreadable"
    SPECIAL = "not a regular file"
    PROTECTED = "protected"  # This is version control's own data, or DSH's home.
    READ_ONLY = "read-only folder"
    BLOCKED = "something that stays is in the way"
    UNKNOWN = "the web plugin may have skipped it"
    KEPT = "outside change kept"
    CONFLICT = "conflicts with an outside change"
    MOUNT_POINT = "mount point"
    NO_LINKS = "links cannot be made here"
    CHANGING = "keeps changing"
    IN_USE = "in use"
    INCOMPLETE_DATABASE = "incomplete database"
    MOVED = "may have moved here"
    LATER_WORK = "conflicts with later work"
    STALE_HUNKS = "changed since its hunks were chosen"
    OTHER_AGENT = "another agent works there"
    OVER_LIMITS = "over the guard limits"
    CHURNING = "rewritten all the time"
    GUARDED_NEW = "guarded and new"
    GUARDED_OUTSIDE = "guarded and changed outside"
    GUARDED_CHANGED = "guarded and changed"
    GUARDED_UNSEEN = "guarded and changed unseen"


# A file that stays for one of these reasons goes back if the user picks it.
OVERRIDABLE = (
    SkipReason.GUARDED_NEW,
    SkipReason.GUARDED_OUTSIDE,
    SkipReason.GUARDED_CHANGED,
    SkipReason.GUARDED_UNSEEN,
)


class Entry(NamedTuple):
    """What is at one path. A folder's entry stands for all that it holds."""

    kind: Literal["file", "link", "folder", "skipped"]
    mode: int = 0  # These are the permission bits.
    oid: bytes = b""
    notes: bytes = b""  # This is a folder's notes tree, if it has one.
    reason: SkipReason | None = None


class Skipped(NamedTuple):
    path: str
    reason: SkipReason


class Lost(NamedTuple):
    """The target snapshot left this path out, and it is no longer as it was then."""

    path: str
    reason: SkipReason  # This is why it was not saved.
    gone: bool  # If it is not gone, it has changed.


class ToolCall(NamedTuple):
    """What a snapshot knows of the step that it was taken for."""

    id: str
    tool: str = ""
    path: str | None = None  # The tool writes just this path, or nothing if it is empty. None means any path.
    outer: str = ""  # This is the step that made the call, from code mode or through a subagent.


class SnapshotRequest(NamedTuple):
    folder: str
    trigger: Trigger = Trigger.MANUAL
    session: str = ""
    message: str = ""
    turn: str = ""
    late: bool = False
    operation: str = ""
    name: str = ""
    step: ToolCall | None = None
    with_steps: bool = False  # At a turn's start, this promises that each of its steps will be recorded.
    folders: tuple[str, ...] = ()  # These are the other folders that the session is working in.
    jobs: tuple[str, ...] = ()  # These are the labels of the background jobs that are running in the folder.


class Snapshot(NamedTuple):
    id: str
    workspace: str
    position: int  # It counts up along the workspace's timeline.
    time: float
    trigger: Trigger
    status: SnapshotStatus
    root: Entry | None  # It is None if the snapshot failed or was deleted.
    session: str = ""
    message: str = ""
    turn: str = ""
    head: str = ""  # The user's repository was on this commit.
    busy: tuple[str, ...] = ()  # DSH said that these sessions were at work in the folder.
    missed: tuple[Skipped, ...] = ()  # These paths make it partial.
    error: RecallError | None = None  # This says why it failed.
    operation: str = ""
    name: str = ""  # It is the user's name for it, or for an imported one the web plugin's tag.
    step: ToolCall | None = None
    with_steps: bool = False
    folders: tuple[str, ...] = ()
    jobs: tuple[str, ...] = ()
    thinned: bool = False  # It is a step's, and has given up a large file. It only tells who changed what.


class Change(NamedTuple):
    """One path going from `before` to `after`. None means that nothing is there."""

    path: str
    before: Entry | None
    after: Entry | None
    outside: bool = False  # Someone other than this session changed it.
    by: str = ""  # This is the last step that changed it, if any did.
    guarded: bool = False  # `restore/guard_rule.py` applies to it, and its content may be a secret.

    @property
    def action(self) -> Literal["modify", "restore", "delete"]:
        if self.before is None or self.after is None:
            return "restore" if self.after else "delete"
        if (self.before.kind == "folder") == (self.after.kind == "folder"):
            return "modify"
        return "restore" if self.before.kind == "folder" else "delete"

    @property
    def is_folder(self) -> bool:
        before, after = self.before, self.after
        return (before is None or before.kind == "folder") and (after is None or after.kind == "folder")

    @property
    def makes_or_removes_folder(self) -> bool:
        return self.is_folder and self.action != "modify"

    @property
    def is_divisible(self) -> bool:
        """Some of its hunks can be taken without the others. A file that comes, goes or changes type does so whole."""
        return all(entry is not None and entry.kind == "file" for entry in (self.before, self.after))


class GitMove(NamedTuple):
    """One thing that has moved in one of the user's repositories, and what the operation does about it."""

    repository: str  # This is the path of its `.git`.
    kind: Literal[
        "repository", "operation", "head", "branch", "tag", "ref", "index", "stash", "file", "reflog", "objects"
    ]
    name: str
    text: Notice
    fate: Literal["restore", "keep", "leave"]  # What is kept could go back, and what is left cannot.
    reason: Notice | None = None  # This is why it is left.
    outside: bool = False
    before: str | None = None
    after: str | None = None
    details: tuple[str, ...] = ()  # These are paths, or commits with `+` or `-` before them.
    pushed: int = 0  # A remote has this many of the commits.
    optional: bool = True  # It goes back only by the user's choice.
    must_choose: bool = False


GitChoice = Literal["keep", "restore"]
Outside = Literal["revert", "keep"]
OperationKind = Literal["recall", "undo", "revert", "switch"]


class HunkChoice(NamedTuple):
    """It holds only for the very change that the user saw."""

    change: Change
    left_out: tuple[int, ...]  # These count from 1 in that change's patch.

    def is_of(self, change: Change) -> bool:
        return (change.before, change.after) == (self.change.before, self.change.after)


class Selection(NamedTuple):
    """The user's choices about a restore."""

    outside: Outside | None = None  # Until it is chosen, the plan shows "revert" and cannot be carried out.
    only: tuple[str, ...] = ()  # These are files or folders. If there are none, all paths go back.
    without: tuple[str, ...] = ()
    also: tuple[str, ...] = ()  # The user has ticked these guarded files, which would otherwise stay.
    hunks: tuple[HunkChoice, ...] = ()
    # Until it is chosen, a recall keeps the repositories as they are and an undo does not.
    git: GitChoice | None = None


class RestoreRequest(NamedTuple):
    """A request to go back to a snapshot, to take an operation back, or to revert the work that began at a snapshot."""

    workspace: str
    kind: Literal["recall", "undo", "revert"]
    target: str  # This is the id of a snapshot or an operation.
    session: str = ""
    # A recall names, for each session that this one was forked from, the last message that it got. A switch names
    # whole sessions, all of whose work counts as this one's.
    inherited: tuple[str, ...] = ()
    selection: Selection = Selection()
    hunks: tuple[tuple[str, int], ...] = ()  # Of these paths, a revert takes only these hunks of the work's patch.


class Plan(NamedTuple):
    request: RestoreRequest
    changes: tuple[Change, ...]  # They are sorted by path. A folder counts only if it is empty or its mode changes.
    skipped: tuple[Skipped, ...]
    notices: tuple[Notice, ...]
    fingerprint: str
    lost: tuple[Lost, ...] = ()
    folders: tuple[str, ...] = ()  # The plan covers what the session did in these other folders.
    git: tuple[GitMove, ...] = ()

    @property
    def open_in_git(self) -> list[GitMove]:
        """These wait for the user to choose whether git goes back too."""
        return [move for move in self.git if move.must_choose and self.request.selection.git is None]

    @property
    def outside(self) -> list[str]:
        return [change.path for change in self.changes if change.outside]


class Operation(NamedTuple):
    id: str
    workspace: str
    kind: OperationKind
    target: str  # It is a message, step or snapshot. An undo names an operation, and a switch the session to go to.
    label: str  # This is the start of the recalled message.
    session: str = ""  # It was done in this session.
    new_session: str = ""  # The conversation went on here. It is empty if only files moved.
    time: float = 0
    state: Literal["pending", "moving", "done", "rolled back"] = "pending"
    before: str = ""  # This is the safety snapshot. It is empty if only the chat moved.
    changed: int = 0  # Its manifest had this many rows.
    archived: tuple[str, ...] = ()  # It archived these sessions.
    revived: tuple[str, ...] = ()  # It brought these back. `new_session` is the first of them, or stands for it.


class LineCount(NamedTuple):
    """Lines added and removed; for a binary file, its size before and after."""

    added: int = 0
    removed: int = 0
    sizes: tuple[int, int] | None = None


class TurnSummary(NamedTuple):
    files: int
    added: int
    removed: int


Progress = Callable[[int, int], None]  # It gets the number of files done, and the total.


def no_progress(done: int, total: int) -> None:
    pass


def new_id() -> str:
    return os.urandom(6).hex()
