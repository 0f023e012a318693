"""What every front end does first: it puts right whatever a crash cut short."""

from recall_tui.errors import Notice
from recall_tui.recall.context import Context


def recover(context: Context) -> list[Notice]:
    """Returns the notices that nobody has seen. Call `context.inbox.mark_seen` once they have been shown."""
    context.recover_quietly()
    waiting = []
    if context.home.open_operations():
        from recall_tui.recall import settling  # It is rarely needed, and slow to import.

        waiting = settling.recover(context)
    return [*context.inbox.new(), *waiting]
