"""Every front end starts here, and puts right what a crash or an upgrade left behind."""

from recall_tui.engine_client import wire
from recall_tui.errors import Notice
from recall_tui.recall.context import Context


def replace_other_recorders(context: Context) -> list[Notice]:
    """After an upgrade, DSH still runs the recorder that it started before."""
    if not wire.other_versions(context.home):
        return []
    from recall_tui.recall import upgrade  # It is rarely needed, and slow to import.

    return upgrade.replace_other_recorders(context.home)


def recover(context: Context) -> list[Notice]:
    """Returns the notices that nobody has seen. Call `context.inbox.mark_seen` once they have been shown."""
    context.recover_quietly()
    waiting = []
    if context.home.open_operations():
        from recall_tui.recall import settling  # It is rarely needed, and slow to import.

        waiting = settling.recover(context)
    return [*context.inbox.new(), *waiting]
