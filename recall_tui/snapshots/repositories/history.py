"""The states that the user's repositories have gone through, each with whether the session led to it.

A snapshot has another folder's repositories only while that folder is in view. In a history they are always there:
before the session came, as it found them, and out of view, as they were last seen. What moved while they were out of
view is somebody else's.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from recall_tui.snapshots.catalog.catalog import Catalog
from recall_tui.snapshots.repositories.stored import FolderPart, GitState
from recall_tui.snapshots.storage.objects import Objects

History = Sequence[tuple[GitState, bool]]


class Moment(NamedTuple):
    position: int
    state: GitState
    is_own: bool = True


def load(
    catalog: Catalog, objects: Objects, intervals: Iterable[tuple[int, bool]], *, each: bool, last: Moment | None = None
) -> Iterator[Moment]:
    """Each interval is the position at its end, and whether it is the session's.

    Without `each`, only the end of a run that is all the session's or all somebody else's is read. `last` stands for
    the end of the last interval.
    """
    ends = list(intervals) if each else [list(run)[-1] for _, run in groupby(intervals, lambda interval: interval[1])]
    is_own = True
    for number, (position, own) in enumerate(ends, 1):
        is_own &= own  # A deleted snapshot passes somebody else's part on to the next.
        if last is not None and number == len(ends):
            yield last._replace(is_own=is_own)
        elif (snapshot := catalog.at(position)) and snapshot.root:
            yield Moment(position, GitState(objects, snapshot.root), is_own)
            is_own = True
    if last is not None and not ends:
        yield last._replace(is_own=False)


def first_sightings(moments: Sequence[Moment]) -> dict[str, Moment]:
    return {root: moment for moment in reversed(moments) for root in moment.state.folders}


def with_folders(
    start: GitState, later: Sequence[Moment], sightings: Mapping[str, Moment]
) -> tuple[GitState, list[tuple[GitState, bool]]]:
    """Returns the first state and the history, with the repositories of the folders that were sighted."""
    # Folders can share a repository. Then the part that comes later in `parts` says how it is.
    newest_first = sorted(sightings.items(), key=lambda item: -item[1].position)
    parts = {root: moment.state.part(root) for root, moment in newest_first if root in moment.state.folders}
    first, previous, history = start.with_parts(parts.values()), start, list[tuple[GitState, bool]]()

    def take_in(state: GitState, roots: Iterable[str]) -> Iterable[FolderPart]:
        for root in roots:
            del parts[root]
            parts[root] = state.part(root)
        return parts.values()

    for position, state, is_own in later:
        in_view = [root for root in state.folders if root in parts and position >= sightings[root].position]
        if entering := [root for root in in_view if root not in previous.folders]:
            history.append((previous.with_parts(take_in(state, entering)), False))
        history.append((state.with_parts(take_in(state, in_view)), is_own))
        previous = state
    return first, _ends_of_runs(first, history)


def _ends_of_runs(first: GitState, history: History) -> list[tuple[GitState, bool]]:
    """A step that changes nothing ends no run. One that makes a worktree does, since that is how the worktree began."""
    ends: list[tuple[GitState, bool]] = []
    previous, is_open = first, False
    for state, is_own in history:
        if ends and (state.entries == previous.entries or (is_open and is_own == ends[-1][1])):
            ends[-1] = state, ends[-1][1]
        else:
            ends.append((state, is_own))
        if state.entries != previous.entries:
            is_open = state.other_work_trees.keys() <= previous.other_work_trees.keys()
        previous = state
    return ends
