"""How errors, amounts, times and names are put on the screen. What DSH's page says too comes from `recall/`."""

import re
import time
from datetime import date, datetime

from recall_tui.dsh.model import Message
from recall_tui.errors import RecallError, notice
from recall_tui.language import joined, tr
from recall_tui.recall.wording import files as files
from recall_tui.recall.wording import folder as folder
from recall_tui.recall.wording import line_counts
from recall_tui.recall.wording import listed as listed
from recall_tui.recall.wording import session_title as session_title
from recall_tui.recall.wording import short_id as short_id
from recall_tui.recall.wording import snapshots as snapshots
from recall_tui.recall.wording import timestamp as timestamp
from recall_tui.recall.wording import translate_notice as translate_notice
from recall_tui.snapshots.model import Operation
from recall_tui.ui.keymap import key_for
from recall_tui.ui.text import Line

# The TUI has its own next step for some errors, by their codes. Each placeholder names the action of a key.
NEXT_STEPS = {
    "bridge-missing": notice("Press {install} to install it, then start DSH."),
    "dsh-not-running": notice("Press {start_dsh} to start it."),
    "unknown-behaviour": notice("Upgrade recall-tui. Until then, press {scope_files} to restore only the files."),
    "cannot-cut-in-turn": notice("Press {scope_files} for the files alone, or {whole_turn} for the start of the turn."),
    "no-chat": notice("Press {scope_files} for the files."),
    "message-not-in-dsh": notice("Press {scope_files} for the files."),
    "open-in-git": notice("Press {toggle_git} to choose whether git goes back too."),
    "outside-changes": notice("Press {revert_outside} to revert them, or {keep_outside} to keep them."),
    "still-working": notice("Wait for it, or press {stop_first} to stop it and go on."),
}


def next_step(code: str) -> str:
    template = NEXT_STEPS[code].template
    return tr(template, **{action: key_for(action) for action in re.findall(r"{(\w+)}", template)})


def explain(error: RecallError) -> str:
    return joined(
        translate_notice(error.problem),
        next_step(error.code) if error.code in NEXT_STEPS else translate_notice(error.hint),
    )


def lines_changed(added: int, removed: int) -> Line:
    return spaced(line_counts(added, removed))


def spaced(phrases: Line) -> Line:
    return [(f" {text}", tone) for text, tone in phrases]


def clock(moment: float) -> str:
    """Returns the time of day, or the date if that was not today."""
    when = datetime.fromtimestamp(moment)
    return f"{when:%H:%M}" if when.date() == date.today() else f"{when:%m-%d}"


def age(moment: float) -> str:
    minutes = int(time.time() - moment) // 60
    if minutes < 1:
        return tr("now")
    if minutes < 60:
        return tr("{count}m", count=minutes)
    return tr("{count}h", count=minutes // 60) if minutes < 24 * 60 else tr("{count}d", count=minutes // (24 * 60))


def operation_label(operation: Operation) -> str:
    return operation.label or tr("files only")


def first_words(message: Message, limit: int = 300) -> str:
    start = next((block for block in message.blocks if isinstance(block, str)), "")
    start = start[:limit] + "…" * (len(start) > limit)
    names = (block.name for block in message.blocks if not isinstance(block, str))
    return " ".join(start.split()) or ", ".join(names) or message.label or tr("Message {id}", id=short_id(message.id))
