"""Says where everything of ours lives under DSH's home."""

import os
from pathlib import Path
from typing import NamedTuple

from recall_tui.system.permissions import make_own_folder


class Home(NamedTuple):
    dsh: Path

    @classmethod
    def from_environment(cls) -> "Home":
        """Like DSH, this resolves `..` by name and not through links."""
        return cls(Path(os.path.abspath(os.path.expanduser(os.environ.get("DSH_HOME", "").strip() or "~/.dsh"))))

    @property
    def root(self) -> Path:
        return self.dsh / "recall-tui"

    @property
    def config(self) -> Path:
        return self.root / "config.toml"

    @property
    def themes(self) -> Path:
        return self.root / "themes"

    @property
    def stores(self) -> Path:
        return self.root / "stores"

    @property
    def drafts(self) -> Path:
        return self.root / "drafts"

    @property
    def journal(self) -> Path:
        """It has a file for each operation whose steps in DSH are not over."""
        return self.root / "journal"

    def open_operations(self) -> list[str]:
        try:
            return sorted(name.removesuffix(".json") for name in os.listdir(self.journal) if name.endswith(".json"))
        except OSError:
            return []

    @property
    def run(self) -> Path:
        """Running bridges and recorders publish their login URLs, activity and sockets here."""
        return self.root / "run"

    @property
    def exclusions(self) -> Path:
        """The list is shared with the web plugin, which owns the rest of that folder."""
        return self.dsh / "dsh-recall-snapshots" / "exclude.txt"

    def make(self, folder: Path) -> Path:
        """Create `folder`, which lies in `root`, and keep `root` private."""
        make_own_folder(self.root, parents=True)
        if self.root.stat().st_mode & 0o077:
            self.root.chmod(0o700)
        make_own_folder(folder, parents=True)
        return folder
