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
from tests.restore import disk
from tests.restore.project import git, make_repository
from tests.support.images import png
from tests.support.shell import Shell, put

BEFORE = {"a.txt": "one\n", "目录/private": "secret\n", ".gitignore": "*.log\n", "run.log": "ignored\n"}
AFTER = {**BEFORE, "a.txt": "two\n", "new.txt": "new\n"}
CALL = {"message": "the-answer", "call": "the-call", "tool": "bash"}
SECRET = {".gitignore": ".env\n", ".env": "KEY=1\n"}
SETTINGS = settings.Settings(theme="light", gc_snapshots=7, keymap={"recall": "R"})


def write(folder):
    home, workspace = Home(folder / "dsh"), folder / "project"
    shell = Shell(home, workspace)
    put(workspace, SECRET)
    make_repository(workspace)
    git(workspace, "branch", "unpushed")
    shell.run("snapshot", "--name", "with git")
    disk.remove(workspace)

    put(workspace, BEFORE)
    (workspace / "目录/private").chmod(0o600)
    (workspace / "empty").mkdir()
    settings.save(home, SETTINGS._asdict())
    shell.run("exclude", "add", "--here", "*.tmp")
    with shell.recorder() as recorder:
        recorder.ask("turn-start", turn="1", steps=True)
        recorder.ask("message", message="the-message")
        recorder.ask("step-start", turn="1", step=CALL)
        put(workspace, AFTER)
        recorder.ask("step-end", turn="1", step=CALL)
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
