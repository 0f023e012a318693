"""The usual run of stories catches each of these faults, so its silence means something.

A fault rewrites the arguments of one call inside the product. Most sit at the engine's door, where they stand for an
attribution that overlooks one fact, so that they outlive any change to how it is worked out.
"""

import functools
import pkgutil

import pytest

from tests.attribution import scripts
from tests.attribution.story import Disagreement, play

ENGINE = "recall_tui.snapshots.api.engine.Engine"
REPLAY = "recall_tui.snapshots.restore.merge.Merger.replay"
GIT = "subprocess.Popen.__init__"

FAULTS = {}


def planted_in(*places):
    return lambda fault: FAULTS.setdefault(fault.__name__.replace("_", " "), (places, fault))


@planted_in(f"{ENGINE}.capture")
def a_late_snapshot_is_trusted(request, *rest):
    return request._replace(late=False), *rest


@planted_in(f"{ENGINE}.capture")
def a_subagent_ends_its_parents_turn(request, *rest):
    return request._replace(turn=request.turn.partition(":")[0]), *rest


@planted_in(f"{ENGINE}.capture")
def a_late_turn_end_is_trusted(request, *rest):
    return request._replace(late=request.late and request.trigger != "turn-end"), *rest


@planted_in(f"{ENGINE}.plan", f"{ENGINE}.restore")
def inherited_turns_are_outside(request, *rest):
    return request._replace(inherited=()), *rest


@planted_in(f"{ENGINE}.restore")
def our_own_forks_are_forgotten(request, fingerprint, operation, *rest):
    return request, fingerprint, operation._replace(new_session=""), *rest


@planted_in(f"{ENGINE}.restore")
def an_undo_belongs_to_nobody(request, fingerprint, operation, *rest):
    session = "nobody" if operation.kind == "undo" else operation.session
    return request, fingerprint, operation._replace(session=session), *rest


@planted_in(REPLAY)
def only_the_last_outside_edit_is_kept(start, edits):
    return start, edits[-1:]


@planted_in(REPLAY)
def outside_edits_are_replayed_backwards(start, edits):
    return start, edits[::-1]


@planted_in(REPLAY)
def an_outside_change_of_mode_is_lost(start, edits):
    def same_mode(before, after):
        return after._replace(mode=before.mode) if before and after else after

    return start, [type(edit)(edit.before, same_mode(*edit)) for edit in edits]


@planted_in(GIT)
def a_conflict_goes_to_the_outside_edit(command, *rest):
    return _merging_with("--theirs", command), *rest


@planted_in(GIT)
def a_conflict_keeps_both_sides(command, *rest):
    return _merging_with("--union", command), *rest


@planted_in(GIT)
def a_merge_takes_the_wrong_base(command, *rest):
    if "merge-file" in command:
        *options, ours, base, theirs = command
        command = [*options, base, ours, theirs]
    return command, *rest


def _merging_with(option, command):
    if "merge-file" not in command:
        return command
    place = command.index("merge-file") + 1
    return [*command[:place], option, *command[place:]]


@pytest.mark.parametrize("name", FAULTS)
def test_the_stories_catch(name, tmp_path, monkeypatch):
    (places, fault), fired = FAULTS[name], []

    def planted(method):
        @functools.wraps(method)
        def faulty(self, *arguments, **options):
            if (rewritten := fault(*arguments)) != arguments:
                fired.append(rewritten)
            return method(self, *rewritten, **options)

        return faulty

    with monkeypatch.context() as patch, pytest.raises(Disagreement):
        for place in places:
            patch.setattr(place, planted(pkgutil.resolve_name(place)))
        for seed in range(scripts.USUAL_RUN):
            fired.clear()
            play(tmp_path, scripts.made_up(seed))

    assert fired
    play(tmp_path, scripts.made_up(seed))  # Without the fault, the same story passes.
    print(f"Story {seed} caught it.")
