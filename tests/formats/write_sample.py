"""Writes a home in today's formats, for every later release to open: `python -m tests.formats.write_sample NAME`."""

import shutil
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from recall_tui import settings
from recall_tui.locations import Home
from recall_tui.recall import drafts
from recall_tui.recall.context import Context
from tests.support.images import png
from tests.support.shell import Shell, put

BEFORE = {"a.txt": "one\n", "目录/private": "secret\n", ".gitignore": "*.log\n", "run.log": "ignored\n"}
AFTER = {**BEFORE, "a.txt": "two\n", "new.txt": "new\n"}
SETTINGS = settings.Settings(theme="light", gc_snapshots=7, keymap={"recall": "R"})


def write(folder):
    home, workspace = Home(folder / "dsh"), folder / "project"
    put(workspace, BEFORE)
    (workspace / "目录/private").chmod(0o600)
    (workspace / "empty").mkdir()
    shell = Shell(home, workspace)
    settings.save(home, SETTINGS._asdict())
    shell.run("exclude", "add", "--here", "*.tmp")
    with shell.recorder() as recorder:
        recorder.ask("turn-start", turn="1")
        recorder.ask("message", message="the-message")
        put(workspace, AFTER)
        recorder.ask("turn-end", turn="1")
    shell.run("recall", "the-message", "--yes", "--scope", "files")
    (folder / "red.png").write_bytes(png().data)
    with closing(Context(home)) as context:
        drafts.attach(context, drafts.set_text(context, drafts.Draft("s"), "草稿"), folder / "red.png")
    shutil.rmtree(home.run)


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        tarfile.open(Path(__file__).with_name(f"{sys.argv[1]}.tar.gz"), "x:gz") as tar,
    ):
        write(Path(scratch).resolve())
        tar.add(Path(scratch, "dsh"), "dsh")
