"""A folder that two sessions write in, and the moments at which it can be copied."""

import os
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.contents import Contents, read_files
from benchmarks.downloads import commit_all
from benchmarks.programs import LIMIT_SECONDS, require
from recall_tui.demo.script import Call, bash, write

FOLDERS, FILES = 10, 20
IGNORED = "build"  # This is the only ignored name that is not guarded.


class SharedFolder:
    """Only the agents' tools write here, one at a time, so that the folder can be copied around each of them.

    The next tool is let go as soon as the bridge has asked for a snapshot, without waiting for it. From then on only
    the bridge keeps that tool from changing what is being captured.
    """

    def __init__(self, path: Path, chance: random.Random) -> None:
        self.path = path
        self._lock = threading.Lock()
        for folder in range(FOLDERS):
            (path / f"d{folder}").mkdir(parents=True)
            for file in range(FILES):
                (path / f"d{folder}/f{file}").write_text(chance.randbytes(chance.randrange(8, 4000)).hex())
        (path / ".gitignore").write_text(f"/{IGNORED}/\n.env\n/data/\n")
        (path / ".env").write_text("KEY=first\n")
        commit_all(path)

    @contextmanager
    def still(self) -> Iterator[Contents]:
        require(self._lock.acquire(timeout=LIMIT_SECONDS), "A session hangs.")
        try:
            yield self.copy()
        finally:
            self._lock.release()

    def copy(self) -> Contents:
        return read_files(self.path, self._paths())

    def _paths(self) -> Iterator[str]:
        for folder, folders, files in os.walk(self.path):
            folders[:] = set(folders) - {".git", IGNORED}
            yield from (os.path.relpath(os.path.join(folder, name), self.path) for name in files)


def random_tool(chance: random.Random, mark: str) -> Call:
    """Each writes `mark`, so no two states of a folder are alike. The names are few, so that its size stays level."""
    folder, other = (f"d{number}" for number in chance.sample(range(FOLDERS), 2))
    file, second = (f"{folder}/f{number}" for number in chance.sample(range(FILES), 2))
    if chance.random() < 0.25:  # DSH's own tool starts no process, so it is the quickest to the disk
        return write(f"{chance.choice(['notes', 'data'])}/{mark}.txt", mark)
    change = chance.choice(
        [
            f"echo {mark} >> {file}",
            f"echo {mark} > {file}.new && mv {file}.new {file}",
            f"rm -f {file}",
            f"mv {file} {second}",
            f"chmod {chance.choice(['+x', '-x'])} {file}",
            f"ln -sfn {mark} {folder}/link",
            f"rm -rf {other} && mv {folder} {other}",
            f"for n in $(seq 0 {FILES - 1}); do echo {mark} $n > {folder}/f$n; done",
            # The same size and the same modification time, with other bytes.
            f't=$(stat -c %y {file}) && printf {chance.randrange(10**7):07} 1<> {file} && touch -d "$t" {file}',
            f"mkdir -p {IGNORED} && echo {mark} > {IGNORED}/output",
            "rm -rf notes",
            f"echo KEY={mark} > .env",
            f"echo KEY={mark} > {folder}/.env",
            f"mkdir -p data/{folder} && mv {file} data/{file}",
            "git clean -fdXq",
            f"git add -A && git -c user.name=Agent -c user.email= commit -qm {mark}",
        ]
    )
    return bash(f"echo {mark} > latest; mkdir -p {folder}; {change}")
