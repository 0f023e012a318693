"""When a capture has started too late to stand for the moment that it was asked for."""

from recall_tui.snapshots.model import Trigger

# After a turn or a step the user is free to edit, and each edit before the capture would pass for the agent's.
_AFTER_WORK_SECONDS = 2
# Before one, the tools are held, so a delay cannot put a change down to the wrong author.
_BEFORE_WORK_SECONDS = 8
_BEFORE_WORK = (Trigger.MESSAGE, Trigger.TURN_START, Trigger.STEP_START, Trigger.WAIT_END)


def deadline(trigger: Trigger, asked: float, read_until: float) -> float:
    """`read_until` is when the folder's last punctual reading ended.

    The first message in a large workspace waits behind that workspace's first reading. That reading is the start of
    its capture, and so it does not make the message late.
    """
    if trigger in _BEFORE_WORK:
        return max(asked, read_until) + _BEFORE_WORK_SECONDS
    return asked + _AFTER_WORK_SECONDS
