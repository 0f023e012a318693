"""What a recall and an undo should do to git, to a guarded file and to a file elsewhere, given who changed what.

A trail is a list of events since the target, each with the states before and after it.
"""

from typing import NamedTuple

from tests.repositories.story import sh

_READ = """
git for-each-ref --format='%(refname) %(objectname)' refs/heads; echo HEAD $(git symbolic-ref HEAD)
git stash list --format='stash/%H %gs'
git diff-index --cached --name-status HEAD | sed 's|^\\(.\\).\\(.*\\)|staged/\\2 \\1|'
"""


class Event(NamedTuple):
    is_own: bool
    before: dict
    after: dict


def read_git(folder):
    """Returns the branches, HEAD, the stashes in their order and the staged paths, as plain git tells them."""
    return dict(line.split(" ", 1) for line in sh(folder, _READ).splitlines())


def staged(state):
    return {name for name in state if name.startswith("staged/")}


def without_staged(state):
    return {name: value for name, value in state.items() if name not in staged(state)}


def changed(event):
    return {name for name in event.before | event.after if event.before.get(name) != event.after.get(name)}


def git_recalled(then, trail, now):
    """Each thing goes to where the user last put it, or else to where it was."""
    goal = dict(then)
    for event in trail:
        goal |= {} if event.is_own else {name: event.after.get(name) for name in changed(event)}
    return _with_sound_head(goal, now)


def git_undone(operation, now):
    """What has moved since the operation stays."""
    unmoved = [name for name in changed(operation) if now.get(name) == operation.after.get(name)]
    return _with_sound_head(now | {name: operation.before.get(name) for name in unmoved}, now)


def _with_sound_head(goal, now):
    """The branch that HEAD ends on is not removed, and HEAD does not go to one that is gone."""
    if not (goal.get(goal["HEAD"]) or now.get(goal["HEAD"])):
        goal["HEAD"] = now["HEAD"]
    goal[goal["HEAD"]] = goal.get(goal["HEAD"]) or now[goal["HEAD"]]
    return without_staged({name: value for name, value in goal.items() if value})


def file_recalled(name, trail, now, *, is_elsewhere):
    """It stays if the user changed it too, or if it is new. Elsewhere, only the session's first change starts that."""
    edits = [event for event in trail if name in changed(event)]
    while is_elsewhere and edits and not edits[0].is_own:
        del edits[0]
    is_all_own = edits and all(event.is_own for event in edits)
    return (is_all_own and edits[0].before.get(name)) or now.get(name)
