"""The user's own text editor."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from recall_tui.errors import RecallError


def run_editor(path: Path) -> None:
    """Returns when the user has closed it."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if sys.platform == "win32" else "vi")
    try:
        subprocess.run([*shlex.split(editor, posix=sys.platform != "win32"), path], check=True)
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        raise RecallError(
            "The editor {editor} failed: {cause}", "Set $VISUAL or $EDITOR to your editor.", editor=editor, cause=error
        ) from error
