"""The first snapshot, its size, and the snapshots after it."""

from benchmarks import races
from benchmarks.arena import Arena
from benchmarks.contents import disk_usage
from benchmarks.peers import Contender
from benchmarks.product import await_rest
from benchmarks.results import Race, in_turn, timing


def first(arena: Arena, repeats: int) -> None:
    """Each time into an empty store. The last stores stay in the arena, for the other sections."""
    for round_number in range(repeats):
        arena.recorder.stop()
        arena.recorder = arena.new_recorder()
        arena.peers = [peer(arena.project.folder, arena.setup.new_folder() / "store") for peer in arena.setup.peers]
        contenders: list[Contender] = [arena.recorder, *arena.peers]
        for contender in in_turn(contenders, round_number):
            start_up: list[float] = []
            if contender is arena.recorder:
                with timing(start_up):
                    arena.recorder.start()
            with timing(times := arena.samples(races.FIRST, contender.name)):
                snapshot = contender.snapshot()
            if contender is arena.recorder:
                await_rest(arena.recorder.process, 1.2)  # its stat cache, saved after a second, counts as store
            arena.require_exact(contender, snapshot)
            arena.samples(races.FIRST_WITH_START, contender.name).append(sum(start_up) + times[-1])
            arena.samples(races.STORE, contender.name).append(disk_usage(contender.store))


def after_edits(arena: Arena) -> None:
    """All contenders snapshot the same edits."""
    unwatched = arena.new_recorder(watch=False)
    unwatched.start()
    unwatched.snapshot()
    await_rest(unwatched.process, 1.2)
    for round_number in range(arena.setup.repeats):
        arena.project.edit()
        entries: list[tuple[Contender, list[Race]]] = [
            (arena.recorder, [races.SNAPSHOT]),
            (unwatched, [races.UNWATCHED]),
            *((peer, [races.SNAPSHOT, races.UNWATCHED]) for peer in arena.peers_in(round_number)),
        ]
        for contender, rows in in_turn(entries, round_number):
            with timing(*(arena.samples(race, contender.name) for race in rows)):
                snapshot = contender.snapshot()
            arena.require_exact(contender, snapshot)
    unwatched.stop()
