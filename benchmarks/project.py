"""A working copy of a tree, the edits made to it, and what it must hold after each."""

import random
import re
import shutil
from bisect import insort
from collections import Counter
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from benchmarks.contents import describe, fields, read_files, read_repository, require_same
from benchmarks.programs import run

EDITS = 10
_SOURCE_FILE = re.compile(r"[\w/.-]+\.(py|c|h|rst|txt|html)", re.ASCII)
_MARK = b"\n# edited in round "

Manifest = dict[str, str]  # by path: modify, restore or delete


class Edit(NamedTuple):
    path: str
    before: bytes | None
    after: bytes | None

    @property
    def way_back(self) -> str:
        return "delete" if self.before is None else "restore" if self.after is None else "modify"


class Project:
    def __init__(self, source: Path, folder: Path, seed: int) -> None:
        run("cp", "-a", source, folder)
        self.folder = folder
        self.expected = read_repository(folder)  # which also warms the page cache for every contender
        self.ignored = read_files(folder, fields(run("git", "ls-files", "-zoi", "--exclude-standard", cwd=folder)))
        self._random = random.Random(seed)
        self._round = 0
        self._editable = sorted(
            path for path, entry in self.expected.items() if entry.startswith("100644") and _SOURCE_FILE.fullmatch(path)
        )

    def edit(self) -> list[Edit]:
        """Eight files changed, one added and one deleted, one in each tenth of the tree, and others each time."""
        self._round += 1
        stride = len(self._editable) // EDITS
        places = [part * stride + self._random.randrange(stride) for part in range(EDITS)]
        self._random.shuffle(places)
        paths = [self._editable[place] for place in places]
        edits = [Edit(path, data := self._read(path), self._changed(data)) for path in paths]
        sibling = PurePosixPath(paths[0])
        edits[0] = Edit(str(sibling.with_stem(f"added_{self._round}")), None, edits[0].after)
        edits[1] = edits[1]._replace(after=None)
        self.apply(edits)
        return edits

    def edit_in_bulk(self, count: int) -> list[Edit]:
        """The folder whose size is nearest to a fifth of `count` goes, and source files elsewhere change."""
        self._round += 1
        sizes = Counter(str(folder) for path in self.expected for folder in PurePosixPath(path).parents[:-1])
        special = [path for path, entry in self.expected.items() if not entry.startswith("100644") or "/.git" in path]
        for folder in {str(folder) for path in special for folder in PurePosixPath(path).parents}:
            del sizes[folder]  # `apply` could not bring such files back.
        folder = min(sorted(sizes), key=lambda folder: abs(sizes[folder] - count // 5))
        edits = [Edit(path, self._read(path), None) for path in self.expected if path.startswith(f"{folder}/")]
        others = [path for path in self._editable if not path.startswith(f"{folder}/")]
        paths = self._random.sample(others, min(count - len(edits), len(others)))
        edits += [Edit(path, data := self._read(path), self._changed(data)) for path in paths]
        self.apply(edits)
        shutil.rmtree(self.folder / folder)
        return edits

    def apply(self, edits: list[Edit]) -> None:
        for path, _, after in edits:
            if after is None:
                (self.folder / path).unlink()
            else:
                (self.folder / path).parent.mkdir(parents=True, exist_ok=True)  # git removes a folder that it empties
                (self.folder / path).write_bytes(after)
        self._expect(edits)

    def require_restored(self, edits: list[Edit], who: str) -> None:
        """Reads the edited files. `require_intact` covers the others."""
        before = {edit.path: describe(edit.before) for edit in edits if edit.before is not None}
        require_same(read_files(self.folder, [edit.path for edit in edits]), before, f"The restore by {who}")
        self._expect([Edit(path, after, before) for path, before, after in edits])

    def require_intact(self) -> None:
        require_same(read_repository(self.folder), self.expected, "The working copy")

    def _expect(self, edits: list[Edit]) -> None:
        for path, before, after in edits:
            if after is None:
                del self.expected[path]
                if _SOURCE_FILE.fullmatch(path):
                    self._editable.remove(path)
            else:
                self.expected[path] = describe(after)
                if before is None and _SOURCE_FILE.fullmatch(path):
                    insort(self._editable, path)

    def _read(self, path: str) -> bytes:
        return (self.folder / path).read_bytes()

    def _changed(self, data: bytes) -> bytes:
        """The last round's line goes, so that files do not grow."""
        return data.partition(_MARK)[0] + _MARK + b"%d\n" % self._round


def require_manifest(found: Manifest, edits: list[Edit], who: str) -> None:
    expected = {edit.path: edit.way_back for edit in edits}
    require_same(found, expected, f"The manifest by {who}")
