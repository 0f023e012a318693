"""The `recall-tui` command and its recorder, as real processes."""

import gc
import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack, chdir, redirect_stderr, redirect_stdout
from unittest import mock

from recall_tui.cli.main import main

COMMAND = [sys.executable, "-m", "recall_tui"]


class Shell:
    def __init__(self, home, folder, **variables):
        """`folder` is the current one. The user's home is a scratch folder beside DSH's."""
        self.home, self.folder = home, folder
        user = dict.fromkeys(("HOME", "USERPROFILE"), str(home.dsh.parent / "home"))
        # Into a pipe, Python on Windows writes in the code page unless it is told otherwise.
        encoding = {"PYTHONIOENCODING": "utf-8"} if sys.platform == "win32" else {}
        self.env = {**os.environ, "DSH_HOME": str(home.dsh), **user, **encoding, **variables}

    def run(self, *words, code=0, **options):
        done = subprocess.run(
            [*COMMAND, *map(str, words)],
            **{"cwd": self.folder, "env": self.env, "stdin": subprocess.DEVNULL, "capture_output": True, **options},
        )
        streams = (done.stdout, done.stderr)
        done.out, done.err = (stream.decode(errors="replace").replace(os.linesep, "\n") for stream in streams)
        assert "Traceback" not in done.err, done.err
        assert code in (done.returncode, None), done.out + done.err
        return done

    def run_here(self, *words):
        """Returns the exit code, output and errors. It saves a start of Python, for a test that runs very many."""
        with (
            tempfile.TemporaryFile("w+", encoding="utf-8") as out,
            tempfile.TemporaryFile("w+", encoding="utf-8") as err,
            mock.patch.dict(os.environ, self.env),
            mock.patch.object(sys, "argv", ["recall-tui", *words]),
            chdir(self.folder),
            redirect_stdout(out),
            redirect_stderr(err),
            ExitStack() as stack,
        ):
            # A command makes the collector run so rarely that this process would keep every test's garbage open.
            stack.callback(gc.set_threshold, *gc.get_threshold())
            code = main()
            out.seek(0)
            err.seek(0)
            return code, out.read(), err.read()

    def json(self, *words, **options):
        return json.loads(self.run(*words, "--json", **options).out)

    def actions(self, *words):
        """The manifest that the command prints, by path."""
        return {change["path"]: change["action"] for change in self.json(*words)["changes"]}

    def outside(self, target):
        return {change["path"] for change in self.json("preview", target)["changes"] if change["outside"]}

    def recorder(self):
        return Recorder(self)


class Recorder:
    """Speaks to `record` as the bridge does."""

    def __init__(self, shell):
        self._folder = str(shell.folder)
        self.process = subprocess.Popen(
            [*COMMAND, "record"], env=shell.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def send(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def reply(self):
        return json.loads(self.process.stdout.readline())

    def post(self, event, **fields):
        self.send(json.dumps({"id": 1, "event": event, "cwd": self._folder, "session": "s", **fields}).encode())

    def ask(self, event, **fields):
        self.post(event, **fields)
        return self.reply()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate(timeout=60)


def texts(folder):
    """Every file's text by path, without `.git` and the stores that may lie in a workspace."""
    hidden = {".git", ".recall-tui", ".dsh-recall-snapshots"}
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path.as_posix(): (folder / path).read_text("utf-8") for path in files if hidden.isdisjoint(path.parts)}


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8", newline="")
