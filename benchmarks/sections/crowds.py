"""The TUI with very many sessions, messages, manifest rows, diff lines or kilobytes of answer, against a few."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks import tui
from benchmarks.agent import Agent
from benchmarks.arena import Setup
from benchmarks.product import await_rest
from benchmarks.programs import require
from benchmarks.results import Figure, in_turn
from benchmarks.terminal import DOWN, ESCAPE, PAGE_DOWN, UP
from recall_tui.demo.script import bash

FEW = 10
_SCAN_SECONDS = 300
_ANSWERED = "haystack"
_MESSAGES_PER_STEP = 100


class Scene(NamedTuple):
    """Patterns for the screen, and the key to time."""

    filled: str  # drawn once the large thing is there
    lead_in: str  # keys that move the focus
    key: str
    answer: str
    query: str = ""  # If there is one, a search for it is timed too.


class Times(NamedTuple):
    paint: list[float]
    filled: list[float]
    key: list[float]
    search: list[float]
    old_answer: list[float]


def _one_turn(agent: Agent, folder: Path, command: str) -> None:
    session = agent.client.create(str(folder))
    agent.begin(session, "Go ahead")
    agent.call(session, bash(command, timeoutMs=120_000))
    agent.finish(session)


def _sessions(agent: Agent, folder: Path, count: int) -> Scene:
    """Each has a turn, since a search reads empty ones last. What it looks for is in the two oldest, in no title."""
    for number in range(count - 1):
        session = agent.client.create(str(folder))
        agent.client.rename(session, f"Chat {number}.")
        agent.begin(session, "Carry on")
        if number == 0:
            agent.call(session, bash("echo found > needle.txt"))
        agent.finish(session, f"It lies in the {_ANSWERED}." if number == 1 else "Done.")
    _one_turn(agent, folder, "true")
    listed = agent.client.sessions()
    require(len(listed) == count, f"DSH lists {len(listed)} sessions, not {count}.")
    return Scene(r"Chat \d+\.", "1", DOWN, tui.cursor_on(listed[1].title), "needle")


def _messages(agent: Agent, folder: Path, count: int) -> Scene:
    """Steered into one turn, since DSH would need far longer for a turn each."""
    session = agent.client.create(str(folder))
    agent.begin(session, "Message 1.")
    for number in range(2, count + 1):
        agent.steer(session, f"Message {number}.")
        if number % _MESSAGES_PER_STEP == 0 or number == count:
            agent.call(session, bash("true"))
    agent.finish(session)
    return Scene(tui.manifest_title(count, 0), "", UP, tui.cursor_on(f"Message {count - 1}."))


def _manifest(agent: Agent, folder: Path, count: int) -> Scene:
    """Two files lie at the top, and the rest in folders of 100. The key is timed with every folder unfolded."""
    names = f"seq -f %07.0f 3 {count}"
    folders = f"{names} | sed -E 's|(...)(..)..|tree/\\1/\\2|' | uniq | xargs mkdir -p"
    files = f"for n in $({names}); do echo $n > tree/${{n:0:3}}/${{n:3:2}}/file-$n; done"
    _one_turn(agent, folder, f"echo 1 > file-0000001; echo 2 > file-0000002; {folders}; {files}")
    return Scene(tui.manifest_title(1, count), "3Z", DOWN, tui.cursor_on("file-0000002"))


def _diff(agent: Agent, folder: Path, count: int) -> Scene:
    """The key opens the diff full screen."""
    _one_turn(agent, folder, f"seq -f 'line %.0f.' {count} > long.txt")
    return Scene(r"-line 9\.", "", "d", r"(?s)file 1 of 1.*-line 9\.")


def _code(agent: Agent, folder: Path, count: int) -> Scene:
    """Every line of a Python file is edited, so the diff is coloured, has marked words and stands side by side."""
    lines = (f'def price_{n}(cart): return round(cart.total * {n}, 2) or "free"  # old\n' for n in range(count // 2))
    (folder / "prices.py").write_text("".join(lines))
    _one_turn(agent, folder, "sed -i s/old$/new/ prices.py")
    return Scene(r"-def price_4\(", "", "d", r"(?s)file 1 of 1.*-def price_4\(")


def _answer(agent: Agent, folder: Path, count: int) -> Scene:
    """Each part has 1 kB. The key turns a page of the conversation."""
    part = (
        "## Part {0}.\n\n" + "It is **quick**, and `total` is *right*. " * 18 + "\n\n| File | Lines |\n|---|--:|\n"
        "| cart.py | {0} |\n\n```python\n"
        + 'def total(cart):\n    return sum(cart) or "free"  # the sum\n' * 3
        + "```\n\n"
    )
    session = agent.client.create(str(folder))
    agent.begin(session, "Explain")
    agent.finish(session, "".join(part.format(number) for number in range(1, count + 1)))
    return Scene(r"Part 1\.", "4", PAGE_DOWN, r"Part 3\.")


CROWDS: dict[str, tuple[int, Callable[[Agent, Path, int], Scene]]] = {
    "sessions": (1000, _sessions),
    "messages": (5000, _messages),
    "manifest rows": (50_000, _manifest),
    "diff lines": (100_000, _diff),
    "highlighted diff lines": (100_000, _code),
    "answer kilobytes": (1000, _answer),
}
_LIMIT = 1.2
# Ten lines leave most of the screen empty, so a diff's key is compared with one that has to fill it too.
_BASELINES = {"diff lines": (100, "diff lines"), "highlighted diff lines": (100_000, "diff lines")}


def measure(setup: Setup, name: str) -> None:
    """Each size has a DSH of its own, so that the two are timed in turns."""
    count, build = CROWDS[name]
    many = setup.scaled(count)
    few, other = _BASELINES.get(name, (FEW, name))
    few = min(few, many)
    with Agent(setup.new_folder()) as crowded, Agent(setup.new_folder()) as quiet:
        stages = []
        for agent, size, make in ((crowded, many, build), (quiet, few, CROWDS[other][1])):
            folder = setup.new_folder()
            stages.append((agent, folder, make(agent, folder, size), Times([], [], [], [], [])))
            await_rest(agent.process, 1)
        for round_number in range(setup.repeats):
            for stage in in_turn(stages, round_number):
                _visit(*stage)
    large, small = (times for *_, times in stages)
    case = f"{many:,} {name} against {few:,}" + " plain ones" * (other != name)
    setup.results.figures += [
        Figure(f"{case}: first paint", large.paint, baseline=small.paint, limit=_LIMIT),
        Figure(f"{case}: until they are on screen", large.filled, baseline=small.filled),
        Figure(f"{case}: a key press", large.key, baseline=small.key, limit=_LIMIT),
    ]
    if large.search:
        first, *later = large.old_answer
        setup.results.figures += [
            Figure(f"{many:,} {name}: a search's first hit", large.search, limit=1),
            Figure(f"{many:,} {name}: a word in an old answer, in the first search ever", [first]),
            Figure(f"{many:,} {name}: a word in an old answer, in later searches", later, limit=1),
        ]


def _visit(agent: Agent, folder: Path, scene: Scene, times: Times) -> None:
    with tui.open_tui(agent, folder) as terminal:
        times.paint.append(terminal.shows(tui.FIRST_PAINT))
        times.filled.append(terminal.shows(scene.filled))
        if scene.lead_in:
            terminal.press(scene.lead_in)
        times.key.append(terminal.press(scene.key, scene.answer))
        if scene.query:
            terminal.press("f", "Words to look for")
            times.search.append(terminal.press(scene.query, rf"path {scene.query}\.txt"))
            for _ in range(1 if times.old_answer else 2):
                terminal.press(ESCAPE, tui.FIRST_PAINT + " ·")
                terminal.press("f", "Words to look for")
                times.old_answer.append(terminal.press(_ANSWERED, "answer It lies in", limit=_SCAN_SECONDS))
    await_rest(agent.process)
