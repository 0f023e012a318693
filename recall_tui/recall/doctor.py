"""Checks the set-up, part by part."""

import os
from collections.abc import Callable
from typing import Literal, NamedTuple

from recall_tui.dsh import install, presence
from recall_tui.dsh.model import DshUnavailable
from recall_tui.errors import RecallError, explained
from recall_tui.recall.context import Context
from recall_tui.recall.mistakes import find_mistakes
from recall_tui.snapshots import error_log, git

Verdict = Literal["ok", "note", "problem"]
Check = Callable[[Context], tuple[Verdict, str]]


class Finding(NamedTuple):
    check: str
    verdict: Verdict
    text: str


def examine(context: Context, **more_checks: Check) -> list[Finding]:
    """A front end adds the checks that only it can make."""
    checks: dict[str, Check] = {
        "git": _git,
        "settings": _settings,
        "bridge": _bridge,
        "DSH": _dsh,
        "recorder": _recorder,
        "stores": _stores,
        "snapshots": _failures,
    }
    findings = []
    for name, check in (checks | more_checks).items():
        try:
            with explained():
                findings.append(Finding(name, *check(context)))
        except RecallError as error:
            findings.append(Finding(name, "problem", str(error)))
    return findings


def _git(context: Context) -> tuple[Verdict, str]:
    return "ok", ".".join(map(str, git.version()))


def _settings(context: Context) -> tuple[Verdict, str]:
    folders = [os.path.expanduser("~"), *(store.workspace for store in context.queries.stores.all())]
    if mistakes := find_mistakes(context, folders):
        return "problem", " ".join(map(str, mistakes))
    return "ok", str(context.home.config)


def _bridge(context: Context) -> tuple[Verdict, str]:
    state = install.state(context.home)
    if state != "current":
        what = {"missing": "Not installed", "outdated": "From another recall-tui or Python", "broken": "Incomplete"}
        return "problem", f"{what[state]}. Run `recall-tui install`."
    if install.needs_restart(context.home):
        return "problem", "DSH still runs the bridge from before the upgrade. Restart DSH."
    return "ok", f"Installed in {context.home.dsh}"


def _dsh(context: Context) -> tuple[Verdict, str]:
    try:
        client = context.client()
    except DshUnavailable as error:
        return "problem" if context.url or presence.bridges(context.home) else "note", str(error)
    return "ok", f"{client.version} at {client.address}"


def _recorder(context: Context) -> tuple[Verdict, str]:
    if not presence.bridges(context.home):
        return "note", "It starts with DSH."
    if context.engine.is_shared():
        return "ok", "Running"
    for bridge in presence.bridges(context.home):
        if bridge.problem:
            return "problem", f"It has stopped: {bridge.problem}. Run `recall-tui install`, then restart DSH."
    return "note", "It cannot be reached, so commands scan for themselves."


def _stores(context: Context) -> tuple[Verdict, str]:
    stores = context.queries.stores.all()
    if locked := [str(store.folder) for store in stores if not store.is_writable()]:
        return "problem", f"These cannot be written, so their snapshots are out of reach: {', '.join(locked)}"
    count = sum(len(store.catalog.commits()) for store in stores)
    if strays := [str(store.folder) for store in stores if store.in_workspace]:
        return "note", f"{context.home.root} could not be written, so snapshots are in {', '.join(strays)}"
    return "ok", f"{count} snapshots of {len(stores)} workspaces in {context.home.stores}"


def _failures(context: Context) -> tuple[Verdict, str]:
    if errors := error_log.recent(context.home):
        return "note", f"The last failure, in {errors[0].folder or 'the recorder'}: {errors[0].error}"
    return "ok", "No failures"
