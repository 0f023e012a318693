"""The page's requests. They name only ids, and each is answered with the whole view of its dialog."""

import threading
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from recall_tui import language
from recall_tui.language import tr
from recall_tui.recall.context import Context
from recall_tui.service.page.dialog import Dialog
from recall_tui.service.page.rows import Json
from recall_tui.service.page.subjects import message_subject, undo_subject
from recall_tui.service.requests import one_of, typed

_KEPT = 8  # Only this many dialogs stay, since each can hold a large manifest.


class Dialogs:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._dialogs: dict[str, Dialog] = {}  # The one that was used last comes last.
        self._turns = defaultdict[str, threading.Lock](threading.Lock)  # Each workspace has one operation at a time.
        self._mutex = threading.Lock()

    def parse(self, request: Json) -> Callable[[], Json]:
        """Returns the job for the request. A malformed one raises at once."""
        action = one_of(request["action"], ("open", "look", "check", "choose", "toggle", "fold", "confirm", "close"))
        start, spoken = typed(request.get("start", 0), int), typed(request.get("language", "en"), str)
        if action == "open":
            job = partial(self._open, self._new_dialog(request), start)
        elif action == "close":
            job = partial(self._close, typed(request["dialog"], str))
        else:
            job = partial(self._act, typed(request["dialog"], str), self._change(action, request), start)

        def answer() -> Json:
            with language.speaking(spoken):
                return {"status": "ok", "view": job()}

        return answer

    def _new_dialog(self, request: Json) -> Dialog:
        kind = one_of(request["kind"], ("recall", "undo"))
        session, target, number = (typed(request.get(field, ""), str) for field in ("session", "target", "number"))
        if kind == "undo":
            return Dialog(self._context, kind, partial(undo_subject, self._context, session, target))
        return Dialog(self._context, kind, partial(message_subject, self._context, session, target, number))

    def _change(self, action: str, request: Json) -> Callable[[Dialog], None]:
        if action == "choose":
            return partial(Dialog.choose, option_id=typed(request["option"], str))
        if action in ("toggle", "fold"):
            return partial(Dialog.toggle if action == "toggle" else Dialog.fold, row_id=typed(request["row"], int))
        if action == "confirm":
            return partial(self._confirm, typed(request["revision"], int))
        return Dialog.propose if action == "check" else lambda _: None

    def _open(self, dialog: Dialog, start: int) -> Json:
        dialog.propose()
        with self._mutex:
            idle = [name for name, other in self._dialogs.items() if not other.progress]
            for name in idle[: max(0, len(self._dialogs) + 1 - _KEPT)]:
                del self._dialogs[name]
            self._dialogs[dialog.id] = dialog
        return dialog.view(start)

    def _act(self, name: str, change: Callable[[Dialog], None], start: int) -> Json:
        with self._mutex:
            if name not in self._dialogs:
                return _forgotten()
            dialog = self._dialogs[name] = self._dialogs.pop(name)
        # The lock is held throughout a restore, whose progress the page must still get.
        while not dialog.lock.acquire(timeout=0.05):
            if (view := dialog.working_view()) is not None:
                return view
        try:
            if dialog.outcome is None:
                change(dialog)
            return dialog.view(start)
        finally:
            dialog.lock.release()

    def _confirm(self, revision: int, dialog: Dialog) -> None:
        with self._mutex:
            turn = self._turns[dialog.workspace]
        dialog.confirm(revision, turn)

    def _close(self, name: str) -> Json:
        with self._mutex:
            dialog = self._dialogs.pop(name, None)
        if dialog and dialog.outcome:
            self._context.inbox.mark_seen(dialog.outcome.notices)
        return {"state": "closed"}


def _forgotten() -> Json:
    """The recorder may have died in the middle of the work, so this must not say that nothing has changed."""
    problem = tr("This dialog has expired. If you had confirmed it, `recall-tui history` shows what became of that.")
    return {"state": "expired", "problems": [problem]}
