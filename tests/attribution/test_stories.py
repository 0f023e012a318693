"""Random turns, forks, outside edits, recalls and undos against a model of who changed what.

RECALL_TUI_EXAMPLES=2000 makes it a long run, and RECALL_TUI_SEED picks other stories.
"""

import os
from collections import Counter

import pytest

from tests.attribution import scripts
from tests.attribution.model import CONFLICT, KEPT
from tests.attribution.story import Disagreement, play
from tests.restore.examples import IS_SHORT_RUN, examples

EXAMPLES = examples(scripts.USUAL_RUN)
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
@pytest.mark.slow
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
    assert IS_SHORT_RUN or [what for what in MUST_HAPPEN if not counts[what]] == []


@pytest.mark.parametrize("story", RARE)
def test_a_rare_story_has_its_outside_change(tmp_path, story):
    assert play(tmp_path, RARE[story])["outside"]


STORIES = {
    "after an inherited subagent": [("send", 0), ("delegate", 0), ("end", -1), AGENT, ("rest",), ("fork_in_dsh", 0, 0)],
    "after an inherited turn with no end": [
        *[("send", 0), ("end", 0, "lost"), ("fork_in_dsh", 0, 0)],
        *[("send", 0), AGENT],
    ],
    "across a later undo": [
        *[("send", 0), ("rest",), ("fork_in_dsh", 0, 0)],
        *[("send", 0), AGENT, ("recall", 0, 1, "revert"), ("undo", 0, "revert")],
    ],
    "between own edits": [
        *[("send", 0), AGENT, ("rest",), ("send", 0), AGENT, ("rest",)],
        *[("edit", "a.txt", 3), ("recall", 0, 1, "revert")],
    ],
}


@pytest.mark.parametrize("name", STORIES)
def test_a_story_that_random_runs_seldom_tell(tmp_path, name):
    assert play(tmp_path, STORIES[name])["previews"]
