"""`preview` and `recall` as whole commands, beside the peers' preview and restore."""

from benchmarks import races
from benchmarks.arena import Arena
from benchmarks.peers import PLUGIN, Contender
from benchmarks.project import require_manifest
from benchmarks.results import Race, in_turn, timing


def measure(arena: Arena) -> None:
    """The web plugin's restore rewrites every file, which the others would pay for. So it comes after all else."""
    for round_number in range(arena.setup.repeats):
        contenders = in_turn([arena.recorder, *arena.peers_in(round_number)], round_number)
        _previews(arena, contenders)
        for contender in contenders:
            if contender.name != PLUGIN:
                _restore(arena, contender)
    arena.project.require_intact()
    for plugin in [peer for peer in arena.peers if peer.name == PLUGIN]:
        for _ in range(arena.slow_repeats):
            _restore(arena, plugin)
        arena.project.require_intact()


def _previews(arena: Arena, contenders: list[Contender]) -> None:
    """Of edits that no contender has seen yet."""
    snapshots = [contender.snapshot() for contender in contenders]
    edits = arena.project.edit()
    for contender, snapshot in zip(contenders, snapshots, strict=True):
        with timing(*_samples(arena, contender, races.PREVIEW_COMMAND, races.MANIFEST)):
            manifest = contender.preview(snapshot)
        require_manifest(manifest, edits, contender.name)


def _restore(arena: Arena, contender: Contender) -> None:
    snapshot = contender.snapshot()
    edits = arena.project.edit()
    with timing(*_samples(arena, contender, races.RECALL_COMMAND, races.RESTORE)):
        contender.restore(snapshot)
    arena.project.require_restored(edits, contender.name)


def _samples(arena: Arena, contender: Contender, command: Race, screen: Race) -> list[list[float]]:
    """The web plugin runs the same script for either row, and is too slow to run it for both."""
    return [
        arena.samples(race, contender.name) for race in ([command, screen] if contender.name == PLUGIN else [command])
    ]
