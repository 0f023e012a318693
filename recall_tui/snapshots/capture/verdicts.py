"""Whether a path belongs in a snapshot. The scan and the preview of exclusions both ask `decide`."""

import os
import re
from collections.abc import Callable, Iterable
from enum import Enum, auto

from recall_tui.snapshots.capture.matching import Match, takes_out
from recall_tui.snapshots.model import SkipReason
from recall_tui.snapshots.paths import with_ancestors

_LITERAL_FOLDERS = re.compile(r"!/?((?:[^*?\[\\/]+/)+)[^/]")


class Included(Enum):
    """Why a path is in. For a folder, this is also where the verdicts on its entries start from."""

    ORDINARY = auto()
    BROUGHT_IN = auto()  # A `!` exclusion overrules git, for the path and all below it.
    BY_NAME = auto()  # git ignores it, but it or something below it is wanted. The rest of such a folder stays ignored.
    GUARDED = auto()  # git ignores it, and it cannot be rebuilt. `allotment.py` says whether there is room for it.


Verdict = Included | SkipReason


def decide(
    path: bytes,
    parent: Included,
    user: Match | None,
    ignored: bool,
    tracked: Callable[[bytes], bool],
    guardable: Callable[[bytes, Included], bool],
) -> Verdict:
    """`user` is the user's exclusion that matches the path, and `ignored` tells whether a rule of git's does.

    What comes out as IGNORED, or is GUARDED and finds no room, is still in BY_NAME if something wants it. Say that git
    ignores `build/` and the user has `!build/keep.txt`. Then `build` is wanted as the way to that file,
    `build/keep.txt` is BROUGHT_IN, and `build/other` is IGNORED.
    """
    if takes_out(user):
        return SkipReason.EXCLUDED
    if parent is Included.BROUGHT_IN or (parent is Included.ORDINARY and not ignored):
        return parent
    if user is not None:
        return Included.BROUGHT_IN
    if tracked(path):
        return parent
    return Included.GUARDED if guardable(path, parent) else SkipReason.IGNORED


def folders_leading_in(exclusions: Iterable[str]) -> set[bytes]:
    """Returns the folders that `!` patterns spell out, which have to be entered even if git ignores them."""
    leads = (_LITERAL_FOLDERS.match(line) for line in exclusions)
    return with_ancestors({os.fsencode(lead[1][:-1]) for lead in leads if lead})
