"""A turn that changes 5,000 files, as a formatter and a deleted folder do, and the commands that take it back."""

from contextlib import nullcontext

from benchmarks import races
from benchmarks.arena import Arena
from benchmarks.peers import PlainGit
from benchmarks.product import Recorder, await_rest
from benchmarks.programs import require
from benchmarks.project import Edit, require_manifest
from benchmarks.results import Race, in_turn, timing

_FILES = 5000


def measure(arena: Arena) -> None:
    contenders = [arena.recorder, *(peer for peer in arena.peers if isinstance(peer, PlainGit))]
    for round_number in range(arena.setup.repeats):
        for contender in in_turn(contenders, round_number):
            assert isinstance(contender, Recorder | PlainGit)
            _round(arena, contender)
    arena.project.require_intact()


def _round(arena: Arena, contender: Recorder | PlainGit) -> None:
    """The contender has a snapshot from before the turn and one from its end, as it would in use."""

    def samples(race: Race) -> list[float]:
        await_rest(arena.recorder.process)
        return arena.samples(race, contender.name)

    project, name = arena.project, contender.name
    with contender.turn() if isinstance(contender, Recorder) else nullcontext(contender.snapshot()) as target:
        if isinstance(contender, Recorder):
            contender.step("step-start", "bulk")
        edits = project.edit_in_bulk(arena.setup.scaled(_FILES))
        with timing(samples(races.BULK_SNAPSHOT)):
            contender.step("step-end", "bulk") if isinstance(contender, Recorder) else contender.snapshot()
    with timing(samples(races.BULK_PREVIEW)):
        manifest = contender.preview(target)
    require_manifest(manifest, edits, name)
    with timing(samples(races.BULK_DIFF)):
        patch = contender.diff(target)
    require((b"\n" + patch).count(b"\ndiff --git a/") == len(edits), f"The diff by {name} lacks files.")
    with timing(samples(races.BULK_RECALL)):
        contender.restore(target)
    project.require_restored(edits, name)
    with timing(samples(races.BULK_UNDO)):
        contender.undo()
    project.require_restored(back := [Edit(path, after, before) for path, before, after in edits], name)
    project.apply(back)
