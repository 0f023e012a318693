"""The states of the files around recorded steps. The catalog answers alone."""

from collections.abc import Sequence

from recall_tui.snapshots.api.queries import SnapshotQueries
from recall_tui.snapshots.catalog.spans import OPEN
from recall_tui.snapshots.model import Snapshot
from recall_tui.snapshots.timeline.steps import Steps


class StepStates:
    def __init__(self, queries: SnapshotQueries, folder: str, steps: Sequence[str]) -> None:
        self._catalog = queries.store(folder).catalog
        self._spans = Steps(self._catalog).named(steps)

    def __contains__(self, step: str) -> bool:
        """Says whether the step was recorded."""
        return step in self._spans

    def sessions(self) -> dict[str, str]:
        """Returns the session that ran each recorded step."""
        return {step: span.session for step, span in self._spans.items()}

    def before(self, step: str) -> Snapshot | None:
        return self._catalog.at(self._spans[step].start)

    def after_all(self, message: Snapshot) -> Snapshot | None:
        """Returns the state at the end of the message's turn, or after the last of the steps if that is later.

        It is None if the turn was recorded without its steps.
        """
        if (positions := Steps(self._catalog).range_of(message)) is None:
            return None
        ends = (*positions, *(span.stop for span in self._spans.values()))
        return self._catalog.at(max(end for end in ends if end != OPEN))
