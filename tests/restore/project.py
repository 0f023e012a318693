"""A workspace with a scratch home of its own, and the things that a user does to it."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from recall_tui.locations import Home
from recall_tui.recall import maintenance, preview
from recall_tui.recall.context import Context
from recall_tui.recall.perform import perform
from recall_tui.recall.targets import find_operation, find_target, latest_operation
from recall_tui.snapshots.model import Selection, SnapshotRequest
from recall_tui.snapshots.stamps import is_trusted, stamp_of
from recall_tui.system.status import lstat
from tests.restore import disk
from tests.support.waiting import until

COMMAND = [sys.executable, "-m", "recall_tui"]


def git(folder, *arguments):
    """The user's git, whatever a test has put in the environment for the product to trip over."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    options = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always"]
    result = subprocess.run(["git", *options, *arguments], cwd=folder, env=environment, capture_output=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def make_repository(folder, *, commit=True):
    git(folder, "init", "--quiet", "--template=")
    if commit:
        git(folder, "add", ".")
        git(folder, "commit", "--quiet", "--allow-empty", "-m", "First")


def listed(plan):
    return {path: str(reason) for path, reason in plan.skipped}


def lost(plan):
    return {item.path: "gone" if item.gone else "changed" for item in plan.lost}


def actions(plan):
    return {change.path: change.action for change in plan.changes}


class Project:
    def __init__(self, scratch, *, watched):
        self.scratch, self.watched = Path(scratch).resolve(), watched
        self.root, self.user_home = self.scratch / "project", self.scratch / "home"
        self.home = Home(self.scratch / "dsh")
        for folder in (self.root, self.user_home):
            folder.mkdir()
        self._context = None
        self._settings = {}

    @property
    def environment(self):
        return {
            "HOME": str(self.user_home),
            "USERPROFILE": str(self.user_home),
            "XDG_CONFIG_HOME": str(self.user_home / ".config"),
            "DSH_HOME": str(self.home.dsh),
            "DSH_RECALL_WATCH": str(int(self.watched)),
        }

    @property
    def context(self):
        self._context = self._context or Context(self.home, long_lived=self.watched)
        return self._context

    @property
    def store(self):
        return self.context.queries.store(str(self.root))

    def close(self):
        """As when the program ends. The next use starts it again."""
        context, self._context = self._context, None
        if context is not None:
            context.close()

    def put(self, items):
        disk.put(self.root, items)

    def read(self):
        return disk.read(self.root)

    def grow_old(self):
        """Until no file is so young that a scan distrusts its status, and reads it whatever that says."""
        until(lambda: all(is_trusted(stamp_of(lstat(self.root / path))) for path in [".", *self.read()]))

    def stop_guarding(self):
        """From now on, nothing that git ignores is saved."""
        self._settings["guard_ignored"] = "false"
        self.configure()

    def configure(self, **settings):
        settings = self._settings | settings
        disk.put(self.home.root, {"config.toml": "".join(f"{key} = {value}\n" for key, value in settings.items())})

    def exclude(self, text):
        disk.put(self.home.exclusions.parent, {self.home.exclusions.name: text})

    def snapshot(self, items=None):
        self.put(items or {})
        return self.context.engine.capture(SnapshotRequest(str(self.root)))

    def propose(self, snapshot, **selection):
        target = find_target(self.context, snapshot.id, ask_dsh=False)
        return preview.propose_recall(self.context, target, "files", Selection(**selection))

    def perform(self, proposal, **options):
        return perform(self.context, proposal, **options)

    def recall(self, snapshot, **selection):
        return self.perform(self.propose(snapshot, **selection))

    def propose_undo(self, outcome, **selection):
        operation = find_operation(self.context, outcome.operation.id)
        return preview.propose_undo(self.context, operation, "files", Selection(**selection))

    def undo(self, outcome, **selection):
        return self.perform(self.propose_undo(outcome, **selection))

    def undo_latest(self):
        operation = latest_operation(self.context, str(self.root))
        return self.perform(preview.propose_undo(self.context, operation, "files"))

    def delete_snapshots(self, only=None):
        maintenance.delete(self.context, str(self.root), snapshot=only and only.id)

    def gc(self):
        maintenance.gc(self.context)

    @contextmanager
    def round_trip(self):
        """What the block changes, a recall takes back, and an undo brings again."""
        original, snapshot = self.read(), self.snapshot()
        yield snapshot
        assert self.read() != original
        self.check_recall(snapshot, original)

    def check_recall(self, snapshot, expected, **selection):
        """A recall leads to `expected`, and an undo back from there. Returns the recall's plan."""
        changed = self.read()
        outcome = self.recall(snapshot, **selection)
        assert self.read() == expected
        self.undo(outcome)
        assert self.read() == changed
        return outcome.plan

    def stored(self, snapshot):
        """Its files and their object ids, as plain git sees them."""
        rows = git(self.store.git_dir, "ls-tree", "-rz", snapshot.id).split(b"\0")[:-1]
        return {os.fsdecode(row.partition(b"\t")[2]): row.split()[2].decode() for row in rows}

    def packs(self):
        return sorted(self.home.stores.glob("*/git/objects/pack/*"))

    def fsck(self):
        for marker in self.home.stores.glob("*/workspace"):
            git(marker.parent / "git", "fsck", "--full", "--no-dangling")

    def start(self, *arguments, **options):
        """The real command, as a process."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        search_path = os.pathsep.join(filter(None, [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]))
        environment = os.environ | self.environment | {"PYTHONPATH": search_path}
        return subprocess.Popen(
            [*COMMAND, *arguments], cwd=self.root, env=environment, encoding="utf-8", **pipes | options
        )

    def run(self, *arguments, **options):
        with self.start(*arguments, **options) as process:
            output, complaints = process.communicate()
        return subprocess.CompletedProcess(arguments, process.returncode, output, complaints)

    @contextmanager
    def recorder(self):
        """A real recorder, which also serves this process. Yields a function that has it take a snapshot."""

        def snapshot():
            request = {"id": 1, "event": "message", "cwd": str(self.root), "session": "one"}
            print(json.dumps(request | {"message": os.urandom(8).hex()}), file=process.stdin, flush=True)
            reply = json.loads(process.stdout.readline())
            assert reply["status"] == "exact", reply
            self.close()  # the store may be another one by now
            return self.context.queries.find(reply["snapshot"])

        with self.start("record") as process:
            snapshot.process = process
            yield snapshot
