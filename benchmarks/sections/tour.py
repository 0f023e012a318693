"""Everything that has no peer, timed once: the other commands, the TUI's other screens, and the page."""

import json
from typing import Any

import httpx

from benchmarks import tui
from benchmarks.agent import Agent
from benchmarks.arena import Arena
from benchmarks.product import COMMAND, await_rest, environment
from benchmarks.programs import LIMIT_SECONDS, require, run
from benchmarks.results import Figure, timing
from benchmarks.terminal import ESCAPE, UP
from recall_tui.demo.script import bash

_STEPS = 30
_REFORMAT = "git ls-files -z '*.py' '*.c' | head -zn 2000 | xargs -0 sed -i '$a# formatted'"
_COMMIT = "git -c user.name=Agent -c user.email=agent@example.com -c gc.auto=0 commit -qam Reformat"


def measure(arena: Arena) -> None:
    """One turn has 30 steps, the next reformats up to 2,000 files and commits, and the last is short."""
    with Agent(arena.setup.new_folder()) as agent:
        session = agent.client.create(str(arena.project.folder))
        turns = {
            "Take many steps": [f"echo {number} > step-{number}.txt" for number in range(_STEPS)],
            "Reformat": [_REFORMAT, _COMMIT],
            "Add a note": ["echo note > note.txt"],
        }
        for text, commands in turns.items():
            agent.begin(session, text)
            for command in commands:
                agent.call(session, bash(command))
            agent.finish(session, f"I did as you said: {text.lower()}.")
        _screens(arena, agent)
        _page(arena, agent, session)
        _commands(arena, agent, session)
    arena.project.require_intact()


def _screens(arena: Arena, agent: Agent) -> None:
    await_rest(agent.process, 1.2)
    with tui.open_tui(agent, arena.project.folder) as terminal:

        def press(title: str, keys: str, *patterns: str) -> None:
            figure = Figure(f"{arena.tree}, TUI: {title}", [terminal.press(keys, *patterns)])
            arena.setup.results.figures.append(figure)

        terminal.shows(tui.manifest_title(3, 1))
        press("the reformatting's manifest", UP, r"Recalling #2 changes \d")
        press("the offer to revert it", "R", "Revert turn 2", r"Changes \d")
        terminal.press(ESCAPE, tui.cursor_on("Reformat"))
        terminal.press(UP, r"Recalling #1 changes \d")
        press("comparing with now", "m", r"before #1 → now: \d")
        terminal.press("m", r"Recalling #1 changes \d")
        press("unfolding 30 steps", " ", r"step-5\.txt[^\n]*\+1")
        terminal.press("f", "Search")
        press("searching the commands", "step-17", r"echo 17")
        terminal.press(ESCAPE, "Messages")
        press("the exclusion editor", "x", r"\d files")


def _page(arena: Arena, agent: Agent, session: str) -> None:
    """It asks DSH's route as the page's script does. Drawing is left out."""
    with httpx.Client(base_url=agent.url.partition("?")[0], trust_env=False, timeout=LIMIT_SECONDS) as client:
        client.get(agent.url)

        def post(**payload: object) -> Any:
            return client.post("/api/recall-tui", json={"endpoint": "dialog", "payload": payload}).json()["value"]

        def act(title: str, state: str, **payload: object) -> Any:
            await_rest(agent.process)
            with timing(times := list[float]()):
                view = post(**payload)
                while view["state"] == "working":
                    view = post(action="look", dialog=view["dialog"])
            require(view["state"] == state, f"The page answered {payload} with {view}.")
            arena.setup.results.figures.append(Figure(f"{arena.tree}, page: {title}", times))
            return view

        for number, name in ((3, "one file"), (2, "the reformatting")):
            view = act(
                f"the dialog for {name}", "open", action="open", kind="recall", session=session, number=str(number)
            )
            done = act("its recall", "done", action="confirm", dialog=view["dialog"], revision=view["revision"])
            view = act("the dialog to undo that", "open", action="open", kind="undo", target=done["operation"])
            act("that undo", "done", action="confirm", dialog=view["dialog"], revision=view["revision"])


def _commands(arena: Arena, agent: Agent, session: str) -> None:
    def command(title: str, *words: str) -> Any:
        await_rest(agent.process)
        with timing(times := list[float]()):
            output = run(*COMMAND, *words, "--json", env=environment(agent.home), cwd=arena.project.folder)
        arena.setup.results.figures.append(Figure(f"{arena.tree}: {title}", times))
        return json.loads(output)

    first, second, _ = (message["id"] for message in command("`log`", "log", session)["messages"])
    require(len(command("`log --steps`", "log", session, "--steps")["messages"][0]["steps"]) == _STEPS, "No steps.")
    files = len(command("`show` of the reformatting", "show", second)["changes"])
    require(len(command("`revert` of it", "revert", second, "--yes")["changes"]) == files > 0, "Files stayed.")
    command("`undo` of that", "undo", "--yes")
    fork = command("`recall --git restore`, with the chat", "recall", second, "--yes", "--git", "restore")["session"]
    agent.begin(fork, "Another way")
    agent.finish(fork)
    one, other = (attempt["end"] for attempt in command("`attempts`", "attempts", second)["attempts"])
    require(len(command("`diff --to`", "diff", one, "--to", other)["changes"]) == files + 1, "The attempts are alike.")
    back = command("`switch --git restore`", "switch", session, "--yes", "--git", "restore")["session"]
    command("`recall` of all, files only", "recall", first, "--session", back, "-y", "--scope=files", "--git=restore")
    for words in ("history", "sessions", "doctor", "store usage", "store verify", "store gc"):
        command(f"`{words}`", *words.split())
