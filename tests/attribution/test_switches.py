"""The random stories, with switches between attempts: where an attempt ends, and what is outside on the way there."""

import random
from collections import Counter
from unittest import mock

import pytest

from recall_tui.recall.flow import Choices
from recall_tui.recall.switch import switch_goal
from recall_tui.snapshots.api.conversations import Conversations, ListedMessage, ListedSession
from recall_tui.snapshots.model import Selection
from tests.attribution import model, scripts
from tests.attribution.model import CONFLICT, KEPT
from tests.attribution.story import Disagreement, Story, pick, play
from tests.restore.examples import IS_SHORT_RUN, examples

EXAMPLES = examples(12)
SCOPES = ["both", "both", "both", "files", "chat"]


class SwitchingStory(Story):
    def __init__(self, project):
        super().__init__(project)
        self.ends = {}  # This is each session's last state.
        self.present = set()  # What happens to the files now still happens to these attempts.

    def switch(self, who, outside, scope="both"):
        self.rest()
        destination = pick([session for session in self.sessions if session in self.ends], who)
        if destination is None or not self.ends[destination].stored:
            return
        family = [session for session in self.sessions if session.family is destination.family]
        self._tell_of(family)
        choices = Choices("files", Selection(outside))
        proposal = switch_goal(self.project.context, self.product.folder, destination.name)(choices)
        source = next(session for session in family if session.name == proposal.operation.session)

        with mock.patch.object(model, "_claim", _claim_in_a_switch):
            plans = list(
                self.record.recalls(destination, self.ends[destination], self.project.read(), outside == "keep")
            )
        plan = self._compare(proposal, plans, f"a switch to {destination.name} with {outside}")
        self._perform(proposal, None if scope == "chat" else plan, source, None if scope == "files" else destination)
        self.counts.update([f"switch {outside}", *(f"switch {reason}" for reason in plan.left.values())])
        self.counts.update("switch outside" if flag else "switch own" for _, flag in plan.changes.values())

    def _tell_of(self, family):
        """DSH shows the messages of each session, and names no parent."""
        listed = [
            ListedSession(each.name, "", 0, messages=tuple(ListedMessage(m.message, 0, "") for m in each.messages))
            for each in family
        ]
        Conversations(self.project.context.queries, self.product.folder).learn(listed)

    def _preview(self, session, target, outside):
        self._recalled = target
        return super()._preview(session, target, outside)

    def _moment(self, event, session, fate, **fields):
        moment = super()._moment(event, session, fate, **fields)
        if event != "manual" and fate not in ("unseen", "lost"):
            self.ends[session] = moment
            self.present = {other for other in self.present if other.family is not session.family} | {session}
        return moment

    def _perform(self, proposal, plan, source, destination):
        super()._perform(proposal, plan, source, destination)
        if plan and source in self.present:
            self.ends[source] = self.record.moments[-2]
        if destination and proposal.operation.kind == "recall":
            self.ends[destination] = self._recalled
        self.present = {other for other in self.present if other.family is not source.family}
        end = self.ends.get(arrival := destination or source)
        if plan and end and end.stored and end.files == self.project.read():
            self.present.add(arrival)


def _claim_in_a_switch(destination, work, _moment):
    return model.OWN if work.session.family is destination.family else model.OUTSIDE


def made_up(seed):
    """Nothing is deleted, since the model fixes each end when it happens."""
    chance, script = random.Random(f"switches {seed}"), []
    for action in scripts.made_up(seed):
        if action[0] == "send" and chance.random() < 0.5:
            script.append(("switch", chance.randrange(8), chance.choice(scripts.OUTSIDE), chance.choice(SCOPES)))
        script += [action] if action[0] != "delete" else []
    return [*script, *(("switch", who, chance.choice(scripts.OUTSIDE)) for who in chance.sample(range(6), 3))]


@pytest.mark.timeout(300 + EXAMPLES)
def test_a_switch_goes_to_the_end_of_its_attempt_and_asks_only_about_outside_changes(tmp_path):
    counts = Counter()
    for seed in range(EXAMPLES):
        try:
            counts += play(tmp_path, made_up(seed), story=SwitchingStory)
        except Disagreement:
            script = scripts.shortest(tmp_path, made_up(seed), story=SwitchingStory)
            print(f"Story {seed} fails, and so does this part of it:", *script, sep="\n  ")
            play(tmp_path, script, story=SwitchingStory)
            raise
    wanted = ["revert", "keep", "own", "outside", KEPT, CONFLICT]
    assert (
        IS_SHORT_RUN
        or [what for what in (*(f"switch {what}" for what in wanted), "fork in DSH") if not counts[what]] == []
    )
