"""Asks what git ignores and tracks in a workspace. Only a repository's own rules apply inside it, nested or not."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from recall_tui.snapshots import user_repo
from recall_tui.snapshots.capture.matching import Matcher, PatternMatcher, takes_out
from recall_tui.snapshots.capture.tracked import Tracked
from recall_tui.snapshots.capture.work_trees import WorkTree
from recall_tui.snapshots.git import Git
from recall_tui.snapshots.stamps import StampCache
from recall_tui.system.traits import HAS_PRECOMPOSING_GIT

_MAX_MATCHERS = 4  # Each is a git process, and a workspace can hold any number of repositories.


class GitRules:
    """A work tree goes by its prefix: b"" for the workspace's own, and b"lib/" for one nested at `lib`."""

    def __init__(self, workspace: Path, git_dir: Path, scratch: Path) -> None:
        self._workspace, self._git_dir, self._scratch = workspace, git_dir, scratch
        self._users_config = user_repo.UsersConfig(Git(git_dir, user_config=True))
        self._work_trees: dict[bytes, WorkTree] = {}
        self._tracked: dict[bytes, Tracked] = {}  # Earlier verdicts relied on these.
        self._matchers: dict[bytes, tuple[Matcher, bytes]] = {}  # The least recently used comes first.
        self.git_directories: set[bytes] = set()  # `.git` and `commondir` files lead to these.

    def update(self) -> set[bytes] | None:
        """Catches up, and returns the paths to judge again, or None for all."""
        top, own = user_repo.enclosing(self._workspace), self._work_trees.get(b"")
        changed = own is None or own.top != top
        if changed:
            self._work_trees[b""] = WorkTree(self._workspace, top, self._users_config)
        stamps: StampCache = {}
        for work_tree in self._work_trees.values():
            if work_tree.sources.changed(stamps):
                changed |= work_tree.reload()
        if changed:
            self.close_matchers()
            self._tracked.clear()
            self._collect_git_directories()
            return None
        return {prefix + path for prefix, tracked in self._tracked.items() for path in tracked.update()}

    def is_nested(self, prefix: bytes) -> bool:
        return prefix in self._work_trees

    def set_nested(self, prefix: bytes, present: bool) -> None:
        """Notes that a folder in the workspace has a `.git`, or has none any more."""
        self._tracked.pop(prefix, None)
        self._close_matcher(prefix)
        before = self._work_trees.pop(prefix, None)
        if present:
            top = self._workspace / os.fsdecode(prefix)
            self._work_trees[prefix] = WorkTree(self._workspace, top, self._users_config)
            self.git_directories |= self._work_trees[prefix].settings.git_directories
        if before is not None and before.settings.git_directories:
            self._collect_git_directories()

    def repositories(self) -> list[user_repo.Repository]:
        return [tree.repository for tree in self._work_trees.values() if tree.repository]

    def head(self) -> str:
        repository = self._work_trees[b""].repository
        return repository.head() if repository else ""

    def ignored(self, paths: Sequence[bytes]) -> set[bytes]:
        """Returns those that a rule takes out, tracked or not."""
        by_folder: dict[bytes, list[bytes]] = defaultdict(list)
        for path in paths:
            by_folder[path[: path.rfind(b"/") + 1]].append(path)
        by_owner: dict[bytes, list[bytes]] = defaultdict(list)
        for entries in by_folder.values():
            by_owner[next(self._owners(entries[0]))] += entries
        found: set[bytes] = set()
        for prefix, owned in by_owner.items():
            matcher, lead = self._matcher(prefix)
            asked = [path[len(prefix) :] for path in owned] if prefix else owned
            if HAS_PRECOMPOSING_GIT:  # It composes the names that it finds itself, but not those that it is fed.
                asked = list(map(self._work_trees[prefix].settings.spelling.composed, asked))
            matches = matcher.match(asked, lead)
            found.update(path for path, match in zip(owned, matches, strict=True) if takes_out(match))
        return found

    def is_tracked(self, path: bytes) -> bool:
        """An outer repository counts too: it may have tracked the file before the inner one was made."""
        return any(
            path[len(prefix) :] in self._tracked_in(prefix)
            for prefix in self._owners(path)
            if self._work_trees[prefix].repository
        )

    def close_matchers(self) -> None:
        """git keeps the `.gitignore` files that it has read, so the next question has to start it afresh."""
        for prefix in list(self._matchers):
            self._close_matcher(prefix)

    def _owners(self, path: bytes) -> Iterator[bytes]:
        """Yields the work trees that hold the path, the innermost first."""
        end = len(path) if len(self._work_trees) > 1 else 0
        while (end := path.rfind(b"/", 0, end)) > 0:
            work_tree = self._work_trees.get(path[: end + 1])
            if work_tree is not None and work_tree.settings.is_repository:
                yield path[: end + 1]
        yield b""

    def _tracked_in(self, prefix: bytes) -> Tracked:
        if prefix not in self._tracked:
            work_tree = self._work_trees[prefix]
            assert work_tree.repository is not None
            self._tracked[prefix] = Tracked(work_tree.repository, work_tree.settings.spelling)
        return self._tracked[prefix]

    def _collect_git_directories(self) -> None:
        self.git_directories = {path for tree in self._work_trees.values() for path in tree.settings.git_directories}

    def _matcher(self, prefix: bytes) -> tuple[Matcher, bytes]:
        """Returns the work tree's matcher, and what has to go before each path that it is asked about."""
        if prefix in self._matchers:
            self._matchers[prefix] = self._matchers.pop(prefix)
        else:
            if len(self._matchers) == _MAX_MATCHERS:
                self._close_matcher(next(iter(self._matchers)))
            self._matchers[prefix] = self._open_matcher(self._work_trees[prefix])
        return self._matchers[prefix]

    def _close_matcher(self, prefix: bytes) -> None:
        if prefix in self._matchers:
            self._matchers.pop(prefix)[0].close()

    def _open_matcher(self, work_tree: WorkTree) -> tuple[Matcher, bytes]:
        top, settings = work_tree.top or self._workspace, work_tree.settings
        matcher = self._new_matcher(top, settings.shared_rules, settings.spelling.ignore_case)
        if top not in self._workspace.parents:
            return matcher, b""
        inside = os.fsencode(self._workspace.relative_to(top).as_posix())
        if not takes_out(matcher.match([inside])[0]):
            return matcher, inside + b"/"
        matcher.close()
        rules = self._rules_that_spare(inside, b"\n".join([settings.shared_rules, *settings.outer_rules]))
        return self._new_matcher(self._workspace, rules, settings.spelling.ignore_case), b""

    def _new_matcher(self, top: Path, shared_rules: bytes, ignore_case: bool) -> Matcher:
        file = self._scratch / hashlib.sha256(shared_rules).hexdigest()
        if not file.exists():
            file.write_bytes(shared_rules + b"\n")
        return Matcher(self._git_dir, top, file, ignore_case=ignore_case)

    def _rules_that_spare(self, folder: bytes, rules: bytes) -> bytes:
        """Returns the rules that apply at any depth and do not match `folder`.

        A repository that ignores the whole workspace would leave its snapshots empty. Of `*.log`, `/a` and `scratch/`,
        a workspace in `scratch/app` keeps `*.log` alone.
        """
        lines = [line for line in os.fsdecode(rules).splitlines() if "/" not in line.rstrip("/ ").removeprefix("**/")]
        while True:
            matcher = PatternMatcher(self._git_dir, self._scratch / "outer", lines)
            [match] = matcher.match_folders([folder])
            matcher.close()
            if match is None or match.negated:
                return os.fsencode("\n".join(lines))
            del lines[match.line]
