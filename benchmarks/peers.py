"""The two other ways to do the job: plain git, and the web plugin's own shell scripts."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from benchmarks.contents import fields
from benchmarks.programs import run
from benchmarks.project import Manifest

GIT, PLUGIN = "plain git", "web plugin"


class Contender(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def store(self) -> Path:
        """All that it keeps for the workspace."""

    @property
    def git_dir(self) -> Path: ...

    def snapshot(self) -> str:
        """Returns a name that git knows it by."""

    def preview(self, snapshot: str) -> Manifest: ...

    def restore(self, snapshot: str) -> None:
        """With a safety snapshot first."""


class PlainGit:
    name = GIT

    def __init__(self, folder: Path, store: Path) -> None:
        self.store = self.git_dir = store
        self._folder, self._safety = folder, ""
        run("git", "init", "--quiet", "--bare", store)
        self._git("config", "feature.manyFiles", "true")
        self._git("config", "index.threads", "true")

    def snapshot(self) -> str:
        self._git("add", "-A")
        return self._git("write-tree").decode().strip()

    def preview(self, snapshot: str) -> Manifest:
        self._git("add", "-A")
        words = fields(self._git("diff", "--cached", "--name-status", "--no-renames", "-z", snapshot))
        actions = {"M": "modify", "A": "delete", "D": "restore"}
        return {path: actions[letter] for letter, path in zip(words[::2], words[1::2], strict=True)}

    def restore(self, snapshot: str) -> None:
        self._safety = self.snapshot()
        self._git("read-tree", "-u", "--reset", snapshot)

    def undo(self) -> None:
        self.restore(self._safety)

    def diff(self, snapshot: str) -> bytes:
        self._git("add", "-A")
        return self._git(
            "diff", "--cached", "-R", "--binary", "--no-renames", "--src-prefix=b/", "--dst-prefix=a/", snapshot
        )

    def _git(self, *arguments: str) -> bytes:
        return run("git", "--git-dir", self.git_dir, "--work-tree", self._folder, *arguments, cwd=self._folder)


_SNAPSHOT = "@SNAPSHOT@"
_PRINT_SCRIPTS = """
const [module, root, store, git, name] = JSON.parse(process.argv[1])
const scripts = await import(module)
console.log(JSON.stringify({
  prelude: scripts.UTF8_PRELUDE,
  create: scripts.ensureGitScript(store, git),
  snapshot: scripts.snapshotScript(root, store, git, name),
  preview: scripts.diffScript(root, store, git, name),
  restore: scripts.rollbackScript(root, store, git, name),
}))
"""


class WebPlugin:
    """Node only prints the scripts, beforehand: the plugin is charged for its shell alone."""

    name = PLUGIN

    def __init__(self, package: Path, folder: Path, store: Path) -> None:
        self.store, self.git_dir = store, store / "git" / ".git"
        self._taken = 0
        store.mkdir()
        places = {"dir": store, "repo": store / "git", "git": self.git_dir, "excludeFile": store / "exclude.txt"}
        arguments = [(package / "lib" / "scripts.posix.js").as_uri(), folder, places, shutil.which("git"), _SNAPSHOT]
        printed = run("node", "--input-type=module", "-e", _PRINT_SCRIPTS, json.dumps(arguments, default=str))
        self._scripts: dict[str, str] = json.loads(printed)
        self._shell("create", "")

    def snapshot(self) -> str:
        self._taken += 1
        self._shell("snapshot", str(self._taken))
        return f"snap-{self._taken}"

    def preview(self, snapshot: str) -> Manifest:
        actions = {"modified": "modify", "added": "delete", "restored": "restore"}
        rows = (line.split("\t") for line in self._shell("preview", snapshot).splitlines())
        return {path: actions[kind] for kind, path in rows}

    def restore(self, snapshot: str) -> None:
        self.snapshot()
        self._shell("restore", snapshot)

    def _shell(self, script: str, snapshot: str) -> str:
        text = f"{self._scripts['prelude']}\n{self._scripts[script].replace(_SNAPSHOT, snapshot)}"
        return run("bash", "-c", text, cwd=self.store).decode()


Peer = Callable[[Path, Path], Contender]  # from the workspace and a place for the store
