"""Turns the paths that the user types into the names that a plan has for them."""

import argparse
import os
from collections.abc import Callable, Iterable
from contextlib import suppress

from recall_tui.cli.output import tell
from recall_tui.errors import UsageError
from recall_tui.language import tr
from recall_tui.snapshots.model import Plan, Selection
from recall_tui.snapshots.paths import ELSEWHERE, canonical, contains, is_elsewhere, with_ancestors, within


def selection(arguments: argparse.Namespace, workspace: str, among: Callable[[Selection], Iterable[str]]) -> Selection:
    """`among` gives the paths that there are to choose from. It is called only where case does not matter."""
    only = tuple(_named(workspace, path) for path in arguments.paths)
    whole = Selection(arguments.outside, git=getattr(arguments, "git", None))
    if set(only) - {"."} and _ignores_case(workspace):
        known = sorted(with_ancestors(set(among(whole))))
        only = tuple(spelt for path in only for spelt in [k for k in known if k.lower() == path.lower()] or [path])
    if "." in only:
        return whole._replace(without=(ELSEWHERE,), also=tuple(filter(is_elsewhere, only)))
    return whole._replace(only=only)


def paths_in(plan: Plan | None) -> list[str]:
    return [*(change.path for change in plan.changes), *(left.path for left in plan.skipped)] if plan else []


def tell_unknown(plan: Plan | None) -> None:
    """Without this, a mistyped path would look like a file that is as it should be."""
    if plan is None:
        return
    root = plan.request.workspace
    if absent := [path for path in plan.request.selection.only if not os.path.lexists(os.path.join(root, path))]:
        listed = {*paths_in(plan), *(lost.path for lost in plan.lost)}
        known = with_ancestors(listed)
        for path in absent:
            if not (is_elsewhere(path) or path in known or within(path, listed)):
                tell(tr("There is no {path} in the workspace, and no change to it. Check the path.", path=path))


def inside(workspace: str, path: str) -> str:
    if is_elsewhere(named := _named(workspace, path)):
        root = canonical(workspace)
        raise UsageError("{path} is not in {folder}.", "Name a path in the workspace.", path=path, folder=root)
    return named


def _named(workspace: str, path: str) -> str:
    """A relative path counts from the current folder if that is in the workspace, else from the workspace."""
    root = canonical(workspace)
    folder, name = os.path.split(os.path.normpath(os.path.join(os.getcwd() if contains(root, ".") else root, path)))
    # Links on the way into the workspace are followed; a link inside it is a path like any other.
    ways = [os.path.join(folder, name), os.path.join(canonical(folder), name), canonical(os.path.join(folder, name))]
    found = next((way for way in ways if os.path.join(way, "").startswith(os.path.join(root, ""))), None)
    return (os.path.relpath(found, root) if found else ways[1]).replace(os.sep, "/")


def _ignores_case(workspace: str) -> bool:
    with suppress(OSError):
        return workspace != workspace.swapcase() and os.path.samefile(workspace, workspace.swapcase())
    return False
