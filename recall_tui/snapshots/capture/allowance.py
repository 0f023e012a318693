"""Holds the files that one turn's tools write outside the workspace to the limits of guarded files."""

from recall_tui.snapshots.guard_limits import Usage, of_file
from recall_tui.snapshots.model import SnapshotRequest

_TURNS = 16  # So many turns are remembered, since several sessions may be at work.


class Allowance:
    """A snapshot holds only the latest of these files, so its own total would say nothing of what the store gains."""

    def __init__(self) -> None:
        self._turns: dict[tuple[str, str], tuple[Usage, dict[str, bool]]] = {}  # The last to be active comes last.

    def admits(self, request: SnapshotRequest | None, path: str, size: int) -> bool:
        """A file counts once in a turn, when a step has to store it. A plan and an operation may read any file."""
        if request is None or request.operation:
            return True
        if not (request.step and request.step.path == path):
            return next((verdicts[path] for _, verdicts in reversed(self._turns.values()) if path in verdicts), True)
        usage, verdicts = self._turns.pop(turn := (request.session, request.turn), (Usage(), {}))
        if path not in verdicts:
            verdicts[path] = (more := usage.plus(of_file(size))).fits
            usage = more if more.fits else usage
        self._turns = dict([*self._turns.items(), (turn, (usage, verdicts))][-_TURNS:])
        return verdicts[path]
