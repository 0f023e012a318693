"""Opening the real TUI, and the words by which its screens are known."""

import re
from contextlib import closing
from pathlib import Path

from benchmarks.agent import Agent
from benchmarks.product import COMMAND, environment
from benchmarks.terminal import Terminal

FIRST_PAINT = "Messages"
FILES_ONLY_OFFER = r"The conversation stays as it is\."
RECALLED = "Recalled: "


def open_tui(agent: Agent, folder: Path) -> closing[Terminal]:
    return closing(Terminal(COMMAND, folder, environment(agent.home)))


def manifest_title(message: int, files: int) -> str:
    return f"Recalling #{message} changes {files:,} file"


def cursor_on(text: str) -> str:
    return f"▸[^\n│]*{re.escape(text)}"
