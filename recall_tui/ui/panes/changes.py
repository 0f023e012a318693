"""The manifest of the message or step under the cursor, over the diff of the file under the cursor."""

import posixpath
from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal, TypeVar

from textual import on
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.message import Message as Event

from recall_tui.dsh.model import Message
from recall_tui.errors import Notice, RecallError
from recall_tui.language import tr
from recall_tui.recall import git_moves, steps
from recall_tui.recall.change_tree import Folder
from recall_tui.recall.manifest import CommitRow, Manifest
from recall_tui.recall.moves import Move
from recall_tui.snapshots.model import Change, GitMove, Lost, Skipped
from recall_tui.snapshots.paths import is_elsewhere
from recall_tui.snapshots.reasons import REASON_TEXT, loss_text
from recall_tui.ui import wording
from recall_tui.ui.actions import bindings
from recall_tui.ui.background import LatestOnlyWorker
from recall_tui.ui.base_app import BaseApp
from recall_tui.ui.keymap import key_for
from recall_tui.ui.panes.hunks import HunkPane
from recall_tui.ui.panes.manifest import ManifestList
from recall_tui.ui.panes.manifest_loader import Prefetcher, load
from recall_tui.ui.panes.manifest_rows import about
from recall_tui.ui.panes.selected import SelectedMessage
from recall_tui.ui.screens.dialogs import Choice, Picker
from recall_tui.ui.widgets.lines import LineList, set_border_title

T = TypeVar("T")
SLOW_SECONDS = 0.15  # The last manifest stays this long, so that a quick change does not flicker.


class ChangesPane(Vertical, inherit_bindings=False):
    BINDINGS = bindings("file")
    app: BaseApp

    class MessagePicked(Event):
        def __init__(self, message: str, in_turn: steps.FoundStep | None = None) -> None:
            super().__init__()
            self.message, self.in_turn = message, in_turn

    def __init__(self) -> None:
        super().__init__(id="changes")
        self.list = ManifestList("manifest")
        self.diff = HunkPane(self.list, "diff")
        self.selected: SelectedMessage | None = None
        self.turn_view = False
        self._names = steps.StepNames("", "")
        self._settled = True  # It says whether the manifest on screen is the selected message's.
        self._behind = False  # It says whether the files changed while a manifest was loading.
        self._worker, self._asking = LatestOnlyWorker(self), LatestOnlyWorker(self)
        self._prefetcher = Prefetcher(self)

    def compose(self) -> ComposeResult:
        yield self.list
        yield self.diff

    @property
    def seen(self) -> Sequence[Change] | None:
        """Return the changes of the plan that is on screen, if there is one."""
        manifest = self.list.manifest
        in_sight = self._settled and self.display and not self.list.query_text
        return manifest.changes if manifest.fingerprint and in_sight else None

    def select(self, selected: SelectedMessage | None) -> None:
        before, self.selected = self.selected, selected
        if selected is None:
            self._worker.cancel()
            self._show_nothing("")
        elif not before or before.identity != selected.identity:
            self.list.reset_choices()
            self._settled = False
            prefetched = self._prefetcher.take(selected)
            if prefetched and not self.turn_view:
                self._show(prefetched)
            self.reload(delay=0.02 if prefetched else 0)  # The prefetched one is drawn first, and then checked.

    @property
    def may_poll(self) -> bool:
        return self._worker.may_poll

    def catch_up(self) -> None:
        """Reload, as the files may have changed. A running load finishes first, or a slow one would never end."""
        if self._worker.busy:
            self._behind = True
        else:
            self.reload()

    def start_over(self) -> None:
        """After an operation, the manifest on screen is known to be untrue, and no key must act on it."""
        self.list.reset_choices()
        if self.selected and not self.turn_view:
            self._show_nothing(tr("Comparing…"), settled=False)
        self.reload()

    def reload(self, delay: float = 0) -> None:
        self._behind = False
        if (selected := self.selected) is None:
            return
        if self._names.session != selected.session.id:
            self._names, self.list.step_names = steps.StepNames(selected.session.id, selected.session.cwd), {}
        context, turn_view = self.app.context, self.turn_view
        shown = self.list.given if self._settled else None

        def arrived(show: Callable[[T], None], result: T) -> None:
            show(result)
            if self._behind:
                self.reload()

        work = partial(load, context, selected, self._names, turn_view, shown)
        self._worker.run(work, partial(arrived, self._show), partial(arrived, self._show_error), delay=delay)
        self._worker.if_slow(SLOW_SECONDS, self._show_waiting)

    def _show_waiting(self) -> None:
        if not self._settled:
            self._show_nothing(tr("Comparing…"), settled=False)

    def toggle_view(self) -> None:
        self.turn_view, self._settled = not self.turn_view, False
        self._prefetcher.drop()
        self.reload()

    def _show(self, manifest: Manifest) -> None:
        if self._settled and manifest is self.list.given:
            return
        is_another, self._settled = not self._settled, True
        self.list.set_placeholder(self._no_changes())
        self.list.show(manifest)
        if is_another and manifest.outline.first:  # The cursor must not scroll another message's losses out of sight.
            self.list.move_to(0)
        self.retitle()
        self._show_row(delay=0.02)
        if self.selected:
            self._prefetcher.start(self.app.context, self.selected, self._names, manifest)

    def _no_changes(self) -> str:
        if self.selected and self.selected.named:
            return tr("The files are as they were at this snapshot.")
        if self.selected and self.selected.step:
            before = tr("The files are as they were before this step.")
            return tr("This step changed no captured files.") if self.turn_view else before
        before = tr("The files are as they were at this message.")
        return tr("This turn changed no captured files.") if self.turn_view else before

    def _show_error(self, error: RecallError) -> None:
        self._show_nothing(wording.explain(error))

    def _show_nothing(self, reason: str, *, settled: bool = True) -> None:
        self._settled = settled
        self._prefetcher.drop()
        self.list.set_placeholder(reason)
        self.list.show(Manifest())
        self.retitle()
        self._show_row()

    @on(ManifestList.Toggled)
    def retitle(self) -> None:
        manifest = self.list.manifest
        title = tr("This turn") if self.turn_view else tr("Recalling")
        if self.selected and manifest.workspace:
            values = {"number": self.selected.name, "files": wording.files(self.list.file_count)}
            if self.selected.named:
                title = tr("Recalling this snapshot changes {files}", **values)
            elif self.turn_view and self.selected.step:
                title = tr("Step {number} changed {files}", **values)
            elif self.selected.step:
                title = tr("Recalling step {number} changes {files}", **values)
            elif self.turn_view:
                title = tr("Turn {number} changed {files}", **values)
            else:
                title = tr("Recalling #{number} changes {files}", **values)
        did = tr("what the step did") if self.selected and self.selected.step else tr("what the turn did")
        other = tr("what recalling changes") if self.turn_view else did
        has_turn = not (self.selected and self.selected.named)
        set_border_title(self.list, title, self.list.filter_label or f"{key_for('toggle_view')} {other}" * has_turn)

    @on(ManifestList.Rearranged)
    def _rearranged(self) -> None:
        self.retitle()
        self._show_row()

    @on(LineList.Moved)
    def _row_changed(self) -> None:
        self._show_row()

    def _show_row(self, delay: float = 0) -> None:
        match row := self.list.current:
            case Change():
                self.diff.show_change(self.list.manifest.workspace, row, delay)
            case Move() if row.is_edited:
                self.diff.show_change(self.list.manifest.workspace, row.edit, delay)
            case Move():
                self.diff.show_remark(row.path, tr("From {path}, with the same content.", path=row.gone.path))
            case Folder():
                self.diff.show_remark(row.path + "/", about(row, is_plan=bool(self.list.manifest.fingerprint)))
            case GitMove():
                parts = [git_moves.sentence, git_moves.fate] if self.list.manifest.fingerprint else [git_moves.sentence]
                said = [wording.translate_notice(part(row)) for part in parts]
                self.diff.show_remark("git", "\n".join([*said, "", *row.details]))
            case CommitRow():
                self.diff.show_remark("git", row.text)
            case Lost():
                self.diff.show_remark(row.path, f"{tr('LOST')}: {wording.translate_notice(loss_text(row))}", "bad")
            case Skipped():
                left = tr(
                    "{path} is left as it is: {reason}.", path=row.path, reason=tr(REASON_TEXT[row.reason].template)
                )
                self.diff.show_remark(row.path, left, "warn")
            case Notice():
                self.diff.show_remark(tr("Note"), wording.translate_notice(row), "warn")
            case None:
                self.diff.show_remark(tr("Diff"))

    @on(LineList.Chosen)
    async def open_diff(self) -> None:
        from recall_tui.ui.screens.diff import open_diff

        if self._settled or self.list.manifest.workspace:
            await open_diff(self.list, self._diff_title(), beside=self.diff)
        else:
            self.app.warn(tr("Comparing…"))

    def _diff_title(self) -> str:
        if self.list.manifest.fingerprint:
            return tr("What recalling changes")
        return tr("What the step did") if self.selected and self.selected.step else tr("What the turn did")

    def _path(self) -> str:
        row = self.list.current
        if row is None or isinstance(row, Notice | GitMove | CommitRow):
            self.app.warn(tr("There is no file under the cursor."))
            return ""
        return row.path

    def action_protect_path(self) -> None:
        from recall_tui.recall.exclusions import protect

        if not isinstance(row := self.list.current, Lost | Skipped):
            self.app.warn(tr("Only a path that was not saved can be protected."))
            return
        work = partial(protect, self.app.context, self.list.manifest.workspace, row.path, row.reason)
        done = tr("{path} is saved from the next snapshot on.", path=row.path)
        self.app.operations.run(self, work, lambda _: self.app.inform(done), self.app.report)

    async def action_exclude_path(self) -> None:
        from recall_tui.recall import exclusions

        if not (path := self._path()):
            return
        if is_elsewhere(path):
            values = {"path": path, "key": key_for("exclusions")}
            self.app.warn(
                tr("{path} lies outside the workspace. Press {key}, and write a pattern for its name.", **values)
            )
            return
        row, context, workspace = self.list.current, self.app.context, self.list.manifest.workspace
        is_folder = isinstance(row, Folder) or (isinstance(row, Change) and row.is_folder)
        kinds: list[Literal["file", "folder", "extension"]] = ["file"]
        kinds += ["folder"] if "/" in path else []
        kinds += ["extension"] if posixpath.splitext(path)[1] else []
        patterns = [exclusions.pattern_for(path, kind) for kind in kinds]
        patterns = [patterns[0] + "/"] if is_folder else patterns
        scopes = ((workspace, tr("this workspace")), (None, tr("all workspaces")))
        choices = [Choice((folder, pattern), pattern, name) for folder, name in scopes for pattern in patterns]

        def added(pattern: str) -> None:
            self.app.inform(tr("Excluded {pattern}. Its files stay where they are.", pattern=pattern))
            self.reload()

        def picked(choice: tuple[str | None, str] | None) -> None:
            if choice:
                folder, pattern = choice
                self.app.operations.run(
                    self, lambda: exclusions.add(context, folder, [pattern]), lambda _: added(pattern), self.app.report
                )

        await self.app.push_screen(Picker(tr("Exclude from snapshots"), choices), picked)

    def action_file_history(self) -> None:
        if not (path := self._path()) or (selected := self.selected) is None:
            return

        def offer(found: list[tuple[int, steps.FoundStep | None]]) -> None:
            choices = [Choice(at, *_describe(selected.messages, *each)) for at, each in enumerate(found)]
            if choices:
                self.app.push_screen(Picker(tr("What changed {path}", path=path), choices), partial(picked, found))
            else:
                self.app.inform(tr("No turn of this session changed {path}.", path=path))

        def picked(found: list[tuple[int, steps.FoundStep | None]], choice: int | None) -> None:
            if choice is not None:
                index, step = found[choice]
                self.post_message(self.MessagePicked(selected.messages[index].id, step))

        work = partial(steps.what_changed, self.app.context, selected.session, selected.messages, path)
        self._asking.run(work, offer, self.app.report)


def _describe(messages: Sequence[Message], index: int, found: steps.FoundStep | None) -> tuple[str, str]:
    if found:
        return f"{found.name} {found.step.tool} {found.step.summary}", wording.clock(found.step.time)
    return f"{index + 1} {wording.first_words(messages[index])}", wording.clock(messages[index].time)
