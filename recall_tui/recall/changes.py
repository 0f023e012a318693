"""Shows what a turn or a step did, and what a change looks like line by line."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from recall_tui.errors import Notice, RecallError, UsageError, explained, notice
from recall_tui.recall import moves
from recall_tui.recall.context import Context
from recall_tui.recall.preview import usable
from recall_tui.recall.targets import Target
from recall_tui.snapshots.api.changes import Work, WorkspaceChanges
from recall_tui.snapshots.api.secret_copies import SecretCopies
from recall_tui.snapshots.model import (
    Change,
    GitMove,
    LineCount,
    NotFound,
    Operation,
    RestoreRequest,
    Snapshot,
    TurnSummary,
    thinned,
)
from recall_tui.snapshots.paths import name_some


def work_of(context: Context, start: Snapshot, session: str = "") -> Work:
    """`start` is a message's snapshot, or the one just before a step. `session` may hold only a part of that turn."""
    if not (start.message or start.step):
        raise UsageError(
            "{name} is neither a message nor a step.", "`recall-tui log SESSION --steps` lists them.", name=start.id
        )
    with explained():
        return WorkspaceChanges(context.queries, start.workspace).work([start], session)[0]


def work_at(context: Context, target: Target) -> Work:
    """A step that only reads has done nothing."""
    start = usable(target.snapshot)
    work = Work() if target.step and not start.step else work_of(context, start, target.session)
    if work.thinned:
        raise thinned()
    return work


def work_of_steps(context: Context, folder: str, steps: Sequence[str]) -> dict[str, Work]:
    """Returns the work of those steps that were recorded."""
    try:
        with explained():
            return WorkspaceChanges(context.queries, folder).work_of_steps(steps) if folder and steps else {}
    except NotFound:  # The folder has no snapshots at all.
        return {}


def git_moves_of(context: Context, workspace: str, work: Work) -> tuple[GitMove, ...]:
    with explained():
        return WorkspaceChanges(context.queries, workspace).git_moves(work)


def remarks_on(work: Work) -> list[Notice]:
    """These say why the work may not be all that happened."""
    remarks = [] if work.ended else [notice("It has not ended, or its end was not recorded.")]
    if work.others:
        remarks.append(
            notice("These changed meanwhile, but are not known to be its work: {paths}", paths=name_some(work.others))
        )
    if work.unsaved:
        remarks.append(notice("These changed meanwhile, but are not saved: {paths}", paths=name_some(work.unsaved)))
    return remarks


def turn_summaries(context: Context, snapshots: Sequence[Snapshot], session: str = "") -> dict[str, TurnSummary]:
    """Returns them by message, for turns in one workspace."""
    if not snapshots:
        return {}
    with explained():
        works = zip(
            snapshots, WorkspaceChanges(context.queries, snapshots[0].workspace).work(snapshots, session), strict=True
        )
    return summaries(
        context, snapshots[0].workspace, {s.message: work for s, work in works if work.ended or work.edits}
    )


def summaries(context: Context, workspace: str, works: Mapping[str, Work]) -> dict[str, TurnSummary]:
    """A move counts as one file, and only the lines that were edited in it count."""
    found = [moves.obvious(w.files) if w.thinned else moves.find(context, workspace, w.files) for w in works.values()]
    files = [[moves.change_of(item) for item in items] for items in found]
    readable = [[] if work.thinned else changed for work, changed in zip(works.values(), files, strict=True)]
    with explained():
        counts = WorkspaceChanges(context.queries, workspace).line_counts(readable, sizes=False) if files else []
    return {
        name: TurnSummary(
            len({change.path for change in changed}),
            sum(count.added for count in lines.values()),
            sum(count.removed for count in lines.values()),
        )
        for name, changed, lines in zip(works, files, counts, strict=True)
    }


def files_changed_by(context: Context, operation: Operation) -> int:
    """A move counts as one file, unless the store can no longer tell it."""
    with suppress(RecallError), explained():
        if operation.changed > 1 and (made := WorkspaceChanges(context.queries, operation.workspace).of(operation)):
            # `made` also has the folders that came or went with their files, which the manifest did not list.
            items = moves.find(context, operation.workspace, made)
            return operation.changed - sum(item.action == "move" for item in items)
    return operation.changed


def that_changed(context: Context, snapshots: Sequence[Snapshot], path: str) -> set[str]:
    """Returns the ids of the steps that changed the path. A turn recorded without steps has its message's id there."""
    if not snapshots:
        return set()
    with explained():
        return WorkspaceChanges(context.queries, snapshots[0].workspace).that_changed(snapshots, path)


def line_counts(context: Context, workspace: str, changes: Sequence[Change]) -> dict[str, LineCount]:
    with explained():
        return WorkspaceChanges(context.queries, workspace).line_counts([changes], sizes=True)[0] if changes else {}


def masked(context: Context, workspace: str, changes: Sequence[Change], named: Collection[str] = ()) -> set[str]:
    """A guarded file or a copy of one may be a secret, so it is shown only to a user who has named that very file."""

    def since(snapshot: Snapshot) -> Sequence[Change]:
        return context.engine.compare(RestoreRequest(workspace, "recall", ""), snapshot.id).changes

    named = set(named)
    files = [change for change in changes if not change.is_folder and change.path not in named]
    ordinary = [change for change in files if not change.guarded]
    with explained():
        copies = SecretCopies(context.queries, workspace, since).among(ordinary) if ordinary else set()
    return copies | {change.path for change in files if change.guarded}


def patch(
    context: Context, workspace: str, changes: Sequence[Change], binary: bool = False, named: Collection[str] = ()
) -> bytes:
    """With `binary`, a patch that `git apply` accepts for any file. It lacks the files that are `masked`."""
    hidden = masked(context, workspace, changes, named)
    changes = [change for change in changes if change.path not in hidden]
    with explained():
        return WorkspaceChanges(context.queries, workspace).patch(changes, binary=binary) if changes else b""


def contents(context: Context, workspace: str, change: Change) -> list[bytes]:
    """Returns the file's content before and after, also if it is guarded."""
    with explained():
        return WorkspaceChanges(context.queries, workspace).contents(change)
