"""Compares what was stored with what was sent and copied."""

from collections import Counter, defaultdict
from contextlib import closing

from benchmarks.agent import Agent
from benchmarks.contents import Contents, differences, fsck, read_snapshot
from benchmarks.programs import Failure
from benchmarks.report import table
from benchmarks.stress.sessions import Player
from recall_tui.recall.context import Context
from recall_tui.snapshots.model import Snapshot, SnapshotRequest, SnapshotStatus, Trigger
from recall_tui.snapshots.storage.store import Store

OCCASIONS = (Trigger.MESSAGE, Trigger.TURN_START, Trigger.STEP_START, Trigger.STEP_END, Trigger.TURN_END)
Moment = tuple[Trigger, str]  # It has the id of the message or of the turn, and for a step also its number.


class Audit:
    def __init__(self, agent: Agent, players: list[Player]) -> None:
        self.problems: list[str] = []
        self._agent = agent
        self._stored = Counter[tuple[SnapshotStatus, Trigger]]()
        self._different = Counter[SnapshotStatus]()
        with closing(Context(agent.home)) as context:
            for folder in {player.folder.path for player in players}:
                context.engine.capture(SnapshotRequest(str(folder)))  # queues behind what the recorder still owes
                store = context.queries.store(str(folder))
                try:
                    fsck(store.git_dir)
                except Failure as failure:
                    self.problems.append(str(failure))
                for player in players:
                    if player.folder.path == folder:
                        self._compare(player, store.catalog.of_session(player.session), store)
        if not any(status is SnapshotStatus.EXACT for status, _ in self._stored):
            self.problems.append("No snapshot is marked exact, so nothing has been shown.")

    def summary(self) -> str:
        rows = [
            [status, *(self._stored[status, trigger] for trigger in OCCASIONS), self._different[status]]
            for status in SnapshotStatus
        ]
        return table(["status", *OCCASIONS, "unlike the copy"], rows)

    def _compare(self, player: Player, snapshots: list[Snapshot], store: Store) -> None:
        """A request that a killed recorder stored but did not answer is stored twice. Both must be right."""
        copies = self._copies(player)
        missing, commits = set(copies), store.catalog.commits()
        steps: dict[str, dict[str, int]] = defaultdict(dict)
        for snapshot in snapshots:
            moment = snapshot.trigger, snapshot.message or snapshot.turn
            if snapshot.step:
                number = steps[snapshot.turn].setdefault(snapshot.step.id, len(steps[snapshot.turn]))
                moment = snapshot.trigger, f"{snapshot.turn}/{number}"
            if moment not in copies:
                self.problems.append(f"Snapshot {snapshot.id} is of something that did not happen: {moment}.")
                continue
            self._stored[snapshot.status, snapshot.trigger] += 1
            if snapshot.root is None:
                continue
            missing.discard(moment)
            text, copy = copies[moment]
            if wrong := differences(read_snapshot(store.git_dir, commits[snapshot.id].hex()), copy):
                self._different[snapshot.status] += 1
                if snapshot.status is SnapshotStatus.EXACT:
                    self.problems.append(f"The exact {moment[0]} snapshot {snapshot.id} of {text} is wrong: {wrong}.")
        self.problems += [f"{copies[moment][0]} has no {moment[0]} snapshot." for moment in sorted(missing)]

    def _copies(self, player: Player) -> dict[Moment, tuple[str, Contents]]:
        messages = self._agent.client.transcript(player.session).messages
        if [message.text for message in messages] != [turn.text for turn in player.turns]:
            self.problems.append(f"The messages of {player.session} are not those that were sent.")
        if 2 * sum(turn.before == turn.after for turn in player.turns) > len(player.turns):
            self.problems.append(f"Most turns of {player.session} changed no file, so its tools did not run.")
        ids = {message.text: message.id for message in messages}
        copies = {}
        for number, (text, before, after, steps) in enumerate(player.turns, 1):
            copies[Trigger.MESSAGE, ids.get(text, text)] = text, before
            copies[Trigger.TURN_START, f"{player.session}:{number}"] = text, before
            copies[Trigger.TURN_END, f"{player.session}:{number}"] = text, after
            for step, (start, end) in enumerate(steps):
                copies[Trigger.STEP_START, f"{player.session}:{number}/{step}"] = text, start
                copies[Trigger.STEP_END, f"{player.session}:{number}/{step}"] = text, end
        return copies
