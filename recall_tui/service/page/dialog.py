"""One dialog, from its first offer to its outcome. It lives here, so a reload of the page loses nothing."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from recall_tui import log
from recall_tui.errors import Notice, RecallError, notice
from recall_tui.language import spoken, tr
from recall_tui.recall import wording
from recall_tui.recall.context import Context
from recall_tui.recall.flow import Flow, Offer
from recall_tui.recall.manifest import Manifest
from recall_tui.recall.perform import Outcome
from recall_tui.recall.proposal_view import ProposalView
from recall_tui.recall.ticks import Ticks
from recall_tui.service.page import choices
from recall_tui.service.page.rows import Json, Rows
from recall_tui.service.page.subjects import Subject
from recall_tui.service.recalls import drop_dead_connection
from recall_tui.snapshots.model import Snapshot, SnapshotStatus, new_id
from recall_tui.unsafe_text import masked

_OVERTAKEN = notice("Something else was recalled or undone here meanwhile. Read this again, then confirm.")


class Dialog:
    """Every method but `working_view` needs `lock`."""

    def __init__(self, context: Context, kind: str, find: Callable[[], Subject]) -> None:
        self.id = new_id() + new_id()
        self.lock = threading.Lock()
        self.outcome: Outcome | None = None
        self.progress: tuple[int, int] | None = None  # It is set from the confirmation until the work is over.
        self._context, self._kind, self._find = context, kind, find
        self._subject: Subject | None = None
        self._flow: Flow | None = None
        self._picks = choices.Picks()
        self._view: ProposalView | None = None
        self._rows = Rows(context)
        self._snapshot: Snapshot | None = None
        self._revision = 0  # A confirmation names the one that the page has shown.
        self._last_operation = ""
        self._problems: list[RecallError | Notice] = []

    def propose(self, *problems: RecallError | Notice) -> None:
        self._problems = list(problems)
        self._show(None)
        with self._reporting():
            drop_dead_connection(self._context)
            self._subject = self._subject or self._find()
            self._flow = self._flow or Flow(self._context, self._subject.goal)
            self._last_operation = self._latest_operation(self._subject)
            self._snapshot = self._subject.snapshot() if self._subject.snapshot else None
            self._show(self._flow.propose(self._picks.choices))

    def choose(self, option_id: str) -> None:
        """An option that no longer applies is passed over, since a click can overtake the view that drops it."""
        for group in self._groups:
            for option in group.options:
                if option.id == option_id:
                    self._picks = option.result
        self.propose()

    def toggle(self, row_id: int) -> None:
        selection = self._picks.choices.selection
        if (ticks := self._rows.toggled(row_id, Ticks.of(selection))) is not None:
            selection = ticks.put_into(selection)
            self._picks = self._picks._replace(choices=self._picks.choices._replace(selection=selection))
            self.propose()

    def fold(self, row_id: int) -> None:
        self._rows.fold(row_id)

    def confirm(self, revision: int, turn: threading.Lock) -> None:
        """Only the offer that the page has shown is carried out, and only once. `turn` is the workspace's."""
        view, flow, subject = self._view, self._flow, self._subject
        if not (view and flow and subject and revision == self._revision and self._is_ready):
            return None
        self.progress, self._problems = (0, 0), []
        try:
            with turn, self._reporting():
                # Without this, a second tab would fork the session again whenever no file differs.
                if self._latest_operation(subject) != self._last_operation:
                    return self.propose(_OVERTAKEN)
                result = flow.confirm(view.offer, stop=self._picks.stop, progress=self._advance)
                if isinstance(result, Offer):
                    self._show(result)
                else:
                    self.outcome = view.counted(result)
                    self._show(None)
            if self._problems:
                self.propose(*self._problems)
        finally:
            self.progress = None

    @property
    def workspace(self) -> str:
        return self._subject.workspace if self._subject else ""

    @property
    def _groups(self) -> list[choices.Group]:
        return choices.groups(self._picks, self._view, only_files=self._subject.only_files) if self._subject else []

    @property
    def _is_ready(self) -> bool:
        return self._view is not None and choices.is_answered(self._picks, self._view.offer)

    def working_view(self) -> Json | None:
        """Returns None unless the confirmed work is under way."""
        if (progress := self.progress) is None:
            return None
        done, total = progress
        text = tr("Restoring…") if total else tr("Working…")
        return self._heading() | {"state": "working", "progress": {"text": text, "done": done, "total": total}}

    def view(self, start: int) -> Json:
        """`start` is the first row that the page wants."""
        if self.outcome:
            return {"dialog": self.id, **_outcome_data(self.outcome)}
        view = self._view
        return self._heading() | {
            "state": "open",
            "revision": self._revision,
            "problems": [masked(spoken(problem)) for problem in self._problems],
            "warnings": list(map(masked, view.warnings)) if view else [],
            "facts": self._facts(view) if view else [],
            "manifest": self._manifest_data(view, start) if view and view.offer.proposal.plan else None,
            "choices": list(map(_group_data, self._groups)),
            "ready": self._is_ready,
            "retry": tr("Check again") if view is None or view.offer.work else "",
        }

    def _heading(self) -> Json:
        subject, action = self._subject, tr("Undo") if self._kind == "undo" else tr("Recall")
        return {
            "dialog": self.id,
            "title": wording.translate_notice(subject.title) if subject else action,
            "subject": masked(subject.text or tr("files only")) if subject else "",
            "confirm": action,
        }

    def _show(self, offer: Offer | None) -> None:
        self._view = None  # If the next line fails, the old offer must not stay to be confirmed.
        self._view = ProposalView.of(self._context, offer) if offer else None
        self._rows.show(self._view.manifest if self._view else Manifest())
        self._revision += 1
        if offer:
            self._picks = choices.Picks(offer.choices, self._picks.stop and bool(offer.work))

    def _advance(self, done: int, total: int) -> None:
        self.progress = done, total

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if error.__cause__ or not isinstance(error, RecallError):
                log.failure(self._context.home, "the page's dialog", error)
            self._problems.append(RecallError.of(error))

    def _latest_operation(self, subject: Subject) -> str:
        with suppress(RecallError):  # The chat can be recalled even if the store cannot be read.
            operations = self._context.queries.operations(subject.workspace)
            return next((operation.id for operation in operations if operation.state == "done"), "")
        return ""

    def _facts(self, view: ProposalView) -> list[Json]:
        texts = {tr("Files"): view.of_files, tr("Chat"): wording.sentences(view.of_chat), "Git": view.of_git}
        facts = [{"label": label, "text": text, "tone": ""} for label, text in texts.items() if text]
        if self._kind == "undo":
            return facts
        proposal = view.offer.proposal
        snapshot = proposal.files_at_cut if proposal.cut else self._snapshot
        status = snapshot.status if snapshot and (snapshot.root or snapshot.status is SnapshotStatus.FAILED) else None
        tone = "good" if status is SnapshotStatus.EXACT else "warn"
        return [{"label": tr("Snapshot"), "text": wording.status_meaning(status), "tone": tone}, *facts]

    def _manifest_data(self, view: ProposalView, start: int) -> Json:
        heading = " · ".join(filter(None, [view.title, view.left_alone]))
        ticks = Ticks.of(view.offer.choices.selection)
        return {"heading": heading, "empty": view.if_empty, **self._rows.window(start, ticks)}


def _group_data(group: choices.Group) -> Json:
    options = [{"id": option.id, "label": option.label, "chosen": option.chosen} for option in group.options]
    return {"label": group.label, "options": options, "hint": masked(group.hint), "unanswered": group.unanswered}


def _outcome_data(outcome: Outcome) -> Json:
    operation = outcome.operation
    files = wording.files(operation.changed)
    undid = operation.kind == "undo"
    return {
        "state": "done",
        "operation": operation.id,
        "session": operation.new_session,
        "text": tr("Undone, {files} changed", files=files) if undid else tr("Recalled, {files} changed", files=files),
        "warnings": [masked(wording.translate_notice(item)) for item in outcome.notices],
        "undo": tr("Take this undo back") if undid else tr("Undo"),
    }
