"""The user's own text editor."""

import os
import subprocess
from pathlib import Path

from recall_tui.errors import RecallError
from recall_tui.system.shell import DEFAULT_EDITOR, split_command


def run_editor(path: Path) -> None:
    """Returns when the user has closed it."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or DEFAULT_EDITOR
    try:
        subprocess.run([*split_command(editor), path], check=True)
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        raise RecallError(
            "The editor {editor} failed: {cause}", "Set $VISUAL or $EDITOR to your editor.", editor=editor, cause=error
        ) from error
