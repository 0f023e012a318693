"""The user's shell and editor."""

import shlex
import sys

SHELL = "pwsh" if sys.platform == "win32" else "bash"  # DSH names its shell tool after it.
DEFAULT_EDITOR = "notepad" if sys.platform == "win32" else "vi"


def split_command(command: str) -> list[str]:
    return shlex.split(command, posix=sys.platform != "win32")
