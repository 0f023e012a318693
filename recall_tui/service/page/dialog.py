"""One dialog, from its first offer to its outcome. It lives here, so a reload of the page loses nothing."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from recall_tui import log
from recall_tui.errors import Notice, RecallError, notice
from recall_tui.language import tr
from recall_tui.recall import wording
from recall_tui.recall.changes import line_counts
from recall_tui.recall.context import Context
from recall_tui.recall.flow import Flow, Offer
from recall_tui.recall.perform import Outcome
from recall_tui.service.page import choices
from recall_tui.service.page.manifest import FolderRow, Manifest, Row, has_tick
from recall_tui.service.page.rows import Json, is_ticked, row_data, said
from recall_tui.service.page.subjects import Subject
from recall_tui.service.recalls import drop_dead_connection
from recall_tui.snapshots.model import Change, LineCount, Skipped, Snapshot, SnapshotStatus, new_id
from recall_tui.unsafe_text import masked

WINDOW = 120  # The page gets this many rows at a time.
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
        self._offer: Offer | None = None
        self._manifest = Manifest()
        self._snapshot: Snapshot | None = None
        self._revision = 0  # A confirmation names the one that the page has shown.
        self._last_operation = ""
        self._problems: list[RecallError | Notice] = []
        self._row_ids: dict[tuple[str, bool], int] = {}  # A row keeps its id while the rows around it change.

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
        for group in choices.groups(self._picks, self._offer):
            for option in group.options:
                if option.id == option_id:
                    self._picks = option.result
        self.propose()

    def toggle(self, row_id: int) -> None:
        row = next((row for row in self._manifest.rows if self._row_ids.get(_key(row)) == row_id), None)
        if selection := self._manifest.toggled(row, self._picks.choices.selection):
            self._picks = self._picks._replace(choices=self._picks.choices._replace(selection=selection))
            self.propose()

    def confirm(self, revision: int, turn: threading.Lock) -> None:
        """Only the offer that the page has shown is carried out, and only once. `turn` is the workspace's."""
        offer, flow, subject = self._offer, self._flow, self._subject
        if not (offer and flow and subject and revision == self._revision and choices.is_answered(self._picks, offer)):
            return None
        self.progress, self._problems = (0, 0), []
        try:
            with turn, self._reporting():
                # Without this, a second tab would fork the session again whenever no file differs.
                if self._latest_operation(subject) != self._last_operation:
                    return self.propose(_OVERTAKEN)
                result = flow.confirm(offer, stop=self._picks.stop, progress=self._advance)
                if isinstance(result, Offer):
                    self._show(result)
                else:
                    self.outcome = result
                    self._show(None)
            if self._problems:
                self.propose(*self._problems)
        finally:
            self.progress = None

    @property
    def workspace(self) -> str:
        return self._subject.workspace if self._subject else ""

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
        offer = self._offer
        return self._heading() | {
            "state": "open",
            "revision": self._revision,
            "problems": [masked(_explained(problem)) for problem in self._problems],
            "warnings": [masked(warning) for warning in wording.warnings(offer)] if offer else [],
            "facts": self._facts(offer) if offer else [],
            "manifest": self._manifest_data(offer, start) if offer else None,
            "choices": list(map(_group_data, choices.groups(self._picks, offer))) if self._subject else [],
            "ready": offer is not None and choices.is_answered(self._picks, offer),
            "retry": tr("Check again") if offer is None or offer.work else "",
        }

    def _heading(self) -> Json:
        subject, action = self._subject, tr("Undo") if self._kind == "undo" else tr("Recall")
        return {
            "dialog": self.id,
            "title": said(subject.title) if subject else action,
            "subject": masked(subject.text or tr("files only")) if subject else "",
            "confirm": action,
        }

    def _show(self, offer: Offer | None) -> None:
        self._offer, self._manifest = offer, Manifest.offered(offer) if offer else Manifest()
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

    def _facts(self, offer: Offer) -> list[Json]:
        chat = {"label": tr("Chat"), "text": wording.chat_sentence(offer.proposal), "tone": ""}
        if self._kind == "undo":
            return [chat]
        snapshot = offer.proposal.files_at_cut if offer.proposal.cut else self._snapshot
        status = snapshot.status if snapshot and (snapshot.root or snapshot.status is SnapshotStatus.FAILED) else None
        tone = "good" if status is SnapshotStatus.EXACT else "warn"
        return [{"label": tr("Snapshot"), "text": wording.status_meaning(status), "tone": tone}, chat]

    def _manifest_data(self, offer: Offer, start: int) -> Json | None:
        if (plan := offer.proposal.plan) is None:
            return None
        heading = [tr("Changes {files}", files=wording.files(len(plan.changes)))]
        heading += [tr("{count:,} outside", count=len(plan.outside))] if plan.outside else []
        heading += [tr("{count:,} left alone", count=len(plan.skipped))] if plan.skipped else []
        total = len(self._manifest.rows)
        start = max(0, min(start, total - WINDOW))
        rows, without = self._manifest.rows[start : start + WINDOW], set(offer.choices.selection.without)
        counts: dict[str, LineCount] = {}
        with suppress(RecallError):  # A damaged store has no counts, and the plan warns of it.
            counts = line_counts(self._context, plan.request.workspace, [r for r in rows if isinstance(r, Change)])
        listed = []
        for row in rows:
            ticked = is_ticked(row, without)
            data = row_data(row, counts.get(row.path) if isinstance(row, Change) else None, ticked)
            if has_tick(row):
                data |= {"id": self._row_ids.setdefault(_key(row), len(self._row_ids)), "ticked": ticked}
            listed.append(data)
        empty = tr("No captured file changes. See above.") if plan.notices else tr("No file changes.")
        return {"heading": " · ".join(heading), "total": total, "start": start, "rows": listed, "empty": empty}


def _key(row: Row) -> tuple[str, bool]:
    return row.path if isinstance(row, Change | FolderRow | Skipped) else "", isinstance(row, FolderRow)


def _explained(problem: RecallError | Notice) -> str:
    return said(Notice("{problem}", {"problem": problem}))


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
        "warnings": [masked(said(item)) for item in outcome.notices],
        "undo": tr("Take this undo back") if undid else tr("Undo"),
    }
