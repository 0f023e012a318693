"""The user's own text editor."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from recall_tui.errors import RecallError, explained
from recall_tui.language import tr
from recall_tui.system.shell import DEFAULT_EDITOR, split_command


@contextmanager
def copy_to_edit(text: str, name: str, tell: Callable[[str], object]) -> Iterator[Path]:
    """Yields a temporary file with the text. If the block fails after an edit, the file stays and the user is told."""
    with explained():
        path = Path(tempfile.mkdtemp(prefix="recall-tui-"), name)
        path.write_text(text, encoding="utf-8", errors="replace")
        original = path.read_bytes()
        try:
            yield path
        except BaseException:
            if path.is_file() and path.read_bytes() != original:
                tell(tr("Your edit is in {path}", path=str(path)))
            else:
                shutil.rmtree(path.parent, ignore_errors=True)
            raise
    shutil.rmtree(path.parent, ignore_errors=True)  # The editor may still hold the folder.


def run_editor(path: Path) -> None:
    """Returns when the user has closed it."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or DEFAULT_EDITOR
    try:
        subprocess.run([*split_command(editor), path], check=True)
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        raise RecallError(
            "The editor {editor} failed: {cause}", "Set $VISUAL or $EDITOR to your editor.", editor=editor, cause=error
        ) from error
