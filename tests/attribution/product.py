"""The one place where the stories touch the product. It stands in for the bridge and for DSH's forks."""

import json
import os
import time
from pathlib import Path

import pytest

from recall_tui.dsh.model import Session
from recall_tui.errors import RecallError
from recall_tui.recall import preview, targets
from recall_tui.recall.perform import perform
from recall_tui.snapshots.api.maintenance import Maintenance
from recall_tui.snapshots.model import Selection, SnapshotRequest, Trigger, new_id


class Product:
    def __init__(self, project):
        self.project, self.folder = project, str(project.root)

    def publish(self, working):
        """Says who is at work, in the file that the bridge writes. Each item is a kind and a session."""
        activity = [{"kind": kind, "session": name, "folder": self.folder, "label": ""} for kind, name in working]
        record = {"format": 1, "pid": os.getpid(), "birth": _birth(), "loaded": time.time(), "version": "", "url": ""}
        self.project.home.run.mkdir(parents=True, exist_ok=True)
        text = json.dumps(record | {"sessions": [], "activity": activity})
        (self.project.home.run / "bridge-story.json").write_text(text)

    def capture(self, event, session="", **fields):
        request = SnapshotRequest(self.folder, Trigger(event), session, **fields)
        return self.project.context.engine.capture(request).id

    def fail_to_capture(self, event, session, **fields):
        away = self.project.root.rename(self.project.scratch / "away")
        self.project.root.touch()
        with pytest.raises(RecallError):
            self.capture(event, session, **fields)
        self.project.root.unlink()
        away.rename(self.project.root)

    def delete(self, snapshot):
        Maintenance(self.project.context.queries).delete(self.folder, [snapshot], operations=False)

    def propose_recall(self, session, messages, message, outside):
        target = targets.target_in(self.project.context, Session(session, "", self.folder, 0), messages, message)
        return preview.propose_recall(self.project.context, target, "files", Selection(outside))

    def propose_undo(self, operation, outside):
        undone = targets.find_operation(self.project.context, operation)
        return preview.propose_undo(self.project.context, undone, "files", Selection(outside))

    def manifest(self, proposal):
        """The changes, each with its new mode, its new blob and its flag, and what is left, each with its reason."""
        changes = {
            change.path: (change.after and (change.after.mode, change.after.oid.hex()), change.outside)
            for change in proposal.plan.changes
        }
        return changes, {skipped.path: str(skipped.reason) for skipped in proposal.plan.skipped}

    def perform(self, proposal, new_session="", *, files=True):
        """With `new_session`, the conversation goes on there, as if DSH had forked or unarchived it."""
        context, plan = self.project.context, proposal.plan
        if not new_session:
            return perform(context, proposal).operation.id
        # Here `perform` would need a DSH, so this is the step that it takes once DSH has answered.
        operation = proposal.operation._replace(id=new_id(), new_session=new_session)
        if not files:
            return context.queries.log_chat_move(operation).id
        return context.engine.restore(plan.request, plan.fingerprint, operation).id


def _birth():
    if not os.path.exists("/proc/self/stat"):
        return ""
    ticks = Path("/proc/self/stat").read_text().rpartition(")")[2].split()[19]
    return f"{Path('/proc/sys/kernel/random/boot_id').read_text().strip()} {ticks}"
