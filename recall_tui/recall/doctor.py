"""Checks the set-up, part by part."""

import os
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Literal, NamedTuple

from recall_tui import log
from recall_tui.dsh import install, presence
from recall_tui.dsh.model import DshUnavailable
from recall_tui.errors import Notice, RecallError, explained, notice
from recall_tui.recall import units, upgrade
from recall_tui.recall.context import Context
from recall_tui.recall.mistakes import find_mistakes
from recall_tui.recall.storage_wording import crowding_warning
from recall_tui.snapshots.api import error_log
from recall_tui.snapshots.api.environment import git_version
from recall_tui.snapshots.api.maintenance import Maintenance
from recall_tui.snapshots.paths import name_some

Verdict = Literal["ok", "note", "problem", "skipped"]
# A string or a `fact` goes into bug reports as it is. What quotes anything but a path must be a notice or an error.
Outcome = tuple[Verdict, str | Notice | list[RecallError]]
Check = Callable[[Context], Outcome]


class _Fact(Notice):
    pass


def fact(template: str, /, **values: object) -> Notice:
    return _Fact(template, values)


def in_sequence(sentences: Sequence[Notice]) -> Notice:
    return reduce(lambda first, second: notice("{first} {second}", first=first, second=second), sentences)


class Finding(NamedTuple):
    check: str
    verdict: Verdict
    text: str
    shareable_text: str
    sentences: tuple[object, ...]  # The text was made of these, which can still be translated.

    def shareable_line(self) -> str:
        return f"{self.verdict:9}{self.check:11}{self.shareable_text}"


def examine(context: Context, **more_checks: Check) -> list[Finding]:
    """A front end adds the checks that only it can make."""
    checks: dict[str, Check] = {
        "git": _git,
        "settings": _settings,
        "bridge": _bridge,
        "DSH": _dsh,
        "hooks": _hooks,
        "recorder": _recorder,
        "stores": _stores,
        "space": _space,
        "snapshots": _failures,
    }
    return [run_check(name, check, context) for name, check in (checks | more_checks).items()]


def run_check(name: str, check: Check, context: Context) -> Finding:
    return _finding(name, *_run(name, check, context))


def _run(name: str, check: Check, context: Context) -> Outcome:
    try:
        with explained():
            return check(context)
    except RecallError as error:
        return "problem", [error]
    except Exception as error:  # A bug in one check must not take the report away.
        return "problem", [log.unexpected(context.home, f"the check of {name}", error)]


def _finding(name: str, verdict: Verdict, text: str | Notice | list[RecallError]) -> Finding:
    if isinstance(text, str | _Fact):
        return Finding(name, verdict, str(text), str(text), (text,))
    sentences: list[Notice | RecallError] = [text] if isinstance(text, Notice) else [*text]
    return Finding(name, verdict, " ".join(map(str, sentences)), " ".join(map(log.outline, sentences)), (*sentences,))


def _git(context: Context) -> Outcome:
    return "ok", ".".join(map(str, git_version()))


def _settings(context: Context) -> Outcome:
    folders = [os.path.expanduser("~"), *(place.workspace for place in context.queries.places())]
    if mistakes := find_mistakes(context, folders):
        return "problem", mistakes
    return "ok", str(context.home.config)


def _bridge(context: Context) -> Outcome:
    state = install.state(context.home)
    if state != "current":
        what = {
            "missing": notice("Not installed"),
            "outdated": notice("From another recall-tui or Python"),
            "broken": notice("Incomplete"),
        }
        return "problem", fact("{state}. Run `recall-tui install`.", state=what[state])
    if install.needs_restart(context.home):
        return "problem", fact("DSH still runs the bridge from before the upgrade. Restart DSH.")
    return "ok", fact("Installed in {folder}", folder=context.home.dsh)


def _dsh(context: Context) -> Outcome:
    try:
        client = context.client()
    except DshUnavailable as error:
        return "problem" if context.url or presence.bridges(context.home) else "note", [error]
    return "ok", fact("{version} at {address}", version=client.version, address=client.address)


def missed_hooks(context: Context) -> str:
    return ", ".join(sorted({hook for bridge in presence.bridges(context.home) for hook in bridge.missed_hooks}))


def _hooks(context: Context) -> Outcome:
    if missed := missed_hooks(context):
        return "problem", fact(
            "DSH did not call {hooks}, so the snapshots of those turns are not exact. Run"
            " `recall-tui doctor --try`: if it passes, one of your plugins is the cause; if not, upgrade recall-tui.",
            hooks=missed,
        )
    if not presence.bridges(context.home):
        return "note", fact("They are watched while DSH runs.")
    return "ok", fact("None was missed")


def _recorder(context: Context) -> Outcome:
    if others := upgrade.what_remains(context.home):
        return "problem", others[0]
    if not presence.bridges(context.home):
        return "note", fact("It starts with DSH.")
    if context.engine.is_shared():
        return "ok", fact("Running")
    for bridge in presence.bridges(context.home):
        if bridge.problem:
            return "problem", notice(
                "It has stopped: {cause}. Run `recall-tui install`, then restart DSH.", cause=bridge.problem
            )
    return "note", fact("It cannot be reached, so commands scan for themselves.")


def _stores(context: Context) -> Outcome:
    places = context.queries.places()
    if locked := [place.path for place in places if not place.writable]:
        return "problem", fact(
            "These cannot be written, so their snapshots are out of reach: {paths}", paths=", ".join(locked)
        )
    count, readable, problems = Maintenance(context.queries).check()
    if problems:
        return "problem", notice(
            "{count} snapshots of {readable} workspaces can be read. {problems}",
            count=count,
            readable=readable,
            problems=in_sequence(problems),
        )
    if strays := [place.path for place in places if place.in_workspace]:
        return "note", fact(
            "{folder} could not be written, so snapshots are in {paths}",
            folder=context.home.root,
            paths=", ".join(strays),
        )
    return "ok", fact(
        "{count} snapshots of {readable} workspaces in {folder}",
        count=count,
        readable=readable,
        folder=context.home.stores,
    )


def _space(context: Context) -> Outcome:
    stores = Maintenance(context.queries)
    crowded = stores.crowded()
    remarks = list(map(crowding_warning, crowded))
    if deleted := stores.of_deleted_workspaces():
        remarks.append(
            notice(
                "Deleted workspaces still take {size}: {folders}. `recall-tui store delete --gone` frees that.",
                size=units.size(sum(deleted.values())),
                folders=name_some(sorted(deleted)),
            )
        )
    if remarks:
        return "problem" if any(found.is_full for found in crowded) else "note", in_sequence(remarks)
    return "ok", fact("No store is near its cap")


def _failures(context: Context) -> Outcome:
    if errors := error_log.recent(context.home):
        where = errors[0].folder or notice("the recorder")
        return "note", notice("The last failure, in {folder}: {error}", folder=where, error=errors[0].error)
    return "ok", fact("No failures")
