"""One working copy, and the contenders that take turns on it."""

import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from benchmarks import downloads
from benchmarks.contents import read_snapshot, require_same
from benchmarks.peers import PLUGIN, Contender, Peer
from benchmarks.product import Recorder
from benchmarks.project import Project
from benchmarks.results import Race, Results


class Setup(NamedTuple):
    """What every section is given."""

    cache: Path
    scratch: Path
    peers: Sequence[Peer]
    repeats: int
    slow_repeats: int | None  # None leaves it to the tree
    seed: int
    scale: float  # of the long history and the large inputs
    results: Results

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def scaled(self, count: int) -> int:
        return max(30, round(count * self.scale))


class Arena(ExitStack):
    """Nobody has a snapshot at first."""

    def __init__(self, setup: Setup, tree: str) -> None:
        super().__init__()
        self.setup, self.tree = setup, tree
        source = downloads.TREES[tree]
        self.slow_repeats = setup.slow_repeats or source.slow_repeats
        self.project = Project(downloads.repository(source, setup.cache), setup.new_folder() / tree, setup.seed)
        self.peers: list[Contender] = []
        self.recorder = self.new_recorder()
        setup.results.trees.setdefault(tree, f"{source.source}, {len(self.project.expected):,} files")

    def new_recorder(self, *, watch: bool = True) -> Recorder:
        recorder = Recorder(self.project.folder, self.setup.new_folder(), watch=watch)
        self.callback(recorder.stop)
        return recorder

    def peers_in(self, round_number: int) -> list[Contender]:
        """The web plugin is so slow that it runs only the first rounds."""
        return [peer for peer in self.peers if peer.name != PLUGIN or round_number < self.slow_repeats]

    def samples(self, race: Race, contender: str) -> list[float]:
        return self.setup.results.samples(self.tree, race, contender)

    def require_exact(self, contender: Contender, snapshot: str) -> None:
        found = read_snapshot(contender.git_dir, snapshot)
        guarded = {path: entry for path, entry in self.project.ignored.items() if path in found}
        require_same(found, self.project.expected | guarded, f"The snapshot by {contender.name}")
