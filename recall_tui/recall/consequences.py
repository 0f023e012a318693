"""Says in plain words what an operation will do, for every front end."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from recall_tui.errors import Notice, notice
from recall_tui.recall import git_moves
from recall_tui.recall.moves import Item, Move
from recall_tui.recall.preview import Proposal
from recall_tui.snapshots.model import GitMove, Plan
from recall_tui.snapshots.paths import name_some


def totals(plan: Plan, items: Iterable[Item]) -> Counter[str]:
    """Counts the plan's changes by action. One of `items` counts as a move only if the plan has both of its halves."""
    actions = {change.path: change.action for change in plan.changes}
    moved = [item for item in items if isinstance(item, Move) and item.path in actions and item.gone.path in actions]
    return Counter[str](actions.values()) - Counter(delete=len(moved), restore=len(moved)) + Counter(move=len(moved))


def to_do(totals: Mapping[str, int]) -> list[Notice]:
    """These are phrases for a list. What goes away comes first."""
    phrases = {
        "delete": notice("{count:,} to delete", count=totals.get("delete")),
        "modify": notice("{count:,} to modify", count=totals.get("modify")),
        "restore": notice("{count:,} to restore", count=totals.get("restore")),
        "move": notice("{count:,} to move", count=totals.get("move")),
    }
    return [phrase for action, phrase in phrases.items() if totals.get(action)]


def done(totals: Mapping[str, int]) -> list[Notice]:
    phrases = {
        "delete": notice("{count:,} deleted", count=totals.get("delete")),
        "modify": notice("{count:,} modified", count=totals.get("modify")),
        "restore": notice("{count:,} added", count=totals.get("restore")),
        "move": notice("{count:,} moved", count=totals.get("move")),
    }
    return [phrase for action, phrase in phrases.items() if totals.get(action)]


def losses(plan: Plan) -> list[Notice]:
    paths = name_some([item.path for item in plan.lost], 3)
    return [notice("Lost: {paths}. The snapshot left that out, so it cannot come back.", paths=paths)] * bool(paths)


def chat(proposal: Proposal) -> list[Notice]:
    if (cut := proposal.cut) is None:
        return _return(proposal) if proposal.return_to else [notice("The conversation stays as it is.")]
    if cut.step:
        going = [notice("This step and the rest of its turn leave the chat.")]
        if cut.later:
            one = notice("So does the next message.")
            going.append(one if cut.later == 1 else notice("So do {count:,} later messages.", count=cut.later))
        return [*going, _original(proposal)]
    if cut.later > 1:
        first = notice("This message and {count:,} later ones leave the chat.", count=cut.later)
    elif cut.later:
        first = notice("This message and the next one leave the chat.")
    else:
        first = notice("This message and its answer leave the chat.")
    return [first, notice("You get it back to edit."), _original(proposal)]


def git(moves: Sequence[GitMove]) -> list[Notice]:
    """These say what the user's repositories are left with. There are none if nothing has moved in them."""
    staying = [move for move in moves if move.fate != "restore"]
    if not staying:
        return [notice("Git goes back too.")] * bool(moves)
    if len(staying) < len(moves):
        sentences = [notice("Git goes back only in part.")]
    else:
        sentences = [notice("Git stays as it is.")]
    if any(commit.startswith("+") for move in staying for commit in git_moves.commits(move)):
        sentences.append(notice("It keeps the newer commits, so files that go back can show as uncommitted changes."))
    return sentences


def _original(proposal: Proposal) -> Notice:
    archived = proposal.operation.archived
    if proposal.operation.session in archived:
        return notice("The original is archived.")
    if archived:
        return notice("The session that the conversation has gone on in is archived.")
    return notice("The original is left as it is.")


def _return(proposal: Proposal) -> list[Notice]:
    if proposal.operation.kind == "switch":
        sentences = [notice("The chat goes on at the end of this attempt.")]
    else:
        sentences = [notice("The earlier session comes back.")]
    if others := len(proposal.operation.revived[1:]):
        sentences.append(notice("Other sessions that come back: {count}.", count=others))
    if (leaving := len(proposal.operation.archived)) == 1:
        sentences.append(notice("The session that took its place is archived."))
    elif leaving:
        sentences.append(notice("{count} other sessions of this conversation are archived.", count=leaving))
    return sentences
