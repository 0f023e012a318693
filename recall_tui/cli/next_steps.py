"""The command line's own next step for some errors, by their codes. The others keep the one that they came with."""

from recall_tui.errors import RecallError
from recall_tui.language import tr

NEXT_STEPS = {
    "no-snapshot": "You can still recall its chat (`--scope chat`).",
    "cannot-cut-in-turn": "Add `--scope files` for the files alone, or recall {message} for the start of the turn.",
    "no-chat": "Leave out `--scope chat`.",
    "message-not-in-dsh": "Add `--scope files` to restore only its files.",
    "outside-changes": "Choose `--outside revert` or `--outside keep`.",
    "open-in-git": "Choose `--git restore`, or `--git keep` to leave it open.",
    "still-working": "Wait for it, or add `--stop` to end it.",
    "unknown-behaviour": "Upgrade recall-tui. Files can still be restored with `--scope files`.",
}


def next_step(error: RecallError) -> str:
    return tr(NEXT_STEPS.get(error.code, error.hint.template), **error.hint.values)
