"""Where today's product departs from the model. Random stories accept either answer there, and nowhere else.

Each fault has its shortest story, which is expected to fail. When a fault is fixed, delete its excuse here and keep
the story as a test that passes.
"""

from tests.attribution.model import Excuses, is_operation

EDIT = ("edit", "a.txt", 0)


def after_an_inherited_subagent(record, session, work, moment):
    """In a fork made by DSH, an inherited turn is outside if a subagent of its session worked during it."""
    if work not in session.past or work.session.conversation is session.conversation:
        return False
    during = [other for other in record.moments if (work.parent or work) in other.working]
    return any(other.kind == "subagent" and other.session is work.session for one in during for other in one.working)


def after_an_inherited_turn_with_no_end(record, session, work, moment):
    """If the end of an inherited turn was lost, the parent's next turn passes for the fork's own."""
    return work not in session.past and any(own.end_lost and own.session is work.session for own in session.past)


def across_a_later_undo(record, session, work, moment):
    """An undo that leads back to a fork's parent makes turns that the fork never had pass for its own."""
    returned = {returned.family for returned in record.returns if returned is not session}
    return work not in session.past and work.session.family is session.family and session.family in returned


def between_own_edits(history):
    """A recall to a version between two of the session's edits does not forget the outside edits that it reverted."""
    joined = []
    for start, end, own in history:
        if own and joined and joined[-1][2] and not is_operation(start) and not is_operation(joined[-1][0]):
            start = joined.pop()[0]
        joined.append((start, end, own))
    return joined


EXCUSES = Excuses(
    gaps=(after_an_inherited_subagent, after_an_inherited_turn_with_no_end, across_a_later_undo),
    histories=(between_own_edits,),
)
STORIES = {
    "after an inherited subagent": [("send", 0), ("delegate", 0), ("end", -1), EDIT, ("rest",), ("fork_in_dsh", 0, 0)],
    "after an inherited turn with no end": [
        *[("send", 0), ("end", 0, "lost"), ("fork_in_dsh", 0, 0)],
        *[("send", 0), EDIT],
    ],
    "across a later undo": [
        *[("send", 0), ("rest",), ("fork_in_dsh", 0, 0)],
        *[("send", 0), EDIT, ("recall", 0, 1, "revert"), ("undo", 0, "revert")],
    ],
    "between own edits": [
        *[("send", 0), EDIT, ("rest",), ("send", 0), EDIT, ("rest",)],
        *[("edit", "a.txt", 3), ("recall", 0, 1, "revert")],
    ],
}
