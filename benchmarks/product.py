"""recall-tui from the outside: a `record` process as the bridge drives it, and whole commands."""

import json
import select
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from benchmarks.programs import ENVIRONMENT, LIMIT_SECONDS, Failure, require, run, until
from benchmarks.project import Manifest
from recall_tui.demo.watchdog import end_tree
from recall_tui.locations import Home

OURS = "recall-tui"
COMMAND = (sys.executable, "-P", "-m", "recall_tui")


def environment(home: Home) -> dict[str, str]:
    return {**ENVIRONMENT, "DSH_HOME": str(home.dsh), "HOME": str(home.dsh.parent / "home")}


def command(home: Home, *arguments: str) -> Any:
    return json.loads(run(*COMMAND, *arguments, "--json", env=environment(home), cwd=home.dsh))


def family(process: psutil.Process) -> list[psutil.Process]:
    return [process, *process.children(recursive=True)]


def cpu_seconds(process: psutil.Process) -> float:
    """With its descendants, living or ended."""
    total = 0.0
    for member in family(process):
        with suppress(psutil.NoSuchProcess):
            total += sum(member.cpu_times()[:4])
    return total


def await_rest(process: psutil.Process, seconds: float = 0.2) -> None:
    """So that its background work is not charged to whoever is timed next."""

    def rests() -> bool:
        before = cpu_seconds(process)
        time.sleep(seconds)
        return cpu_seconds(process) - before < 0.015

    until(rests, f"process {process.pid} to rest")


class Recorder:
    name = OURS

    def __init__(self, folder: Path, scratch: Path, *, watch: bool = True, source: Path | None = None) -> None:
        """Nothing runs until `start`. `source` holds another release's package."""
        self.home = Home(scratch / "dsh")
        self.home.dsh.mkdir(parents=True)
        self._folder, self._turn = folder, "0"
        self._environment = environment(self.home) | ({} if watch else {"DSH_RECALL_WATCH": "0"})
        self._environment |= {"PYTHONPATH": str(source)} if source else {}
        self._child: subprocess.Popen[bytes] | None = None

    @property
    def store(self) -> Path:
        return self.git_dir.parent

    @property
    def git_dir(self) -> Path:
        return next(self.home.stores.glob("*/git"))

    @property
    def process(self) -> psutil.Process:
        assert self._child
        return psutil.Process(self._child.pid)

    def start(self) -> None:
        """Returns when it answers. It has not yet looked at the workspace."""
        self._child = subprocess.Popen(
            [*COMMAND, "record"], env=self._environment, cwd="/", stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._ask("ready", event="tool")

    def stop(self) -> None:
        if self._child is not None:
            child, self._child = self._child, None
            try:
                child.communicate(timeout=60)
            except subprocess.TimeoutExpired as error:
                end_tree(psutil.Process(child.pid), force=True)
                raise Failure("The recorder did not exit when its input ended.") from error

    def snapshot(self) -> str:
        return str(self._ask("exact", event="message", message=str(uuid.uuid4()))["snapshot"])

    @contextmanager
    def turn(self) -> Iterator[str]:
        """Yields the id of its message."""
        self._turn, message = str(uuid.uuid4()), str(uuid.uuid4())
        self._ask("exact", event="turn-start", turn=self._turn, steps=True)
        self._ask("exact", event="message", message=message)
        yield message
        self._ask("exact", event="turn-end", turn=self._turn)

    def step(self, event: str, call: str) -> None:
        self._ask("exact", event=event, turn=self._turn, step={"message": self._turn, "call": call, "tool": "bash"})

    def preview(self, snapshot: str) -> Manifest:
        return {change["path"]: change["action"] for change in command(self.home, "preview", snapshot)["changes"]}

    def restore(self, snapshot: str) -> None:
        command(self.home, "recall", snapshot, "--yes", "--scope", "files", "--outside", "revert")

    def undo(self) -> None:
        run(*COMMAND, "undo", "--yes", "--scope", "files", "--json", env=self._environment, cwd=self._folder)

    def diff(self, snapshot: str) -> bytes:
        return run(*COMMAND, "diff", snapshot, env=self._environment, cwd=self._folder)

    def _ask(self, status: str, **fields: object) -> Any:
        assert self._child and self._child.stdin and self._child.stdout
        request = {"id": 1, "cwd": str(self._folder), "session": "benchmark", **fields}
        self._child.stdin.write(json.dumps(request).encode() + b"\n")
        self._child.stdin.flush()
        require(select.select([self._child.stdout], [], [], LIMIT_SECONDS)[0], f"No answer to {request}.")
        reply = json.loads(self._child.stdout.readline() or "{}")
        require(reply.get("status") == status, f"The recorder answered {request} with {reply}.")
        return reply
