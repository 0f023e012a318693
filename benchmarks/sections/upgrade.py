"""What a user waits for once: the migration of a store that release 0.1.0 wrote, and the web plugin's snapshots."""

from pathlib import Path

from benchmarks import downloads
from benchmarks.arena import Arena
from benchmarks.peers import WebPlugin
from benchmarks.product import Recorder, command
from benchmarks.programs import require, run
from benchmarks.results import Figure, timing

_RELEASE = "9e2a429"  # This commit is 0.1.0.
_TURNS = 500


def migration(arena: Arena) -> None:
    source, turns = arena.setup.new_folder(), arena.setup.scaled(_TURNS)
    run(
        "tar",
        "--extract",
        cwd=source,
        feed=run("git", "archive", _RELEASE, "recall_tui", cwd=Path(__file__).parents[2]),
    )
    old = Recorder(arena.project.folder, arena.setup.new_folder(), source=source)
    arena.callback(old.stop)
    old.start()
    messages = []
    for _ in range(turns):
        with old.turn() as message:
            messages.append(message)
            arena.project.edit()
    old.stop()

    def timed(title: str, *words: str) -> dict[str, list[object]]:
        with timing(times := list[float]()):
            result: dict[str, list[object]] = command(old.home, *words)
        arena.setup.results.figures.append(Figure(f"{arena.tree}, {turns} turns by 0.1.0: {title}", times))
        return result

    timed("the first command, which migrates", "store", "usage")
    require(timed("the first `preview`, of the oldest", "preview", messages[0])["changes"], "The manifest is empty.")
    timed("the same again, with no recorder", "preview", messages[0])


def plugin_import(arena: Arena) -> None:
    home, folder = arena.new_recorder().home, arena.project.folder
    home.exclusions.parent.mkdir()
    plugin = WebPlugin(downloads.plugin(arena.setup.cache), folder, home.exclusions.parent / "workspace")
    (plugin.store / "root.txt").write_text(str(folder))
    for _ in range(arena.slow_repeats):
        arena.project.edit()
        plugin.snapshot()
    with timing(times := list[float]()):
        imported = command(home, "store", "import")["imported"]
    require(imported == arena.slow_repeats, f"{imported} snapshots were imported.")
    arena.setup.results.figures.append(Figure(f"{arena.tree}: `store import` of the plugin's {imported}", times))
