"""Whole recalls and undos for the bridge. It sends only ids and choices, and confirms only what it was offered."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from recall_tui import log
from recall_tui.dsh.model import DshUnavailable
from recall_tui.errors import Notice, Refused
from recall_tui.recall import settling
from recall_tui.recall.as_json import change_data, outcome_data, plan_data
from recall_tui.recall.context import Context
from recall_tui.recall.flow import Choices, Flow, Goal, Offer, recall_goal, undo_goal
from recall_tui.recall.targets import find_operation, find_target
from recall_tui.scheduler import Scheduler
from recall_tui.service.requests import one_of, typed
from recall_tui.snapshots.model import Selection, new_id

if TYPE_CHECKING:
    from recall_tui.recall.preview import Scope

Json = dict[str, Any]
Value = TypeVar("Value")

_KEPT = 8  # Only this many proposals stay open, since each can hold a large manifest.
_OPEN_SECONDS = 3600
_RECOVERY_DELAYS = (1, 2, 4, 8, 15, 30, 60)  # DSH starts the recorder before its own web server listens.


class UnknownProposal(Refused):
    """The proposal was never made, has been used, or has expired."""


class Recalls:
    """Its jobs run off the folders' queues, because they wait for the engine through those queues."""

    EVENTS = ("propose", "confirm", "seen")

    def __init__(self, context: Context) -> None:
        self._context = context
        self._pool = ThreadPoolExecutor(8, "recall")
        self._open: dict[str, tuple[Flow, Offer]] = {}
        self._reported: dict[str, tuple[Notice, ...]] = {}  # These are each operation's notices, until they are seen.
        self._mutex = threading.Lock()
        self._scheduler = Scheduler(partial(log.failure, context.home, "recovery"))
        self._recover_later(0)

    def parse(self, request: Json) -> Callable[[], Json]:
        """Returns the job for the request. A malformed one raises at once."""
        if request["event"] == "confirm":
            return partial(self._confirm, typed(request["proposal"], str), typed(request.get("stop", False), bool))
        if request["event"] == "seen":
            return partial(self._seen, typed(request["operation"], str))
        kind = one_of(request.get("kind", "recall"), ("recall", "undo"))
        target, session = typed(request["target"], str), typed(request.get("session", ""), str)
        return partial(self._propose, kind, target, session or None, _parse_choices(request))

    def submit(self, job: Callable[[], object]) -> None:
        self._pool.submit(job)

    def close(self) -> None:
        self._pool.shutdown()
        self._scheduler.close()

    def _propose(self, kind: str, target: str, session: str | None, choices: Choices) -> Json:
        context = self._context
        if choices.scope != "files":
            drop_dead_connection(self._context)
        goal: Goal
        if kind == "undo":
            goal = undo_goal(context, find_operation(context, target))
        else:
            goal = recall_goal(context, lambda c: find_target(context, target, session, ask_dsh=c.scope != "files"))
        flow = Flow(context, goal)
        return self._offered(flow, flow.propose(choices))

    def _confirm(self, proposal: str, stop: bool) -> Json:
        with self._mutex:
            flow, offer = self._open.pop(proposal, (None, None))
        if flow is None or offer is None:
            raise UnknownProposal("That proposal is no longer open.", "Propose it again.")
        result = flow.confirm(offer, stop=stop)
        if isinstance(result, Offer):
            return self._offered(flow, result)
        self._remember(self._reported, result.operation.id, result.notices)
        return {"status": "done", **outcome_data(offer.proposal, result)}

    def _seen(self, operation: str) -> Json:
        self._context.inbox.mark_seen(self._reported.pop(operation, ()))
        return {"status": "ok"}

    def _offered(self, flow: Flow, offer: Offer) -> Json:
        name, proposal = new_id() + new_id(), offer.proposal
        self._remember(self._open, name, (flow, offer))
        data = plan_data(proposal.plan)
        return data | {
            "status": "proposed",
            "proposal": name,
            "scope": offer.choices.scope,
            "chat": "fork" if proposal.cut else "return" if proposal.return_to else None,
            "unticked": list(map(change_data, offer.unticked)),
            "questions": offer.questions,
            "work": offer.work and str(offer.work),
            "notices": [*map(str, (*offer.remarks, *proposal.notices)), *data["notices"]],
            "code": offer.refusal and offer.refusal.code,
            "changed": offer.changed,
        }

    def _remember(self, kept: dict[str, Value], name: str, value: Value) -> None:
        with self._mutex:
            kept[name] = value
            if len(kept) > _KEPT:
                del kept[next(iter(kept))]
        self._scheduler.later(name, _OPEN_SECONDS, partial(self._forget, kept, name))

    def _forget(self, kept: dict[str, Any], name: str) -> None:
        with self._mutex:
            kept.pop(name, None)

    def _recover_later(self, attempt: int) -> None:
        def recover() -> None:
            drop_dead_connection(self._context)
            settling.recover(self._context)
            self._recover_later(attempt + 1)

        if attempt < len(_RECOVERY_DELAYS) and self._context.home.open_operations():
            self._scheduler.later("recover", _RECOVERY_DELAYS[attempt], recover)


def drop_dead_connection(context: Context) -> None:
    """The DSH that we reached last time may not be the one that started us, and may have ended since."""
    try:
        context.client().sessions()
    except DshUnavailable:
        context.disconnect()


def _parse_choices(request: Json) -> Choices:
    scope: Scope | None = one_of(request.get("scope"), (None, "both", "files", "chat"))
    only, without, also = (
        tuple(typed(path, str) for path in typed(request.get(field, []), list)) for field in ("only", "without", "also")
    )
    git = one_of(request.get("git"), (None, "keep", "restore"))
    return Choices(
        scope, Selection(one_of(request.get("outside"), (None, "revert", "keep")), only, without, also=also, git=git)
    )
