"""Shows what a recall or an undo will do, and asks the user."""

from collections.abc import Callable, Collection, Mapping, Sequence

from textual import on

from recall_tui.errors import RecallError
from recall_tui.language import tr
from recall_tui.recall import git_moves
from recall_tui.recall.activity import own_activity
from recall_tui.recall.flow import Choices, Flow, Offer
from recall_tui.recall.manifest import OPEN_ROWS, Manifest
from recall_tui.recall.perform import Outcome, prepare
from recall_tui.recall.preview import Scope
from recall_tui.recall.proposal_view import ProposalView
from recall_tui.recall.ticks import Ticks, can_be_overridden
from recall_tui.snapshots.model import Change, GitChoice, GitMove, OperationKind, Outside, Selection
from recall_tui.ui import wording
from recall_tui.ui.actions import ACTIONS, bindings
from recall_tui.ui.background import LatestOnlyWorker, ignore
from recall_tui.ui.keymap import key_for
from recall_tui.ui.panes.manifest import ManifestList
from recall_tui.ui.screens import confirm_text
from recall_tui.ui.screens.diff import open_diff
from recall_tui.ui.screens.manifest_dialog import ManifestDialog
from recall_tui.ui.text import paragraph
from recall_tui.ui.widgets.lines import LineList, set_border_title

WATCH_SECONDS = 1


class ConfirmScreen(ManifestDialog[Outcome]):
    BINDINGS = bindings("confirm")

    def __init__(
        self,
        title: str,
        subject: str,
        flow: Flow,
        *,
        seen: Sequence[Change] | None = None,
        only_files: bool = False,
    ) -> None:
        """`seen` is the manifest that the user had on the screen before."""
        super().__init__(title, min(len(seen or ()), OPEN_ROWS))
        self.view: ProposalView | None = None
        self.name_steps: Callable[[Collection[str]], Mapping[str, str]] | None = None  # It runs off the event loop.
        self._ticks = Ticks()  # The latest proposal was asked for with these.
        self._only_files = only_files
        self._subject, self._flow, self._seen = subject, flow, seen
        self._scope: Scope | None = "files" if only_files else None  # The first offer settles it.
        self._outside: Outside | None = None
        self._kind: OperationKind = "recall"  # The first offer settles it, and it outlasts a refusal.
        self._git: GitChoice | None = None
        self._whole_turn = self._whole_turn_offered = False
        self._keep_original = False
        self._problem = self._failure = ""
        self._confirmed_early = self._performing = False
        self._worker, self._preparing = LatestOnlyWorker(self), LatestOnlyWorker(self)
        self._watching = LatestOnlyWorker(self)

    def on_mount(self) -> None:
        self.app.clear_notifications()  # An old one would cover the choices.
        self._ask_again()
        self.set_interval(WATCH_SECONDS, self._watch_work)

    def _watch_work(self) -> None:
        """The user may wait for the session's work. The manifest is made again once, when that has ended."""
        if not ((view := self.view) and view.offer.work) or self._watching.busy:
            return
        context, session, chat = self.app.context, view.offer.proposal.running[0].session, self._scope != "files"

        def looked(running: Collection[object]) -> None:
            if not running and self.view is view and self.is_active and not (self._performing or self._worker.busy):
                self._ask_again()

        self._watching.run(lambda: own_activity(context, "", session, files=False, chat=chat), looked, ignore)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not self._performing

    def advertises(self, action: str) -> bool:
        running = bool(self.view and self.view.offer.work)
        shown = {"confirm": not running, "stop_first": running, "choose": False}
        shown |= dict.fromkeys(("revert_outside", "keep_outside"), self._outside_matters)
        shown["toggle_git"] = git_moves.has_choice(self._git_moves)
        return shown.get(action, True)

    @property
    def _outside_matters(self) -> bool:
        return self._scope != "chat" and bool(self._outside or (self.view and self.view.outside))

    @property
    def _git_moves(self) -> Sequence[GitMove]:
        return self.view.git if self.view else ()

    def action_toggle_git(self) -> None:
        if git_moves.has_choice(self._git_moves):
            self._git = "keep" if git_moves.in_effect(self._git_moves, self._git) == "restore" else "restore"
            self._ask_again()
        else:
            self._warn(tr("There is nothing to choose about git."))

    def action_scope_both(self) -> None:
        self._set_scope("both")

    def action_scope_files(self) -> None:
        self._set_scope("files")

    def action_scope_chat(self) -> None:
        self._set_scope("chat")

    def action_whole_turn(self) -> None:
        if self._whole_turn_offered:
            self._set_scope("both", whole_turn=True)

    def action_keep_original(self) -> None:
        if self.view is None or self.view.offer.proposal.cut:
            self._keep_original = not self._keep_original
            self._ask_again()
        else:
            self._warn(tr("This makes no new session, so there is no original to keep."))

    def action_revert_outside(self) -> None:
        self._set_outside("revert")

    def action_keep_outside(self) -> None:
        self._set_outside("keep")

    def action_stop_first(self) -> None:
        if self.view and self.view.offer.work:
            self.action_confirm(stop=True)
        else:
            self._warn(tr("This session has nothing running."))

    def action_confirm(self, stop: bool = False) -> None:
        self._follow_selection()  # This key can overtake the event of a Space just before it.
        if self._worker.busy:
            self._confirmed_early = True
            self.app.type_ahead.start()
        elif self.view is None:
            self._warn(tr("This cannot go ahead, for the reason above."))
        elif "outside" in self.view.offer.questions:
            self._warn(wording.next_step("outside-changes"))
        elif "git" in self.view.offer.questions:
            self._warn(wording.next_step("open-in-git"))
        elif "stop" in self.view.offer.questions and not stop:
            self._warn(wording.next_step("still-working"))
        else:
            self._perform(self.view, stop)

    def _warn(self, reason: str) -> None:
        """It goes in the status line, since a toast would cover the choices."""
        self._status.show([(reason, "bad")])
        self.app.type_ahead.stop()

    def _set_scope(self, scope: Scope, *, whole_turn: bool = False) -> None:
        if self._only_files:
            self._warn(tr("This changes only files."))
            return
        self._scope, self._whole_turn = scope, whole_turn
        self._ask_again()

    def _set_outside(self, choice: Outside) -> None:
        if self._outside_matters:
            self._outside = choice
            self._ask_again()
        else:
            self._warn(tr("There are no outside changes."))

    @on(LineList.Chosen)
    async def _open_diff(self) -> None:
        await open_diff(self.list, self._heading, is_narrowed=True)

    @on(ManifestList.Toggled)
    def _follow_selection(self) -> None:
        if self.list.ticks != self._ticks:
            self._ask_again()

    @property
    def _chosen(self) -> Choices:
        selection = self._ticks.put_into(Selection(self._outside, git=self._git))
        return Choices(self._scope, selection, self._whole_turn, self._keep_original)

    def _ask_again(self) -> None:
        self._ticks = self.list.ticks
        choices = self._chosen
        self._confirmed_early = False
        self.app.type_ahead.stop()
        self._worker.run(lambda: self._view_of(self._flow.propose(choices)), self._show_view, self._cannot)
        self._status.show_progress(tr("Checking…"))
        self._describe()

    def _view_of(self, offer: Offer) -> ProposalView:
        """Steps that came after the dialog opened get their numbers here."""
        view, known = ProposalView.of(self.app.context, offer), self.list.step_names
        if self.name_steps and (new := {change.by for change in view.manifest.changes if change.by} - known.keys()):
            view = view._replace(manifest=view.manifest._replace(step_names={**known, **self.name_steps(new)}))
        return view

    def _show_view(self, view: ProposalView) -> None:
        self._expected_rows = 0
        known = set(self._warnings()) if self.view else set()
        seen, self._seen = self._seen, view.manifest.changes
        self.view, self._problem, self._scope = view, "", view.offer.choices.scope
        self._whole_turn_offered, self._kind = view.offer.whole_turn_offered, view.offer.proposal.operation.kind
        go = "stop_first" if view.offer.work else "confirm"
        keys = [(key_for(go), "key"), (f" {tr(ACTIONS[go].label)}   ", ""), (key_for("back"), "key")]
        self._status.show([], [*keys, (f" {tr('Change nothing')} ", "")])
        self.list.set_placeholder(view.if_empty)
        self.list.show(view.manifest)
        self._describe()
        if not self._confirmed_early:
            self._preparing.run(prepare, ignore, ignore)
            return
        # A key typed ahead counts only if there is nothing that the user has not had on the screen.
        if seen is not None and set(seen).issuperset(view.manifest.changes) and known.issuperset(self._warnings()):
            self.action_confirm()
        else:
            self._warn(tr("There is something new to read. Then confirm again."))

    def _cannot(self, error: RecallError) -> None:
        self.view, self._problem, self._expected_rows = None, wording.explain(error), 0
        self._status.show([])
        self.app.type_ahead.stop()
        self.list.set_placeholder("")
        self.list.show(Manifest())
        self._describe()

    def _perform(self, view: ProposalView, stop: bool) -> None:
        offer = view.offer
        progress = self._status.track(tr("Restoring…") if offer.proposal.plan else tr("Working…"))
        self._performing, self.list.can_toggle = True, False
        self.app.type_ahead.start()

        def work() -> Outcome | ProposalView:
            result = self._flow.confirm(offer, stop=stop, progress=progress)
            return self._view_of(result) if isinstance(result, Offer) else view.counted(result)

        self.app.operations.run(self, work, self._performed, self._failed)

    def _performed(self, result: Outcome | ProposalView) -> None:
        if isinstance(result, Outcome):
            self.close(result)
        else:
            self._unlock("")
            self._show_view(result)

    def _failed(self, error: RecallError) -> None:
        self._unlock(wording.explain(error))
        self._ask_again()

    def _unlock(self, failure: str) -> None:
        self._status.stop_tracking()
        self._performing, self.list.can_toggle, self._confirmed_early = False, True, False
        self._seen, self._failure = None, failure
        self.app.type_ahead.stop()

    def _warnings(self) -> list[str]:
        return [text for text in (self._failure, self._problem, *(self.view.warnings if self.view else ())) if text]

    def _describe(self) -> None:
        view = self.view
        summary = [paragraph(self._subject, "strong", ("▌ ", "info"))]
        summary += [paragraph(warning, "warn", ("! ", "warn")) for warning in self._warnings()]
        self._summary.show(summary + (confirm_text.outcome(view) if view else []))
        choices = []
        if not self._only_files:
            choices += confirm_text.scope_choice(self._chosen, whole_turn_offered=self._whole_turn_offered)
        if view and view.offer.proposal.cut:
            choices += confirm_text.original_choice(is_kept=self._keep_original)
        if self._outside_matters:
            choices += confirm_text.outside_choice(self._outside, self._kind)
        if view and git_moves.has_choice(view.git):
            choices += confirm_text.git_choice(view, git_moves.in_effect(view.git, self._git))
        self._choices.show(choices)
        self._retitle()
        self._fit()
        self.refresh_bindings()

    @on(ManifestList.Rearranged)
    def _retitle(self) -> None:
        left = self.view.left_alone if self.view else ""
        if self.view and (plan := self.view.offer.proposal.plan) and any(map(can_be_overridden, plan.skipped)):
            left += " · " + tr("{key} includes a guarded file", key=key_for("toggle_path"))
        set_border_title(self.list, self.view.title if self.view else tr("Files"), self.list.filter_label or left)
