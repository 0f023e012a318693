"""Gathers what verdicts rest on, from git and from the user's settings, and tells which ones are out of date."""

import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from recall_tui.locations import Home
from recall_tui.snapshots import version_control
from recall_tui.snapshots.capture import policy
from recall_tui.snapshots.capture.git_rules import GitRules
from recall_tui.snapshots.capture.matching import PatternMatcher, takes_out
from recall_tui.snapshots.capture.verdicts import Included, Verdict, decide, folders_leading_in
from recall_tui.snapshots.model import SkipReason
from recall_tui.snapshots.paths import with_ancestors
from recall_tui.snapshots.stamps import FileStamps
from recall_tui.snapshots.storage.store import Store


class Rules:
    """Call `update` before anything else."""

    policy: policy.Policy
    git: GitRules

    def __init__(self, home: Home, store: Store) -> None:
        self._home, self._store, self._root = home, store, Path(store.workspace)
        self._sources: FileStamps | None = None
        self._scratch: Path | None = None
        self._excluder: PatternMatcher | None = None
        self._leading_in: set[bytes] = set()
        self._pinned: set[bytes] = set()
        self._in_by_pin: set[bytes] = set()  # These would be out if they were not pinned.
        self._ours = {os.fsencode(f".{policy.PLUGIN_FOLDER}")} | {
            os.fsencode(own.relative_to(self._root).as_posix())
            for own in (home.dsh.resolve(), home.root.resolve(), home.dsh.parent.resolve() / home.dsh.name)
            if own.is_relative_to(self._root)
        }
        self._protected: set[bytes] = set()
        self._git_directories: set[bytes] = set()  # `_protected` was made from these.
        self.has_dropped_rules = False  # A `.gitignore` has gone with its folder, and git may still apply it.

    def update(self, pinned: set[bytes]) -> set[bytes] | None:
        """Catches up, and returns the paths to judge again, or None for all. `pinned` are in even if ignored."""
        if self._scratch is None:
            self._scratch = Path(tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=self._store.scratch))
            self.git = GitRules(self._root, self._store.git_dir, self._scratch)
        pinned = with_ancestors(pinned)
        again, self._pinned = (pinned - self._pinned) | (self._in_by_pin - pinned), pinned
        self._in_by_pin &= pinned
        policy_changed, by_git = self._update_policy(self._scratch), self.git.update()
        again |= self._update_protected()
        return None if policy_changed or by_git is None else again | by_git

    @property
    def is_outdated(self) -> bool:
        """A scan can come upon a `.git` file after it has judged the folder that this leads to."""
        return self.git.git_directories != self._git_directories

    def is_protected(self, path: bytes) -> bool:
        return path in self._protected

    def head(self) -> str:
        return self.git.head()

    def judge(self, folders: Mapping[bytes, Included], files: Mapping[bytes, Included]) -> list[Verdict]:
        """Each path comes with its folder's verdict. Returns those on the folders, then those on the files."""
        assert self._excluder is not None
        parents = {**folders, **files}
        matches = self._excluder.match_folders(list(folders)) + self._excluder.match_files(list(files))
        ignored, is_tracked = self.git.ignored(list(parents)), self.git.is_tracked
        verdicts: list[Verdict] = []
        for (path, parent), match in zip([*folders.items(), *files.items()], matches, strict=True):
            pinned = path in self._pinned
            verdict = decide(path, parent, match, path in ignored, is_tracked, pinned or path in self._leading_in)
            if pinned and verdict is Included.BY_NAME:
                self._in_by_pin.add(path)
            verdicts.append(SkipReason.PROTECTED if path in self._protected else verdict)
        return verdicts

    def excluded(self, folders: Sequence[str], files: Sequence[str]) -> set[str]:
        """Returns those that the user excludes. They need not exist."""
        assert self._excluder is not None
        matches = self._excluder.match_folders([os.fsencode(folder) for folder in folders])
        matches += self._excluder.match_files([os.fsencode(file) for file in files])
        return {path for path, match in zip([*folders, *files], matches, strict=True) if takes_out(match)}

    def folder_dropped(self, prefix: bytes, *, had_rules: bool) -> None:
        self.has_dropped_rules |= had_rules
        if self._scratch is not None:
            self.git.set_nested(prefix, False)

    def reload_ignore_files(self) -> None:
        self.has_dropped_rules = False
        self.git.close_matchers()

    def close(self) -> None:
        if self._excluder is not None:
            self._excluder.close()
        if self._scratch is not None:
            self.git.close_matchers()
            shutil.rmtree(self._scratch, ignore_errors=True)
        self._scratch = self._excluder = self._sources = None

    def _update_policy(self, scratch: Path) -> bool:
        if self._sources is not None and not self._sources.changed():
            return False
        sources = FileStamps([self._home.config, *policy.exclusion_files(self._home, self._store)])
        loaded, self._sources = policy.load(self._home, self._store), sources
        if self._excluder is not None:
            if loaded == self.policy:
                return False
            self._excluder.close()
        self.policy, self._leading_in = loaded, folders_leading_in(loaded.exclusions)
        self._excluder = PatternMatcher(self._store.git_dir, scratch / "exclusions", loaded.exclusions)
        return True

    def _update_protected(self) -> set[bytes]:
        """Returns the paths that have gained or lost protection."""
        self._git_directories = set(self.git.git_directories)
        before, self._protected = self._protected, self._ours | self._git_directories
        if version_control.is_git_directory(version_control.on_disk(os.fsencode(self._root))):
            self._protected |= version_control.GIT_ENTRIES
        return before ^ self._protected
