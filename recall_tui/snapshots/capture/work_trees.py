"""One git work tree in or around the workspace, and the ignore rules that lie outside its `.gitignore` files."""

import os
from pathlib import Path
from typing import NamedTuple

from recall_tui.snapshots import user_repo, version_control
from recall_tui.snapshots.capture.ignore_files import read_gitignore, read_rules
from recall_tui.snapshots.stamps import FileStamps
from recall_tui.snapshots.user_repo import Repository, UsersConfig


class IgnoreSettings(NamedTuple):
    is_repository: bool
    shared_rules: bytes  # These come from `core.excludesFile` and then `info/exclude`.
    outer_rules: tuple[bytes, ...]  # These are the `.gitignore` files between its top and the workspace.
    spelling: user_repo.Spelling
    git_directories: frozenset[bytes]  # These lie in the workspace, under names that do not give them away.


class WorkTree:
    """A workspace that is in no repository counts as one, so that the user's global ignore file applies."""

    def __init__(self, workspace: Path, top: Path | None, users_config: UsersConfig) -> None:
        self.top = top
        self.repository: Repository | None = None
        self._workspace, self._users_config = workspace, users_config
        self.settings, self.sources = self._read()

    def reload(self) -> bool:
        """Returns whether verdicts may have changed."""
        before = self.settings, self.repository
        self.settings, self.sources = self._read()
        return (self.settings, self.repository) != before

    def _read(self) -> tuple[IgnoreSettings, FileStamps]:
        workspace, top = self._workspace, self.top
        if top is None:
            config = self._users_config.applied_to(workspace)
            sources = FileStamps([*config.sources, config.excludes_file])
            return IgnoreSettings(False, read_rules(config.excludes_file), (), config.spelling, frozenset()), sources
        own, shared = user_repo.git_directories(top)
        if self.repository is None or (self.repository.own, self.repository.shared) != (own, shared):
            self.repository = Repository(top, workspace if workspace.is_relative_to(top) else None)
        config = self._users_config.of(self.repository)
        rule_files = [config.excludes_file, shared / "info" / "exclude"]
        outer = [folder / ".gitignore" for folder in reversed(workspace.parents) if folder.is_relative_to(top)]
        valid = self.repository.is_valid()
        # A sound git directory changes with every command, so its HEAD stands for it.
        places = {top / ".git", own, shared} - ({own, shared} if valid else set())
        sources = FileStamps([*config.sources, *rule_files, *outer, *places, own / "HEAD", shared / "config"])
        settings = IgnoreSettings(
            valid,
            b"\n".join(map(read_rules, rule_files)),
            tuple(map(read_gitignore, outer)),
            config.spelling,
            frozenset(filter(None, map(self._path_in_workspace, {own, shared}))),
        )
        return settings, sources

    def _path_in_workspace(self, folder: Path) -> bytes | None:
        real = Path(os.path.realpath(folder))
        if not real.is_relative_to(self._workspace):
            return None
        names = [os.fsencode(name) for name in real.relative_to(self._workspace).parts]
        return None if any(map(version_control.is_reserved_name, names)) else b"/".join(names)
