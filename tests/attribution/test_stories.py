"""Random turns, forks, outside edits, recalls and undos against a model of who changed what.

RECALL_TUI_EXAMPLES=2000 makes it a long run, and RECALL_TUI_SEED picks other stories.
"""

import os
from collections import Counter

import pytest

from tests.attribution import known_faults, scripts
from tests.attribution.model import CONFLICT, KEPT, Excuses
from tests.attribution.story import Disagreement, play

EXAMPLES = int(os.environ.get("RECALL_TUI_EXAMPLES", scripts.USUAL_RUN))
FIRST = int(os.environ.get("RECALL_TUI_SEED", "0")) * 1_000_000
MUST_HAPPEN = [
    *["steered", "subagent", "job", "overlap", "fork in DSH", "late", "failed", "lost", "deleted"],
    *["recall revert", "recall keep", "undo revert", "undo keep", "own", "outside", "merged", CONFLICT, KEPT],
]

AGENT, BY_HAND, REST = ("edit", "a.txt", 0), ("edit", "a.txt", 3), ("rest",)
# A short random run seldom reaches these.
RARE = {
    "a hand edit before a turn whose start was deleted": [
        *[("send", 0), AGENT, REST, BY_HAND],
        *[("send", 0), AGENT, REST, ("delete", -3)],
    ],
    "another session's turn whose end was lost": [("send", 0), ("send", 1), AGENT, ("end", 1, "lost")],
    "another session's job": [("send", 1), ("delegate", 0, "exact", "job"), ("end", 0), ("send", 0), AGENT],
    "another session's turn that the bridge could not publish": [("mute",), ("send", 0), ("send", 1), AGENT],
}


@pytest.mark.timeout(300 + EXAMPLES)
def test_the_product_agrees_with_the_model_on_who_changed_what(tmp_path):
    counts = Counter()
    for seed in range(FIRST, FIRST + EXAMPLES):
        script, watched = scripts.made_up(seed), seed % 2 == 1
        try:
            counts += play(tmp_path, script, watched=watched)
        except Disagreement as error:
            script = scripts.shortest(tmp_path, script, watched=watched)
            print(f"Story {seed} fails, and so does this part of it:", *script, sep="\n  ")
            play(tmp_path, script, watched=watched)
            raise error
    print(dict(counts))
    assert [what for what in MUST_HAPPEN if not counts[what]] == []


@pytest.mark.parametrize("story", RARE)
def test_a_rare_story_has_its_outside_change(tmp_path, story):
    assert play(tmp_path, RARE[story], excuses=Excuses())["outside"]


@pytest.mark.xfail(raises=Disagreement, strict=True, reason="known_faults.py describes it")
@pytest.mark.parametrize("fault", known_faults.STORIES)
def test_a_story_with_a_known_fault(tmp_path, fault):
    play(tmp_path, known_faults.STORIES[fault], excuses=Excuses())


@pytest.mark.parametrize("fault", known_faults.STORIES)
def test_a_known_fault_is_all_that_its_story_shows(tmp_path, fault):
    assert play(tmp_path, known_faults.STORIES[fault])["previews"]
