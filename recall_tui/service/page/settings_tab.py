"""Our tab in DSH's settings: the exclusion lists, and what is stored.

It keeps nothing between requests. The page names a row by a digest, and never by a path.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

from recall_tui import language, log
from recall_tui.errors import RecallError
from recall_tui.language import spoken, tr
from recall_tui.recall import exclusions, maintenance, storage_rows, units, wording
from recall_tui.recall.context import Context
from recall_tui.recall.storage_rows import Row
from recall_tui.service.page import warnings
from recall_tui.service.page.rows import Json
from recall_tui.service.recalls import drop_dead_connection
from recall_tui.service.requests import one_of, typed
from recall_tui.snapshots.model import NotFound
from recall_tui.unsafe_text import masked

_COMMON_PATTERNS = ("dist/", "build/", "coverage/", "tmp/", "*.log")
_MOST_ERRORS = 5


def parse(context: Context, request: Json) -> Callable[[], Json]:
    """Returns the job for the request. A malformed one raises at once."""
    action = one_of(request["action"], ("read", "save", "list", "delete", "compact", "warn"))
    row, shown, speech, session = (typed(request.get(f, ""), str) for f in ("row", "shown", "language", "session"))
    text = typed(request["text"], str) if action == "save" else ""
    tab = _Tab(context, {typed(name, str) for name in typed(request.get("unfolded", []), list)})
    jobs: dict[str, Callable[[], Json]] = {
        "read": lambda: tab.read(row),
        "save": lambda: tab.save(row, shown, text),
        "list": tab.storage,
        "delete": lambda: tab.delete(row, shown),
        "compact": tab.compact,
        "warn": lambda: {"warnings": list(map(masked, warnings.about(context, session)))},
    }

    def answer() -> Json:
        with language.speaking(speech):
            try:
                view = jobs[action]()
            except RecallError as error:
                if error.__cause__:
                    log.failure(context.home, "the page's settings", error)
                view = {"problem": masked(spoken(error))}
        return {"status": "ok", "view": view}

    return answer


class _Tab:
    def __init__(self, context: Context, unfolded: set[str]) -> None:
        self._context, self._unfolded = context, unfolded

    def read(self, row_id: str) -> Json:
        """Without a workspace's row, it is the list for all workspaces."""
        file = self._exclusion_file(row_id)
        lists = {"": tr("For all workspaces")}
        for row in self._rows():
            if row.session is None and not row.problem:
                lists[_id(row)] = masked(tr("For {folder}", folder=wording.folder(row.folder)))
        return {
            "title": tr("Exclusions"),
            "hint": tr("One pattern a line, as in .gitignore. !name brings a file in."),
            "lists": [{"id": name, "label": label} for name, label in lists.items()],
            "row": row_id,
            "path": masked(wording.folder(str(file.path))),
            "text": file.text,
            "suggestions": _COMMON_PATTERNS,
            "save": tr("Save"),
            "discard": tr("Discard changes"),
        }

    def save(self, row_id: str, shown: str, text: str) -> Json:
        """`shown` is the text that the user began with."""
        exclusions.save(self._context, self._exclusion_file(row_id)._replace(text=shown), text)
        return self.read(row_id) | {"status": tr("Saved. It counts from the next snapshot.")}

    def storage(self) -> Json:
        rows = self._rows()
        size = units.size(sum(row.size for row in rows if row.session is None))
        errors = [
            f"{wording.timestamp(record.time)} {wording.folder(record.folder)}: {spoken(record.error)}"
            for record in maintenance.recent_errors(self._context)[:_MOST_ERRORS]
        ]
        return {
            "title": f"{tr('Storage')} · {size}",
            "rows": list(map(self._row_data, rows)),
            "empty": tr("There are no snapshots yet."),
            "errors": {"title": tr("Recent snapshot errors"), "texts": list(map(masked, errors))},
            "delete": tr("Delete"),
            "compact": tr("Compact"),
        }

    def delete(self, row_id: str, shown: str) -> Json:
        """It asks, unless `shown` says that the user has agreed to lose exactly these snapshots."""
        row = self._row(row_id)
        doomed = maintenance.to_delete(self._context, *row.which)
        if (digest := _digest(row_id, *(snapshot.id for snapshot in doomed))) != shown:
            question = {
                "row": row_id,
                "shown": digest,
                "title": tr("Delete {snapshots}?", snapshots=wording.snapshots(len(doomed))),
                "subject": masked(storage_rows.full_name(row, self._titles)),
                "warnings": storage_rows.deletion_warnings(self._context, row),
            }
            return self.storage() | {"question": question}
        deletion = maintenance.delete(self._context, *row.which)
        return self.storage() | {
            "status": tr("Deleted {snapshots}.", snapshots=wording.snapshots(deletion.snapshots)),
            "problem": masked(spoken(deletion.problem or "")),
        }

    def compact(self) -> Json:
        freed = maintenance.gc(self._context)
        return self.storage() | {"status": tr("Compacted: {size} freed.", size=units.size(freed))}

    @cached_property
    def _titles(self) -> dict[str, str]:
        with suppress(RecallError):  # The ids still tell the sessions apart.
            drop_dead_connection(self._context)
            return {session.id: wording.session_title(session) for session in self._context.client().sessions()}
        return {}

    def _rows(self) -> list[Row]:
        return storage_rows.rows(self._context, lambda row: _id(row) in self._unfolded)

    def _row(self, row_id: str) -> Row:
        if row := next((row for row in self._rows() if _id(row) == row_id), None):
            return row
        raise NotFound("That is no longer stored.", "Check again, to see what is.")

    def _exclusion_file(self, row_id: str) -> exclusions.ExclusionFile:
        return exclusions.read(self._context, self._row(row_id).folder if row_id else None)

    def _row_data(self, row: Row) -> Json:
        if row.snapshot:
            depth, name, notes = 2, storage_rows.snapshot_name(row.snapshot), [wording.short_id(row.snapshot.id)]
        else:
            depth = int(row.session is not None)
            name = storage_rows.session_name(row.session, self._titles) if depth else wording.folder(row.folder)
            notes = [spoken(row.problem) if row.problem else wording.snapshots(row.snapshots), units.size(row.size)]
            notes = [*(spoken(remark) for remark in (row.absence, row.warning) if remark), *notes]
        data = {"id": _id(row), "depth": depth, "text": masked(name)}
        data["notes"] = [{"text": masked(note), "tone": "bad" if row.problem else "muted"} for note in notes]
        return data if row.snapshot else data | {"open": _id(row) in self._unfolded}


def _id(row: Row) -> str:
    return _digest(*row.which)


def _digest(*values: str | None) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:20]
