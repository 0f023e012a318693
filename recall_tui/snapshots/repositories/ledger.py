"""Who moved each item of a repository, and so where it goes back to.

An item goes back to where somebody else last put it, and to its first value if nobody did. Say that the session
commits A, the user commits U, and the session commits B. The branch goes back to U.
"""

from collections.abc import Collection, Sequence

from recall_tui.snapshots.repositories.actions import Edit
from recall_tui.snapshots.repositories.items import HEAD, SYMBOLIC, Item, View


class Ledger:
    def __init__(self, first: View, now: View) -> None:
        self.first_view, self.now = first, now
        self.first: dict[Item, str | None] = {}
        self.last: dict[Item, str | None] = {}
        self.theirs: dict[Item, str | None] = {}  # Somebody else last put each of these items here.
        self.own: set[Item] = set()
        self.left_at: dict[Item, str | None] = {}  # The operation that is being undone put each of these items here.
        self.their_commit = first.commit  # Somebody else last put HEAD on this commit.
        self.sources = [first]  # Every value that an item can go back to is in one of these.
        self.lent: set[str] = set()  # Another worktree's ledger moves these branches.

    @classmethod
    def of_history(cls, first: View, later: Sequence[tuple[View, bool]], remade: Collection[View] = ()) -> "Ledger":
        """Each later view comes with whether the session led to it. The last is the present.

        Somebody else made each of the `remade` after the session had deleted the repository. The branches, tags and
        stashes that it lacks went with that deletion, and so are the session's doing.
        """
        ledger, previous = cls(first, later[-1][0]), first
        for view, is_own in later:
            moved = list(previous.differences(view))
            for item, before, after in moved:
                ledger.first.setdefault(item, before)
                ledger.last[item] = after
            if is_own:
                ledger.own.update(item for item, *_ in moved)
            else:
                deleted = {
                    item for item, _, after in (moved if view in remade else ()) if after is None and item.is_shared
                }
                ledger.own |= deleted
                ledger._give_away([item for item, *_ in moved if item not in deleted])
                ledger.sources.append(view)
                ledger.their_commit = view.commit if view.commit != previous.commit else ledger.their_commit
            previous = view
        return ledger

    @classmethod
    def of_operation(cls, before: View, edit: Edit, now: View) -> "Ledger":
        """Whatever has moved since the operation is somebody else's."""
        ledger = cls(before, now)
        ledger.own, ledger.left_at = set(edit.values), {item: new for item, (_, new) in edit.values.items()}
        for item, (old, _) in edit.values.items():
            ledger.first[item], ledger.last[item] = old, now.value(item)
        moved = [item for item, (_, new) in edit.values.items() if ledger.last[item] != new]
        if any(item.goes_with_head and item not in edit.values for item, *_ in before.differences(now)):
            moved += [item for item in edit.values if item.goes_with_head]
        ledger._give_away(moved)
        ledger.their_commit = now.commit if now.commit != edit.commit else before.commit
        return ledger

    def goal(self, item: Item) -> str | None:
        if item not in self.last:
            return self.now.value(item)
        return self.theirs.get(item, self.first[item])

    def share_with(self, other: "Ledger") -> None:
        """`other` is of another worktree that the session worked in. It keeps what is that worktree's alone, and the
        branches that it has now or goes back to. All else that they share stays in this ledger."""
        branches = {*other.now.branches_of(other.now.keys.own), (other.goal(HEAD) or "").removeprefix(SYMBOLIC)}
        branches -= {*other.now.branches_elsewhere(()), *self.lent}
        self.lent |= branches
        for item in [item for item in other.last if item.is_shared and item.name not in branches]:
            other._forget(item)
        for item in [item for item in self.last if item.kind in ("ref", "reflog") and item.name in branches]:
            first, handed_over, is_own = self.first[item], other.first_view.value(item), item in self.own
            self._forget(item)
            if is_own and first != handed_over:  # The session made the worktree, and this branch with it.
                self.first[item], self.last[item] = first, handed_over
                self.own.add(item)

    def _forget(self, item: Item) -> None:
        for values in (self.first, self.last, self.theirs):
            values.pop(item, None)
        self.own.discard(item)

    def _give_away(self, items: list[Item]) -> None:
        if any(item.goes_with_head for item in items):
            items = [*items, *(item for item in self.last if item.goes_with_head)]
        self.theirs.update((item, self.last[item]) for item in items)
