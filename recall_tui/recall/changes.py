"""Shows what a turn or a step did, and what a change looks like line by line."""

from collections.abc import Collection, Mapping, Sequence

from recall_tui.errors import Notice, UsageError, explained, notice
from recall_tui.recall.context import Context
from recall_tui.snapshots.api.changes import Work, WorkspaceChanges
from recall_tui.snapshots.model import Change, LineCount, Snapshot, TurnSummary
from recall_tui.snapshots.paths import name_some


def work_of(context: Context, start: Snapshot) -> Work:
    """`start` is a message's snapshot, or the one just before a step."""
    if not (start.message or start.step):
        raise UsageError(
            "{name} is neither a message nor a step.", "`recall-tui log SESSION --steps` lists them.", name=start.id
        )
    with explained():
        return WorkspaceChanges(context.queries, start.workspace).work([start])[0]


def remarks_on(work: Work) -> list[Notice]:
    """These say why the work may not be all that happened."""
    remarks = [] if work.ended else [notice("It has not ended, or its end was not recorded.")]
    if work.others:
        remarks.append(
            notice("These changed meanwhile, but are not known to be its work: {paths}", paths=name_some(work.others))
        )
    return remarks


def turn_changes(context: Context, snapshot: Snapshot) -> tuple[Change, ...]:
    return work_of(context, snapshot).files


def turn_summaries(context: Context, snapshots: Sequence[Snapshot]) -> dict[str, TurnSummary]:
    """Returns each turn's summary by its message. All the snapshots are of one workspace."""
    if not snapshots:
        return {}
    with explained():
        changes = WorkspaceChanges(context.queries, snapshots[0].workspace)
        works = zip(snapshots, changes.work(snapshots), strict=True)
        return _summaries(changes, {start.message: work for start, work in works if work.ended or work.edits})


def _summaries(changes: WorkspaceChanges, works: Mapping[str, Work]) -> dict[str, TurnSummary]:
    files = [work.files for work in works.values()]
    return {
        name: TurnSummary(
            len({change.path for change in changed}),
            sum(count.added for count in lines.values()),
            sum(count.removed for count in lines.values()),
        )
        for name, changed, lines in zip(works, files, changes.line_counts(files, sizes=False), strict=True)
    }


def messages_that_changed(context: Context, snapshots: Sequence[Snapshot], path: str) -> set[str]:
    """Returns the ids of the steps that changed the path. A turn recorded without steps gives its message's id."""
    if not snapshots:
        return set()
    with explained():
        return WorkspaceChanges(context.queries, snapshots[0].workspace).that_changed(snapshots, path)


def line_counts(context: Context, workspace: str, changes: Sequence[Change]) -> dict[str, LineCount]:
    with explained():
        return WorkspaceChanges(context.queries, workspace).line_counts([changes], sizes=True)[0] if changes else {}


def is_masked(change: Change, named: Collection[str] = ()) -> bool:
    """A guarded file may be a secret, so its content is shown only to a user who has asked for that very file."""
    return change.guarded and not change.is_folder and change.path not in named


def patch(
    context: Context, workspace: str, changes: Sequence[Change], binary: bool = False, named: Collection[str] = ()
) -> bytes:
    """With `binary`, a patch that `git apply` accepts for any file. It lacks the guarded files that are not `named`."""
    changes = [change for change in changes if not is_masked(change, named)]
    with explained():
        return WorkspaceChanges(context.queries, workspace).patch(changes, binary=binary) if changes else b""
