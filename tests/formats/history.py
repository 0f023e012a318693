"""A home with a history that a release wrote, unpacked, and the answers that the release gave about it."""

import json
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from recall_tui.locations import Home
from recall_tui.snapshots.storage.locator import home_folder
from tests.restore import disk
from tests.support.shell import Shell, texts

SAMPLES = Path(__file__).with_name("histories")
WRITTEN_IN = "/tmp/recall-tui-sample"
WAYS = ("revert", "keep")
HISTORY_FIELDS = ("operation", "kind", "time", "state", "target", "session", "new_session", "changed", "before")


class Reply(NamedTuple):
    exit: int
    data: dict | None
    complaints: str


class History:
    def __init__(self, name, scratch):
        self.scratch, self._sample = scratch.resolve(), SAMPLES / f"{name}.tar.gz"
        self.home, self.folder = Home(self.scratch / "dsh"), self.scratch / "project"
        self.shell = Shell(self.home, self.folder)
        self.answers = json.loads(self._moved((SAMPLES / f"{name}.json").read_text(encoding="utf-8")))
        self.unpack()

    def unpack(self):
        """Only the paths change, as if the release had run here. The catalog stays byte for byte as it wrote it."""
        for part in (self.folder, self.home.root):
            disk.remove(part)
        subprocess.run(["tar", "--extract", "--no-same-owner", "-pf", self._sample], cwd=self.scratch, check=True)
        [store] = self.home.stores.iterdir()
        for path in [store / "workspace", *self.home.root.glob("handover/*/offer.json")]:
            path.write_text(self._moved(path.read_text()))
        store.rename(home_folder(self.home, str(self.folder)))

    def run(self, *words):
        code, out, err = self.shell.run_here(*words, "--json")
        return Reply(code, json.loads(out or "null"), err)

    def files(self):
        modes = {path: oct((self.folder / path).lstat().st_mode) for path in texts(self.folder)}
        return {path: [mode, (self.folder / path).read_text()] for path, mode in modes.items()}

    def on_disk(self):
        """Returns all that the next command would find. A catalog is read from a copy, since opening it recovers it."""
        paths = [*self.folder.rglob("*"), *self.home.root.rglob("*")]
        state = {path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in paths}
        with tempfile.TemporaryDirectory() as copy:
            for path in [path for path in paths if path.name.startswith("catalog.sqlite")]:
                Path(copy, path.name).write_bytes(state.pop(path)[1])
            with closing(sqlite3.connect(Path(copy, "catalog.sqlite"))) as catalog:
                return state, list(catalog.iterdump()), catalog.execute("PRAGMA user_version").fetchall()

    def check_history(self):
        def documented(operations):
            return [{field: row[field] for field in (*HISTORY_FIELDS, "workspace")} for row in operations]

        assert documented(self.run("history").data["operations"]) == documented(self.answers["history"])

    def check_preview(self, target, way):
        reply, then = self.run("preview", target, "--outside", way), self.answers["preview"][target][way]
        assert (reply.exit or _manifest(reply.data)) == (then if isinstance(then, int) else _manifest(then)), target

    def check_restore(self, command, target, way):
        reply = self.run(command, target, "--outside", way, "--yes", "--scope", "files")
        then = self.answers[command][target][way]
        assert (reply.exit, self.files()) == (then["exit"], self.answers["states"][then["state"]]), (target, way, reply)

    def _moved(self, text):
        return text.replace(WRITTEN_IN, str(self.scratch))


def _manifest(data):
    """Later releases add fields, so only those that every release documents are compared."""
    return (
        [(change["path"], change["action"], change["outside"]) for change in data["changes"]],
        [(skipped["path"], skipped["reason"]) for skipped in data["skipped"]],
        data["notices"],
    )
