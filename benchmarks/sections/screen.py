"""The real TUI on a real DSH: the manifest after a cursor move, a restore, and the first paint."""

import re
import sys
from contextlib import closing
from pathlib import PurePosixPath

from benchmarks import races, tui
from benchmarks.agent import Agent
from benchmarks.arena import Arena
from benchmarks.peers import GIT, Contender
from benchmarks.product import OURS, await_rest, environment
from benchmarks.project import EDITS, Edit, require_manifest
from benchmarks.results import Figure, timing
from benchmarks.terminal import UP, Terminal
from recall_tui.demo.script import bash

# One word, so that there is a paint to see.
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static

class Empty(App):
    def compose(self):
        yield Static("painted")

Empty().run()
"""


def measure(arena: Arena) -> None:
    """Each round starts the TUI anew, as a user does who wants to take a message back."""
    folder = arena.project.folder
    paints: list[float] = []
    filled: list[float] = []
    empty_paints: list[float] = []
    with Agent(arena.setup.new_folder()) as agent:
        session = agent.client.create(str(folder))
        for round_number in range(arena.setup.repeats):
            peers = [(peer, peer.snapshot()) for peer in arena.peers if peer.name == GIT]
            edits = _two_turns(arena, agent, session)
            last = 2 * round_number + 2
            with tui.open_tui(agent, folder) as terminal:
                paints.append(terminal.shows(tui.FIRST_PAINT))
                filled.append(terminal.shows(tui.manifest_title(last, 0)))
                _recall(arena, terminal, last - 1, edits)
            for peer, snapshot in peers:
                _same_by_peer(arena, peer, snapshot, edits)
            with closing(Terminal([sys.executable, "-P", "-c", EMPTY_APP], folder, environment(agent.home))) as empty:
                empty_paints.append(empty.shows("painted"))
    arena.project.require_intact()
    arena.setup.results.figures += [
        Figure(
            f"{arena.tree}: TUI's first paint, against an empty Textual app", paints, baseline=empty_paints, limit=2
        ),
        Figure(f"{arena.tree}: until its messages and manifest are there too", filled, baseline=empty_paints),
    ]


def _two_turns(arena: Arena, agent: Agent, session: str) -> list[Edit]:
    """One that edits, and one that does not, for the cursor to start on."""
    agent.begin(session, "Edit ten files")
    agent.call(session, bash("true"))  # a tool runs only after the snapshot
    edits = arena.project.edit()
    agent.finish(session)
    agent.begin(session, "Thank you")
    agent.call(session, bash("true"))
    agent.finish(session)
    await_rest(agent.process, 0.5)
    return edits


def _recall(arena: Arena, terminal: Terminal, message: int, edits: list[Edit]) -> None:
    rows = [f"{edit.way_back} [^\n│]*{re.escape(PurePosixPath(edit.path).name[-16:])}" for edit in edits]
    arena.samples(races.MANIFEST, OURS).append(terminal.press(UP, tui.manifest_title(message, EDITS), *rows))
    terminal.press("r", "Scope")
    terminal.press("2", tui.FILES_ONLY_OFFER)
    terminal.press("R", "● Revert them too")  # The edits were made between two steps, so they are outside changes.
    # The added file and the deleted one count as one move if they happen to be alike.
    seconds = terminal.press("y", f"{tui.RECALLED}({EDITS}|{EDITS - 1}) files")
    arena.project.require_restored(edits, "the TUI")
    arena.samples(races.RESTORE, OURS).append(seconds)


def _same_by_peer(arena: Arena, peer: Contender, snapshot: str, edits: list[Edit]) -> None:
    """Our recorder saw the edits at the turn's end, so the peer too has them before its clock starts."""
    arena.project.apply(edits)
    peer.snapshot()
    with timing(arena.samples(races.MANIFEST, peer.name)):
        manifest = peer.preview(snapshot)
    require_manifest(manifest, edits, peer.name)
    with timing(arena.samples(races.RESTORE, peer.name)):
        peer.restore(snapshot)
    arena.project.require_restored(edits, peer.name)
