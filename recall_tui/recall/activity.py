"""Nothing may write to a workspace while it is restored."""

import time
from contextlib import suppress
from functools import reduce

from recall_tui.dsh import presence
from recall_tui.dsh.errors import CallRejected
from recall_tui.dsh.model import Activity, DshError
from recall_tui.errors import Notice, Refused, notice
from recall_tui.recall import hazards
from recall_tui.recall.context import Context
from recall_tui.snapshots.paths import overlap


class StillWorking(Refused):
    """The session itself is at work, and the user has not agreed to stop it."""


def own_activity(context: Context, workspace: str, session: str, *, files: bool, chat: bool) -> tuple[Activity, ...]:
    """Return what `session` has running or scheduled. If files are to move, other work in the folder is refused."""
    running = presence.activity(context.home) + presence.schedules(context.home)
    if chat or context.url:  # A DSH without the bridge tells us only when we ask.
        running += context.client().activity() + context.client().schedules()
    running = list(dict.fromkeys(running))
    others = [work for work in running if work.session != session and work.folder and overlap(work.folder, workspace)]
    if files and others:
        raise Refused(
            "Other work is going on in this folder: {work}.",
            "Wait for it to end, or stop it in DSH.",
            work=describe(context, others),
        )
    return tuple(work for work in running if work.session == session)


def stop(context: Context, session: str, running: tuple[Activity, ...]) -> bool:
    """End the session's work. Return whether that took archiving it, which the caller must keep or take back.

    What does not come back by itself is noted in the inbox, so the user hears of it even if the recall then fails.
    """
    client = context.client()
    archiving = client.stops_by_archiving(session)
    if not archiving and (jobs := [work for work in running if work.kind == "job"]):
        raise Refused(
            "This DSH cannot stop background jobs from outside: {work}.",
            "Ask the agent to end them, or wait for them.",
            work=describe(context, jobs),
        )
    workspace = next((row.cwd for row in client.sessions() if row.id == session), "")
    _end_future_turns(context, workspace, session, running)
    if all(work.kind == "schedule" for work in running):
        return False
    known = hazards.writers(context, workspace, session, running)
    if archiving:
        client.archive(session, stop=True)
    else:
        client.cancel(session)
        wait_until_stopped(context, session)
    for survivor in hazards.writers(context, workspace, session):
        if survivor not in known:
            context.inbox.add(workspace, survivor)
    return archiving


def _end_future_turns(context: Context, workspace: str, session: str, running: tuple[Activity, ...]) -> None:
    """A goal or a schedule would start another turn after the present one has stopped."""
    if goal := next((work.label for work in running if work.kind == "goal"), None):
        with suppress(CallRejected):  # The goal may have ended just now.
            context.client().pause_goal(session)
            paused = notice(
                "The goal “{goal}” was paused. Sending `/goal resume` to {session} goes on with it.",
                goal=goal,
                session=session,
            )
            context.inbox.add(workspace, paused)
    if titles := [work.label for work in running if work.kind == "schedule"]:
        context.client().delete_schedules(session)
        for title in titles:
            deleted = notice(
                "The schedule “{title}” was deleted. If you need it, ask the agent for it again.", title=title
            )
            context.inbox.add(workspace, deleted)


def wait_until_stopped(context: Context, session: str) -> None:
    deadline = time.monotonic() + 15
    while running := own_activity(context, "", session, files=False, chat=True):
        if time.monotonic() > deadline:
            raise Refused(
                "This work did not stop: {work}.", "Stop it in DSH, then try again.", work=describe(context, running)
            )
        time.sleep(0.02)


def describe(context: Context, running: list[Activity] | tuple[Activity, ...], own: str = "") -> Notice:
    """The work of the session `own` goes without that session's name."""
    try:
        titles = {session.id: session.title for session in context.client().sessions()}
    except DshError:
        titles = {}

    def named(work: Activity) -> Notice:
        session = f"{titles[work.session]} ({work.session})" if titles.get(work.session) else work.session
        label = f" “{work.label}”" if work.label else ""
        if own and work.session == own:
            return {
                "turn": notice("a turn"),
                "subagent": notice("a subagent{label}", label=label),
                "job": notice("a background job{label}", label=label),
                "goal": notice("the goal{label}", label=label),
                "schedule": notice("the schedule{label} (stopping deletes it for good)", label=label),
            }[work.kind]
        return {
            "turn": notice("a turn in {session}", session=session),
            "subagent": notice("a subagent{label} in {session}", label=label, session=session),
            "job": notice("a background job{label} in {session}", label=label, session=session),
            "goal": notice("the goal{label} in {session}", label=label, session=session),
            "schedule": notice(
                "the schedule{label} in {session} (stopping deletes it for good)", label=label, session=session
            ),
        }[work.kind]

    each = map(named, dict.fromkeys(work._replace(folder="") for work in running))
    return reduce(lambda earlier, last: notice("{earlier}; {last}", earlier=earlier, last=last), each)
