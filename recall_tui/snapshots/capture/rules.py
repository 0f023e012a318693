"""Gathers what verdicts rest on, from git and from the user's settings, and tells which ones are out of date."""

import os
import tempfile
from collections.abc import Callable, Container, Mapping, Sequence
from functools import cache
from pathlib import Path

from recall_tui.locations import Home
from recall_tui.settings import Settings
from recall_tui.snapshots import version_control
from recall_tui.snapshots.capture import guardable, policy
from recall_tui.snapshots.capture.git_rules import GitRules
from recall_tui.snapshots.capture.matching import Match, PatternMatcher, takes_out
from recall_tui.snapshots.capture.touched import Touched
from recall_tui.snapshots.capture.verdicts import Included, Verdict, decide, folders_leading_in
from recall_tui.snapshots.model import SkipReason
from recall_tui.snapshots.paths import parent_of, with_ancestors
from recall_tui.snapshots.rebuildable import is_rebuildable
from recall_tui.snapshots.stamps import FileStamps
from recall_tui.snapshots.storage.space import Budget
from recall_tui.snapshots.storage.store import Store
from recall_tui.system import moving


class Rules:
    """Call `update` before anything else."""

    policy: policy.Policy
    git: GitRules

    def __init__(self, home: Home, store: Store) -> None:
        self._home, self._store, self._root = home, store, Path(store.workspace)
        self._sources: FileStamps | None = None
        self._scratch: Path | None = None
        self._excluder: PatternMatcher | None = None
        self._own_excluder: PatternMatcher | None = None  # It lacks the pattern that the settings come with.
        self._prefix = os.fsencode(os.path.join(store.workspace, ""))
        self.touched = Touched()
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

    def update(self, pinned: set[bytes], is_in: Callable[[bytes], bool] = lambda path: False) -> set[bytes] | None:
        """Catches up, and returns the paths to judge again, or None for all. `pinned` are in even if ignored,
        which makes no difference to a path that `is_in` already.
        """
        # gc takes this folder for a dead process's if it runs in another container. git would then match nothing.
        if self._scratch is not None and not os.access(self._scratch, os.F_OK):
            self.close()
        if self._scratch is None:
            self._scratch = Path(tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=self._store.scratch))
            self.git = GitRules(self._root, self._store.git_dir, self._scratch)
        pinned = with_ancestors(pinned)
        again = {path for path in pinned - self._pinned if not is_in(path)} | (self._in_by_pin - pinned)
        self._pinned = pinned
        self._in_by_pin &= pinned
        policy_changed, by_git = self._update_policy(self._scratch), self.git.update()
        again |= self._update_protected()
        return None if policy_changed or by_git is None else again | by_git

    def budget(self) -> Budget:
        return Budget(self._store, self.policy.max_store_bytes)

    def is_pinned(self, path: bytes) -> bool:
        return path in self._pinned

    def update_touched(self, about_to_write: str | None) -> set[bytes]:
        """Returns the files that a file tool has named for the first time."""
        store = self._store
        return self.touched.update(store.catalog, store.workspace, about_to_write) if self.policy.guarding else set()

    @property
    def is_outdated(self) -> bool:
        """A scan can come upon a `.git` file after it has judged the folder that this leads to."""
        return self.git.git_directories != self._git_directories

    def is_protected(self, path: bytes) -> bool:
        return path in self._protected

    def judge(self, folders: Mapping[bytes, Included], files: Mapping[bytes, Included]) -> list[Verdict]:
        """Each path comes with its folder's verdict. Returns those on the folders, then those on the files."""
        parents = {**folders, **files}
        matches = self._matches(list(folders), list(files))
        ignored = self._ignored([path for path, parent in parents.items() if parent is not Included.GUARDED], files)
        is_tracked, is_guardable = self.git.is_tracked, self.guardable_test(folders)
        verdicts: list[Verdict] = []
        for (path, parent), match in zip([*folders.items(), *files.items()], matches, strict=True):
            verdict = decide(path, parent, match, path in ignored, is_tracked, is_guardable)
            if verdict is SkipReason.IGNORED:
                verdict = self.by_name(path, path in folders) or verdict
            elif verdict is SkipReason.EXCLUDED and self._is_reached_by_tool(path, path in folders):
                verdict = Included.BY_NAME if path in folders else Included.GUARDED
            verdicts.append(SkipReason.PROTECTED if path in self._protected else verdict)
        return verdicts

    def by_name(self, path: bytes, is_folder: bool) -> Included | None:
        """Returns the verdict on an ignored path that is not guarded, if something wants it all the same."""
        if path in self._pinned:
            self._in_by_pin.add(path)
        elif not (path in self._leading_in or (is_folder and self.policy.guarding and path in self.touched.folders)):
            return None
        return Included.BY_NAME

    def guardable_test(self, folders: Container[bytes]) -> Callable[[bytes, Included], bool]:
        """Returns a test for ignored paths, good for one batch. `folders` are those of them that are folders."""

        @cache
        def is_in_rebuildable(folder: bytes) -> bool:
            """A venv or a cache can ignore all that it holds, and not itself. A tracked `src/build` is not one."""
            is_itself = folder and is_rebuildable(self._prefix + folder) and not self.git.is_tracked(folder)
            return bool(is_itself or (folder and is_in_rebuildable(parent_of(folder))))

        def is_guardable(path: bytes, parent: Included) -> bool:
            if not self.policy.guarding:
                return False
            if path in self.touched.files and path not in folders:
                return True
            if parent is Included.BY_NAME or not guardable.is_worth_guarding(
                self._prefix + path, is_folder=path in folders
            ):
                return False
            return parent is Included.GUARDED or not is_in_rebuildable(parent_of(path))

        return is_guardable

    def measure(self, folder: bytes) -> guardable.Measure:
        def undecided(folders: Sequence[bytes], files: Sequence[bytes]) -> tuple[list[bytes], list[bytes]]:
            matches = zip([*folders, *files], self._matches(folders, files), strict=True)
            decided = self._protected.union(path for path, match in matches if match)
            return [path for path in folders if path not in decided], [path for path in files if path not in decided]

        return guardable.measure(self._prefix, folder, undecided)

    def excluded(self, folders: Sequence[str], files: Sequence[str]) -> set[str]:
        """Returns those that the user excludes. They need not exist."""
        matches = self._matches(list(map(os.fsencode, folders)), list(map(os.fsencode, files)))
        return {
            path
            for index, (path, match) in enumerate(zip([*folders, *files], matches, strict=True))
            if takes_out(match) and not self._is_reached_by_tool(os.fsencode(path), index < len(folders))
        }

    def folder_dropped(self, prefix: bytes, *, had_rules: bool) -> None:
        self.has_dropped_rules |= had_rules
        if self._scratch is not None:
            self.git.set_nested(prefix, False)

    def reload_ignore_files(self) -> None:
        self.has_dropped_rules = False
        self.git.close_matchers()

    def close(self) -> None:
        self._close_excluders()
        if self._scratch is not None:
            self.git.close_matchers()
            moving.remove_folder(self._scratch, ignore_errors=True)
        self._scratch = self._sources = None

    def _ignored(self, paths: Sequence[bytes], files: Container[bytes]) -> set[bytes]:
        """`files` are those of them that are no folders."""
        return self.git.ignored(paths)

    def _close_excluders(self) -> None:
        for excluder in filter(None, (self._excluder, self._own_excluder)):
            excluder.close()
        self._excluder = self._own_excluder = None

    def _matches(self, folders: Sequence[bytes], files: Sequence[bytes]) -> list[Match | None]:
        assert self._excluder is not None
        return self._excluder.match_folders(folders) + self._excluder.match_files(files)

    def _is_reached_by_tool(self, path: bytes, is_folder: bool) -> bool:
        """The user's exclusions outrank a file tool, but the `node_modules/` that the settings come with does not."""
        if not self.policy.guarding or path not in (self.touched.folders if is_folder else self.touched.files):
            return False
        if self._own_excluder is None:
            assert self._scratch is not None
            base = [line for line in self.policy.base_exclusions if line not in Settings().base_exclusions]
            own = [*base, *self.policy.exclusions[len(self.policy.base_exclusions) :]]
            self._own_excluder = PatternMatcher(self._store.git_dir, self._scratch / "own-exclusions", own)
        match_some = self._own_excluder.match_folders if is_folder else self._own_excluder.match_files
        return not takes_out(match_some([path])[0])

    def _update_policy(self, scratch: Path) -> bool:
        if self._sources is not None and not self._sources.changed():
            return False
        sources = FileStamps([self._home.config, *policy.exclusion_files(self._home, self._store)])
        loaded, self._sources = policy.load(self._home, self._store), sources
        if self._excluder is not None:
            if loaded == self.policy:
                return False
            self._close_excluders()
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
