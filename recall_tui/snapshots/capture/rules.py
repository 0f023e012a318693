"""What a snapshot leaves out: what git ignores, unless it is tracked. The user's exclusions outrank both."""

import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from recall_tui.locations import Home
from recall_tui.snapshots import user_repo
from recall_tui.snapshots.capture import policy
from recall_tui.snapshots.capture.matching import Match, Matcher, PatternMatcher, takes_out
from recall_tui.snapshots.git import Git
from recall_tui.snapshots.model import SkipReason
from recall_tui.snapshots.stamps import FileStamps
from recall_tui.snapshots.storage.store import Store
from recall_tui.snapshots.user_repo import Repository, with_ancestors

BROUGHT_IN: Literal["brought in"] = "brought in"  # git ignores it, and a `!` exclusion overrules that
Verdict = SkipReason | Literal["brought in"] | None

_LITERAL_FOLDERS = re.compile(r"!/?((?:[^*?\[\\/]+/)+)[^/]")


class _Basis(NamedTuple):
    """All that verdicts rest on, but for the index and the `.gitignore` files inside the workspace."""

    policy: policy.Policy
    top: Path | None
    shared_rules: bytes  # the global ignore file, then `info/exclude`
    outer_rules: tuple[bytes, ...]  # the `.gitignore` files between the repository's top and the workspace
    ignore_case: bool


class Rules:
    def __init__(self, home: Home, store: Store, exclusions: Sequence[str] | None = None) -> None:
        """`exclusions` stand in for the user's."""
        self._home, self._store, self._root = home, store, Path(store.workspace)
        self._exclusions = exclusions
        self.has_dropped_rules = False  # A `.gitignore` has gone with its folder, and git may still apply it.
        self._sources: FileStamps | None = None
        self._basis: _Basis | None = None
        self._scratch: Path | None = None
        self._repositories: dict[bytes, Repository] = {}  # by the path that leads into them
        self._tracked: dict[bytes, set[bytes]] = {}  # of those, what earlier verdicts relied on
        self._pinned: set[bytes] = set()
        self._let_in: set[bytes] = set()  # those of them that git ignores
        self._protected = {os.fsencode(f".{policy.PLUGIN_FOLDER}")} | {
            os.fsencode(own.relative_to(self._root).as_posix())
            for own in (home.dsh.resolve(), home.root.resolve(), home.dsh.parent.resolve() / home.dsh.name)
            if own.is_relative_to(self._root)
        }

    def update(self, pinned: set[bytes]) -> set[bytes] | None:
        """Catch up, and take `pinned` paths in even if git ignores them. Returns the paths to judge again, or None
        for all."""
        pinned = with_ancestors(pinned)
        again, self._pinned = (pinned - self._pinned) | (self._let_in - pinned), pinned
        self._let_in &= pinned
        top = user_repo.enclosing(self._root)
        if self._sources is None or self._basis is None or top != self._basis.top or self._sources.changed():
            basis = self._read_basis(top)
            if basis != self._basis:
                self._adopt(basis)
                return None
        for prefix, known in list(self._tracked.items()):
            if (tracked := self._repositories[prefix].tracked()) is not known:
                again.update(prefix + path for path in tracked ^ known)
                self._tracked[prefix] = tracked
        return again

    def is_nested(self, prefix: bytes) -> bool:
        return prefix in self._repositories

    def set_nested(self, prefix: bytes, present: bool) -> None:
        """A folder in the workspace is, or is no longer, a repository of its own."""
        self._tracked.pop(prefix, None)
        self._repositories.pop(prefix, None)
        if present:
            self._repositories[prefix] = Repository(self._root / os.fsdecode(prefix))

    def head(self) -> str:
        return self._repositories[b""].head() if b"" in self._repositories else ""

    def judge(self, folders: Sequence[bytes], files: Sequence[bytes]) -> list[Verdict]:
        """For the folders, then the files. All lie in folders that are in."""
        paths = [*folders, *files]
        by_user = self._excluder.match_folders(folders) + self._excluder.match_files(files)
        by_git = self._ignorer.match(paths, self._prefix)
        return [
            self._verdict(path, user, git) if user or git or path in self._protected else None
            for path, user, git in zip(paths, by_user, by_git, strict=True)
        ]

    def excluded(self, folders: Sequence[str], files: Sequence[str]) -> set[str]:
        """By the user. They need not exist."""
        matches = self._excluder.match_folders([os.fsencode(folder) for folder in folders])
        matches += self._excluder.match_files([os.fsencode(file) for file in files])
        return {path for path, match in zip([*folders, *files], matches, strict=True) if takes_out(match)}

    def folder_dropped(self, prefix: bytes, *, had_rules: bool) -> None:
        self.has_dropped_rules |= had_rules
        self.set_nested(prefix, False)

    def reload_ignore_files(self) -> None:
        self.has_dropped_rules = False
        self._ignorer.close()

    def close(self) -> None:
        if self._scratch is not None:
            self._ignorer.close()
            self._excluder.close()
            shutil.rmtree(self._scratch, ignore_errors=True)
        self._scratch = self._basis = None

    def _verdict(self, path: bytes, user: Match | None, git: Match | None) -> Verdict:
        if path in self._protected:
            return SkipReason.PROTECTED
        if takes_out(user):
            return SkipReason.EXCLUDED
        if not takes_out(git):
            return None
        if user is not None:
            return BROUGHT_IN
        if path in self._pinned:
            self._let_in.add(path)
            return None
        return None if path in self._leading_in or self._is_tracked(path) else SkipReason.IGNORED

    def _is_tracked(self, path: bytes) -> bool:
        for prefix, owner in self._repositories.items():
            if path.startswith(prefix):
                if prefix not in self._tracked:
                    self._tracked[prefix] = owner.tracked()
                if path[len(prefix) :] in self._tracked[prefix]:
                    return True
        return False

    def _read_basis(self, top: Path | None) -> _Basis:
        self._sources = None
        own = self._repositories.get(b"")
        if own is None or own.top != top:
            self.set_nested(b"", False)
            if own := Repository(top, self._root) if top else None:
                self._repositories[b""] = own
        shared = [user_repo.global_ignore_file(own.git if own else Git(self._store.git_dir, user_config=True))]
        shared += [own.shared / "info" / "exclude"] if own else []
        outer = [folder / ".gitignore" for folder in reversed(self._root.parents) if top and folder.is_relative_to(top)]
        configs = [self._home.config, *user_repo.global_config_files(), *([own.shared / "config"] if own else [])]
        sources = FileStamps([*shared, *outer, *configs, *policy.exclusion_files(self._home, self._store)])
        basis = _Basis(
            policy.load(self._home, self._store),
            top,
            b"\n".join(map(read_rules, shared)),
            tuple(map(read_rules, outer)),
            own.ignores_case() if own else False,
        )
        self._sources = sources
        return basis

    def _adopt(self, basis: _Basis) -> None:
        self.close()
        self.policy = basis.policy
        exclusions = basis.policy.exclusions if self._exclusions is None else self._exclusions
        # `!build/keep.txt` has to lead the scan into the ignored `build`.
        leads = (_LITERAL_FOLDERS.match(line) for line in exclusions)
        self._leading_in = with_ancestors({os.fsencode(lead[1][:-1]) for lead in leads if lead})
        self._tracked.clear()
        scratch = Path(tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=self._store.scratch))
        self._excluder = PatternMatcher(self._store.git_dir, scratch / "exclusions", exclusions)
        self._use_git_rules(basis, scratch, basis.top or self._root, basis.shared_rules)
        self._scratch = scratch
        if self._prefix and takes_out(self._ignorer.match([self._prefix[:-1]])[0]):
            self._ignorer.close()
            self._use_git_rules(basis, scratch, self._root, self._rules_that_spare_the_workspace(basis, scratch))
        self._basis = basis

    def _use_git_rules(self, basis: _Basis, scratch: Path, top: Path, shared_rules: bytes) -> None:
        (scratch / "shared").write_bytes(shared_rules + b"\n")
        self._ignorer = Matcher(self._store.git_dir, top, scratch / "shared", ignore_case=basis.ignore_case)
        self._prefix = b"" if top == self._root else os.fsencode(self._root.relative_to(top).as_posix()) + b"/"

    def _rules_that_spare_the_workspace(self, basis: _Basis, scratch: Path) -> bytes:
        """Of the outer rules, those that apply at any depth and do not match the workspace itself."""
        lines = os.fsdecode(b"\n".join([basis.shared_rules, *basis.outer_rules])).splitlines()
        lines = [line for line in lines if "/" not in line.rstrip("/ ").removeprefix("**/")]
        while True:
            matcher = PatternMatcher(self._store.git_dir, scratch / "outer", lines)
            [match] = matcher.match_folders([self._prefix[:-1]])
            matcher.close()
            if match is None or match.negated:
                return os.fsencode("\n".join(lines))
            del lines[match.line]


def read_rules(path: Path | bytes) -> bytes:
    """An ignore file as git reads it: a missing or unreadable one has no rules."""
    try:
        if not os.path.isfile(path):
            return b""
        with open(path, "rb") as file:
            return file.read().removeprefix(b"\xef\xbb\xbf")
    except OSError:
        return b""
