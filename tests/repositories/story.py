"""A session and a user who take turns at one repository, without a DSH."""

import os
import re

from recall_tui.snapshots.model import SnapshotRequest, ToolCall, Trigger, new_id
from tests.restore import disk
from tests.restore.scripts import run_script

AS_A_USER = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_EDITOR": "true",
    "GIT_ALLOW_PROTOCOL": "file",
    **{f"GIT_{who}_{what}": "t@example.com" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")},
}

# It has unpushed commits, a side branch that conflicts, a tag, two stashes, and changes both staged and not.
WORK_IN_PROGRESS = """
git init -q -b main --template= $INIT_OPTIONS . && git config user.name T && git config user.email t@example.com
echo 1 > a; echo 1 > b; echo 1 > c; git add .; git commit -qm First; git tag -a v1 -m v1
git checkout -qb side; echo side > a; git commit -qam Side; git checkout -q main
echo main > a; git commit -qam Second
echo stash 1 > c; git stash push -qm "idea 1"; echo stash 2 > c; git stash push -qm "idea 2"
echo staged > b; git add b; echo unstaged > b
"""
_LOOK = """
git status --porcelain=v2 --branch; git for-each-ref; git ls-files -sv
git stash list --date=raw --format='%H %gd %gn %gs'
git config --local -l
git fsck --no-dangling --no-progress 2>&1
"""


def sh(folder, script, *, check=True):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | AS_A_USER
    return run_script(folder, script, check=check, environment=environment)


def look(root):
    """Returns the files, and all that git says of each repository among them."""
    files = {path: item for path, item in disk.read(root).items() if ".git" not in path.split("/")}
    tops = sorted(path.parent for path in root.rglob(".git"))
    return files, {str(top.relative_to(root)): (sh(top, _LOOK, check=False), _open_in(top)) for top in tops}


def _open_in(top):
    """Returns the files that show an open merge, rebase or the like."""
    own = top / ".git"
    if own.is_file():
        own = top / own.read_text("utf-8").removeprefix("gitdir: ").strip()
    return sorted(
        path.name for path in own.glob("*") if re.search("MERGE|rebase|PICK|REVERT|sequencer|BISECT", path.name)
    )


def moves(plan):
    return {
        str(move.text).partition(" from ")[0].partition(" (was")[0].partition(" at ")[0]: move.fate for move in plan.git
    }


class Story:
    def __init__(self, project, start=WORK_IN_PROGRESS):
        self.project, self.root = project, project.root
        self.folders = ()  # The session's tools work in these other folders.
        self.user(start)

    def user(self, script, **options):
        return sh(self.root, script, **options)

    def begin(self):
        """Starts a turn, and returns its message's snapshot."""
        self._capture(Trigger.TURN_START, with_steps=True)
        self.message = self._capture(Trigger.MESSAGE, message=new_id())
        return self.message

    def step(self, script):
        call = ToolCall(new_id(), "bash")
        start = self._capture(Trigger.STEP_START, step=call, folders=self.folders)
        self.user(script, check=False)
        self._capture(Trigger.STEP_END, step=call, folders=self.folders)
        return start

    def end(self):
        self._capture(Trigger.TURN_END)

    def turn(self, *scripts):
        self.begin()
        for script in scripts:
            self.step(script)
        self.end()

    def propose(self, **selection):
        return self.project.propose(self.message, **selection)

    def recall(self, **selection):
        return self.project.recall(self.message, **selection)

    def look(self):
        return look(self.root)

    def _capture(self, trigger, **fields):
        return self.project.context.engine.capture(SnapshotRequest(str(self.root), trigger, "one", turn="1", **fields))
