"""What a recall or an undo will do, and the user's word on it."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from textual import on
from textual.app import ComposeResult

from recall_tui.errors import Notice, RecallError
from recall_tui.language import tr
from recall_tui.recall.activity import StillWorking, describe
from recall_tui.recall.perform import Outcome, perform
from recall_tui.recall.preview import Proposal, Scope
from recall_tui.snapshots.model import Change, Outside, PlanChanged, Selection
from recall_tui.snapshots.paths import within
from recall_tui.ui import wording
from recall_tui.ui.actions import ACTIONS, bindings
from recall_tui.ui.background import LatestOnlyWorker
from recall_tui.ui.keymap import key_for
from recall_tui.ui.panes.manifest import Manifest, ManifestList
from recall_tui.ui.screens.diff import open_diff
from recall_tui.ui.screens.view import Dialog
from recall_tui.ui.text import Line, Span, padded, paragraph
from recall_tui.ui.widgets.bars import Bar
from recall_tui.ui.widgets.lines import LineList, Prose, set_border_title

Propose = Callable[[Scope, Selection], Proposal]
FRAME_LINES = 5  # two borders, and the status line


class ProposalView(NamedTuple):
    proposal: Proposal
    manifest: Manifest  # with the paths that the user took out
    work: str  # what the session has running
    outside: int


class ConfirmScreen(Dialog[Outcome]):
    BINDINGS = bindings("confirm")
    AUTO_FOCUS = "ManifestList"

    def __init__(
        self,
        title: str,
        subject: str,
        propose: Propose,
        *,
        scope: Scope = "both",
        without: Iterable[str] = (),
        remark: str = "",
        seen: Sequence[Change] | None = None,
    ) -> None:
        """`seen` is the manifest that the user had on the screen before."""
        super().__init__(title, large=True)
        self.view: ProposalView | None = None
        self.list = ManifestList()
        self.list.without = set(without)
        self._without: set[str] = set()  # of the latest proposal
        self._subject, self._propose, self._remark, self._seen = subject, propose, remark, seen
        self._scope: Scope = scope
        self._outside: Outside | None = None
        self._problem = ""
        self._confirmed_early = self._performing = False
        self._summary = Prose("summary", "fitted")
        self._choices = Prose("choices", "fitted", can_focus=False)
        self._status = Bar()
        self._worker = LatestOnlyWorker(self)

    def content(self) -> ComposeResult:
        yield from (self._summary, self.list, self._choices, self._status)

    def on_mount(self) -> None:
        self.app.clear_notifications()  # an old one would cover the choices
        self._ask_again()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not self._performing

    def advertises(self, action: str) -> bool:
        running = bool(self.view and self.view.work)
        shown = {"confirm": not running, "stop_first": running, "choose": False}
        shown |= dict.fromkeys(("revert_outside", "keep_outside"), self._outside_matters)
        return shown.get(action, True)

    @property
    def _outside_matters(self) -> bool:
        return self._scope != "chat" and bool(self._outside or (self.view and self.view.outside))

    def action_scope_both(self) -> None:
        self._set_scope("both")

    def action_scope_files(self) -> None:
        self._set_scope("files")

    def action_scope_chat(self) -> None:
        self._set_scope("chat")

    def action_revert_outside(self) -> None:
        self._set_outside("revert")

    def action_keep_outside(self) -> None:
        self._set_outside("keep")

    def action_stop_first(self) -> None:
        if self.view and self.view.work:
            self.action_confirm(stop=True)
        else:
            self._warn(tr("This session has nothing running."))

    def action_confirm(self, stop: bool = False) -> None:
        self._follow_selection()  # this key can overtake the news of a Space just before it
        if self._worker.busy:
            self._confirmed_early = True
        elif self.view is None:
            self._warn(tr("This cannot go ahead, for the reason above."))
        elif self.view.outside and self._outside is None:
            revert, keep = key_for("revert_outside"), key_for("keep_outside")
            self._warn(tr("Press {revert} to revert them, or {keep} to keep them.", revert=revert, keep=keep))
        elif self.view.work and not stop:
            self._warn(tr("Wait for it, or press {stop} to stop it and go on.", stop=key_for("stop_first")))
        else:
            self._perform(self.view.proposal, stop)

    def _warn(self, reason: str) -> None:
        """Not in a toast, which would cover the choices."""
        self._status.show([(reason, "bad")])

    def _set_scope(self, scope: Scope) -> None:
        self._scope = scope
        self._ask_again()

    def _set_outside(self, choice: Outside) -> None:
        if self._outside_matters:
            self._outside = choice
            self._ask_again()
        else:
            self._warn(tr("There are no outside changes."))

    @on(LineList.Chosen)
    async def _open_diff(self) -> None:
        await open_diff(self.list)

    @on(ManifestList.Toggled)
    def _follow_selection(self) -> None:
        if self.list.without != self._without:
            self._ask_again()

    def _ask_again(self) -> None:
        self._without = without = set(self.list.without)
        context, scope = self.app.context, self._scope
        selection = Selection(self._outside, without=tuple(sorted(without)))

        def work() -> ProposalView:
            proposal = self._propose(scope, selection)
            running = wording.translate_notice(describe(context, proposal.running)) if proposal.running else ""
            if (plan := proposal.plan) is None:
                return ProposalView(proposal, Manifest(), running, 0)
            changes = list(plan.changes)
            if without and (whole := self._propose(scope, selection._replace(without=())).plan):
                changes += [change for change in whole.changes if within(change.path, without)]
                changes.sort(key=lambda change: change.path)
            manifest = Manifest.of(plan.request.workspace, changes, plan.skipped, plan.fingerprint)
            return ProposalView(proposal, manifest, running, len(plan.outside))

        self._confirmed_early = False
        self._worker.run(work, self._show_view, self._cannot)
        self._status.show_progress(tr("Checking…"))
        self._describe()

    def _show_view(self, view: ProposalView) -> None:
        known = set(self._warnings()) if self.view else set()
        seen, self._seen = self._seen, view.manifest.changes
        self.view, self._problem = view, ""
        go = "stop_first" if view.work else "confirm"
        keys = [(key_for(go), "key"), (f" {tr(ACTIONS[go].label)}   ", ""), (key_for("back"), "key")]
        self._status.show([], [*keys, (f" {tr('Change nothing')} ", "")])
        self.list.set_placeholder(tr("No file changes."))
        self.list.show(view.manifest)
        self._describe()
        if not self._confirmed_early:
            return
        # A key typed ahead counts only if there is nothing that the user has not had on the screen.
        if seen is not None and set(seen).issuperset(view.manifest.changes) and known.issuperset(self._warnings()):
            self.action_confirm()
        else:
            self._warn(tr("There is something new to read. Then confirm again."))

    def _cannot(self, error: RecallError) -> None:
        self.view, self._problem = None, wording.explain(error)
        self._status.show([])
        self.list.set_placeholder("")
        self.list.show(Manifest())
        self._describe()

    def _perform(self, proposal: Proposal, stop: bool) -> None:
        progress = self._status.track(tr("Restoring…") if proposal.plan else tr("Working…"))
        self._performing, self.list.can_toggle = True, False
        work = partial(perform, self.app.context, proposal, stop=stop, progress=progress)
        self.app.operations.run(self, work, self.close, self._failed)

    def _failed(self, error: RecallError) -> None:
        self._status.rest()
        self._performing, self.list.can_toggle, self._seen = False, True, None
        if isinstance(error, PlanChanged):
            self._outside = None  # it was chosen for other changes
            self._remark = tr("The files changed after you saw the manifest. This is the new one: confirm again.")
        else:
            self._remark = "" if isinstance(error, StillWorking) else wording.explain(error)
        self._ask_again()

    def _warnings(self) -> list[str]:
        warnings = [self._remark, self._problem]
        if self.view:
            proposal = self.view.proposal
            notices: tuple[Notice, ...] = (*proposal.notices, *(proposal.plan.notices if proposal.plan else ()))
            warnings += map(wording.translate_notice, notices)
            if self.view.work:
                warnings.append(tr("This session is still working: {work}.", work=self.view.work))
        return [warning for warning in warnings if warning]

    def _describe(self) -> None:
        summary = [paragraph(self._subject, "strong", ("▌ ", "info"))]
        summary += [paragraph(warning, "warn", ("! ", "warn")) for warning in self._warnings()]
        if self.view:
            summary.append(paragraph(_chat_sentence(self.view.proposal), lead=_label(tr("Chat"))))
        self._summary.show(summary)

        plan = self.view and self.view.proposal.plan
        title = tr("Changes {files}", files=wording.files(len(plan.changes))) if plan else tr("Files")
        if self.view and self.view.outside:  # they may be scrolled out of sight
            title += " · " + tr("{count:,} outside", count=self.view.outside)
        set_border_title(
            self.list, title, tr("{count:,} left alone", count=len(plan.skipped)) if plan and plan.skipped else ""
        )

        scopes = {"both": tr("Files and chat"), "files": tr("Files only"), "chat": tr("Chat only")}
        choices = [
            _options(tr("Scope"), {f"scope_{scope}": text for scope, text in scopes.items()}, f"scope_{self._scope}")
        ]
        if self._outside_matters:
            options = {"revert_outside": tr("Revert them too"), "keep_outside": tr("Keep them")}
            choices.append(_options(tr("Outside"), options, f"{self._outside}_outside"))
            meaning = {
                None: tr("Files marked “outside” were changed by you or another session. Choose."),
                "revert": tr("The whole workspace goes back, those changes included."),
                "keep": tr("Only this session's work is taken out. A file that conflicts is left."),
            }[self._outside]
            choices.append(paragraph(meaning, "muted" if self._outside else "warn", _label("")))
        self._choices.show(choices)
        self._fit()
        self.refresh_bindings()

    def on_resize(self) -> None:
        self.call_after_refresh(self._fit)

    def _fit(self) -> None:
        """As tall as its content. In CSS alone, a manifest that may shrink also stretches the box."""
        width = self.box.size.width or self.app.size.width
        prose = sum(part.get_content_height(self.size, self.size, width) for part in (self._summary, self._choices))
        rows = len(self.list.rows) if self.view else len(self._seen or ())
        self.box.styles.height = prose + max(rows, 1) + FRAME_LINES


def _label(text: str) -> Span:
    return padded(text, 9), "muted"


def _options(label: str, options: dict[str, str], chosen: str) -> Line:
    line = [_label(label)]
    for action, text in options.items():
        option = (f" ● {text} ", "chosen") if action == chosen else (f" ○ {text} ", "")
        line += [(key_for(action), option[1] or "key"), option, ("  ", "")]
    return line


def _chat_sentence(proposal: Proposal) -> str:
    if proposal.cut:
        return tr("A new session ends just before this message, which goes into its draft. The original is archived.")
    if proposal.return_to:
        return tr("The earlier session comes back, and the one that replaced it is archived.")
    return tr("The conversation stays as it is.")
