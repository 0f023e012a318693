"""What it costs to record every step."""

import uuid
from contextlib import ExitStack, closing

from benchmarks import races
from benchmarks.agent import Agent
from benchmarks.arena import Arena, Setup
from benchmarks.product import Recorder, await_rest
from benchmarks.programs import require
from benchmarks.results import Figure, in_turn, timing
from recall_tui.demo.script import bash
from recall_tui.recall import preview, targets
from recall_tui.recall.context import Context

CALLS = 30
YOUNG = 100  # steps
STEPS_IN_A_TURN = 50
FILES = 1000


def unchanged(arena: Arena) -> None:
    """A step that changed nothing. The captures follow each other closely, so each round times several."""
    arena.recorder.snapshot()
    for peer in arena.peers:
        peer.snapshot()
    await_rest(arena.recorder.process, 1.2)
    for round_number in range(arena.setup.repeats):
        for peer in arena.peers_in(round_number):
            with timing(arena.samples(races.UNCHANGED, peer.name)):
                peer.snapshot()
        call = str(uuid.uuid4())
        for event in ("step-start", "step-end") * 3:
            with timing(arena.samples(races.UNCHANGED, arena.recorder.name)):
                arena.recorder.step(event, call)
    arena.require_exact(arena.recorder, arena.recorder.snapshot())


def through_dsh(arena: Arena) -> None:
    """Two DSH processes with an instant model take turns on the tree, and only one of them has the bridge."""
    folder, times = arena.project.folder, {True: list[float](), False: list[float]()}
    with ExitStack() as stack:
        agents = {bridge: stack.enter_context(Agent(arena.setup.new_folder(), bridge=bridge)) for bridge in times}
        sessions = {bridge: agent.client.create(str(folder)) for bridge, agent in agents.items()}
        for round_number in range(-1, arena.setup.repeats):  # The first round warms both up.
            for bridge in in_turn(list(times), round_number):
                agent, session = agents[bridge], sessions[bridge]
                agent.begin(session, message := f"Round {round_number}")
                with timing(times[bridge] if round_number >= 0 else []):
                    for number in range(CALLS):
                        agent.call(session, bash(f"echo {number} > step-{number}.txt" if number % 2 else "true"))
                agent.finish(session)
                if bridge:
                    _require_steps(agent, session, message)
                for path in folder.glob("step-*.txt"):
                    path.unlink()
                await_rest(agents[True].process, 1.2)
    title = f"{arena.tree}: {CALLS} shell calls through DSH, against no bridge"
    arena.setup.results.figures.append(Figure(title, times[True], baseline=times[False], limit=1.2))


def long_timeline(setup: Setup) -> None:
    """Two workspaces, so that the short timeline and the long one are timed in turns."""
    count = setup.scaled(100_000)
    with ExitStack() as stack:
        old, young = (_grow(setup, stack, steps) for steps in (count, YOUNG))
        await_rest(old[0].process, 2.5)
        cases = {"old": (old[0], old[1][-1]), "young": (young[0], young[1][-1]), "oldest": (old[0], old[1][0])}
        times = {case: list[float]() for case in cases}
        for round_number in range(setup.repeats):
            for case in in_turn(list(cases), round_number):
                recorder, message = cases[case]
                with closing(Context(recorder.home)) as context:
                    target = targets.find_target(context, message, ask_dsh=False)
                    with timing(times[case]):
                        plan = preview.manifest(context, target)
                require(plan.changes and all(c.by and not c.outside for c in plan.changes), "A change lacks its step.")
    setup.results.figures += [
        Figure(f"{count:,} steps against {YOUNG}: the last message", times["old"], baseline=times["young"], limit=1.5),
        Figure(f"{count:,} steps: the oldest message", times["oldest"], limit=0.2),
    ]


def _grow(setup: Setup, stack: ExitStack, steps: int) -> tuple[Recorder, list[str]]:
    """Every second step rewrites one of the files. Returns the recorder, and the messages."""
    folder = setup.new_folder()
    paths = [folder / f"d{number % 30}" / f"f{number}" for number in range(FILES)]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        path.write_text("first")
    recorder, messages = Recorder(folder, setup.new_folder()), []
    stack.callback(recorder.stop)
    recorder.start()
    for first in range(0, steps, STEPS_IN_A_TURN):
        with recorder.turn() as message:
            messages.append(message)
            for number in range(first, first + STEPS_IN_A_TURN):
                recorder.step("step-start", str(number))
                if number % 2:
                    paths[number // 2 % FILES].write_text(str(number))
                recorder.step("step-end", str(number))
    return recorder, messages


def _require_steps(agent: Agent, session: str, text: str) -> None:
    [message] = [message for message in agent.client.transcript(session).messages if message.text == text]
    with closing(Context(agent.home)) as context:
        plan = preview.manifest(context, targets.find_target(context, message.id, ask_dsh=False))
    require(len({change.by for change in plan.changes if not change.outside}) == CALLS // 2, "Steps are missing.")
