"""A tree that has been built in, with guarding on and off."""

import os
from pathlib import Path

from benchmarks.arena import Arena, Setup
from benchmarks.contents import disk_usage
from benchmarks.product import Recorder, await_rest
from benchmarks.programs import require, run
from benchmarks.results import Figure, in_turn, timing

_FILES_PER_FOLDER = 100
_BLOB_BYTES = 1 << 20
_STEPS = 20


def measure(setup: Setup) -> None:
    with Arena(setup, "mid" if setup.scale >= 1 else "small") as arena:
        _build(arena.project.folder, setup)
        first, steps, sizes = (dict[bool, list[float]]({True: [], False: []}) for _ in range(3))
        for round_number in range(setup.repeats):
            for guarding in in_turn([True, False], round_number):
                recorder = arena.new_recorder()
                recorder.home.make(recorder.home.root)
                recorder.home.config.write_text(f"guard_ignored = {str(guarding).lower()}\n")
                recorder.start()
                with timing(first[guarding]):
                    snapshot = recorder.snapshot()
                names = run("git", "ls-tree", "--name-only", snapshot, cwd=recorder.git_dir).splitlines()
                require((".env" in map(os.fsdecode, names)) == guarding, "`.env` is not guarded as the setting says.")
                await_rest(recorder.process, 1.2)
                sizes[guarding].append(disk_usage(recorder.store))
                _time_steps(arena, recorder, steps[guarding])
                recorder.stop()
    case = "A built tree, against the same with guarding off"
    setup.results.figures += [
        Figure(f"{case}: first snapshot", first[True], baseline=first[False], limit=1.3),
        Figure(f"{case}: a step", steps[True], baseline=steps[False], limit=1.3),
        Figure(f"{case}: store", sizes[True], "bytes", sizes[False], limit=1.05),
    ]


def _build(folder: Path, setup: Setup) -> None:
    """Adds a venv, `node_modules`, object files, a secret and a large history."""
    with (folder / ".gitignore").open("a") as rules:
        rules.write("\n/environment/\nnode_modules/\n*.o\n.env\n")
    for top, count, suffix in (("environment", 10_000, "py"), ("node_modules", 100_000, "js"), ("native", 20_000, "o")):
        for number in range(setup.scaled(count)):
            (parent := folder / top / str(number // _FILES_PER_FOLDER)).mkdir(parents=True, exist_ok=True)
            (parent / f"part{number}.{suffix}").write_text(f"{number}\n")
    (folder / "environment" / "pyvenv.cfg").write_text("home = /usr/bin\n")
    (folder / ".env").write_text("KEY=1\n")
    if not (folder / ".git").exists():
        run("git", "init", "--quiet", cwd=folder)
    blob = setup.new_folder() / "blob"
    for _ in range(setup.scaled(1024)):
        blob.write_bytes(os.urandom(_BLOB_BYTES))
        run("git", "-c", "core.compression=0", "hash-object", "-w", str(blob), cwd=folder)


def _time_steps(arena: Arena, recorder: Recorder, times: list[float]) -> None:
    with recorder.turn():
        for number in range(_STEPS):
            recorder.step("step-start", str(number))
            arena.project.edit()
            with timing(times):
                recorder.step("step-end", str(number))
