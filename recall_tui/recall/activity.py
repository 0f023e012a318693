"""Nothing may write to a workspace while it is restored."""

import time
from functools import reduce

from recall_tui.dsh import presence
from recall_tui.dsh.model import Activity, DshError
from recall_tui.errors import Notice, Refused, notice
from recall_tui.recall.context import Context
from recall_tui.snapshots.paths import overlap


class StillWorking(Refused):
    """The session itself is at work, and the user has not agreed to stop it."""


def own_activity(context: Context, workspace: str, session: str, *, files: bool, chat: bool) -> tuple[Activity, ...]:
    """What `session` has running. If files are to move, refuses while any other session works in the folder."""
    running = presence.activity(context.home)
    if chat or context.url:  # a DSH without the bridge tells us only when asked
        running += context.client().activity()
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
    """End the session's work. Returns whether that took archiving it, which the caller must keep or take back."""
    client = context.client()
    if client.can_stop_activity:
        client.archive(session, stop=True)
        return True
    if jobs := [work for work in running if work.kind == "job"]:
        raise Refused(
            "This DSH cannot stop background jobs from outside: {work}.",
            "Ask the agent to end them, or wait for them.",
            work=describe(context, jobs),
        )
    client.cancel(session)
    return False


def wait_until_stopped(context: Context, session: str) -> None:
    deadline = time.monotonic() + 15
    while running := own_activity(context, "", session, files=False, chat=True):
        if time.monotonic() > deadline:
            raise Refused(
                "This work did not stop: {work}.", "Stop it in DSH, then try again.", work=describe(context, running)
            )
        time.sleep(0.02)


def describe(context: Context, running: list[Activity] | tuple[Activity, ...]) -> Notice:
    try:
        titles = {session.id: session.title for session in context.client().sessions()}
    except DshError:
        titles = {}

    def named(work: Activity) -> Notice:
        session = f"{titles[work.session]} ({work.session})" if titles.get(work.session) else work.session
        label = f" “{work.label}”" if work.label else ""
        return {
            "turn": notice("a turn in {session}", session=session),
            "subagent": notice("a subagent{label} in {session}", label=label, session=session),
            "job": notice("a background job{label} in {session}", label=label, session=session),
        }[work.kind]

    each = map(named, dict.fromkeys(work._replace(folder="") for work in running))
    return reduce(lambda earlier, last: notice("{earlier}; {last}", earlier=earlier, last=last), each)
