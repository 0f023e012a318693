"""Manifests and outcomes as JSON, which is the same for `--json` and for the recorder's replies."""

from typing import TYPE_CHECKING, Any

from recall_tui.recall import git_moves
from recall_tui.snapshots.model import Change, Plan
from recall_tui.snapshots.paths import is_elsewhere

if TYPE_CHECKING:
    from recall_tui.recall.drafts import Draft
    from recall_tui.recall.perform import Outcome
    from recall_tui.recall.preview import Proposal


def change_data(change: Change) -> dict[str, Any]:
    data = {"path": change.path, "action": change.action, "outside": change.outside, "by": change.by or None}
    return data | {"guarded": True} if change.guarded else data


def plan_data(plan: Plan | None) -> dict[str, Any]:
    changes, skipped = (plan.changes, plan.skipped) if plan else ((), ())
    return {
        "lost": [item._asdict() for item in plan.lost] if plan else [],
        "changes": [change_data(change) for change in changes if not is_elsewhere(change.path)],
        "elsewhere": [change_data(change) for change in changes if is_elsewhere(change.path)],
        "skipped": [item._asdict() for item in skipped],
        "git": list(map(git_moves.as_data, plan.git)) if plan else [],
        "notices": [str(notice) for notice in plan.notices] if plan else [],
    }


def draft_data(draft: "Draft") -> dict[str, Any]:
    files = {"files": [{"name": file.name, "path": file.path} for file in draft.files]} if draft.files else {}
    return {"text": draft.text, "images": [image.path for image in draft.images], **files}


def outcome_data(proposal: "Proposal", outcome: "Outcome") -> dict[str, Any]:
    operation, draft = outcome.operation, outcome.draft
    data: dict[str, Any] = plan_data(outcome.plan) | {
        "operation": operation.id,
        "session": operation.new_session or None,
        "draft": draft and draft_data(draft),
    }
    data["notices"] += map(str, [*proposal.notices, *outcome.notices])
    return data
