"""Asks git which paths its ignore patterns match. git is the reference, so we do not interpret them ourselves."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from recall_tui.snapshots.git import Git, Process, failure

_LIFETIME = 10_000  # git keeps memory for each path that it is asked about, so it is restarted after this many.
_MANY = 1000  # From this many paths on, a process of their own is quicker, since it need not flush each answer.
_PIPE_BYTES = 4000  # On every system, a pipe takes this much without a reader.


class Match(NamedTuple):
    line: int  # Lines are counted from 0.
    negated: bool


class Matcher:
    """Matches against the `.gitignore` files in `work_tree`, then against `shared_rules`.

    git keeps the files that it has read, so `close` it when one changes; the next question starts it again.
    """

    def __init__(
        self, git_dir: Path, work_tree: Path, shared_rules: Path, *, ignore_case: bool = False, lasting: bool = False
    ) -> None:
        self._git, self._lasting = Git(git_dir, work_tree), lasting
        self._buffering_git = Git(git_dir, work_tree, env={"GIT_FLUSH": "0"})
        options = ("-c", f"core.excludesFile={shared_rules}", "-c", f"core.ignoreCase={ignore_case}")
        self._command = (*options, "check-ignore", "--no-index", "--stdin", "-zvn")
        self._process: Process | None = None
        self._asked = 0

    def match(self, paths: Sequence[bytes], prefix: bytes = b"") -> list[Match | None]:
        """Returns the deciding pattern for each path."""
        if not paths:
            return []
        lead = b"./" + prefix  # Without this, git would read a leading colon as pathspec magic.
        question = lead + (b"\0" + lead).join(paths) + b"\0"
        if len(paths) >= _MANY:
            answer = self._buffering_git.run(
                *self._command, feed=question, accepted=(0, 1)
            )  # 1 says that none matches.
        else:
            answer = self._ask(question, len(paths))
        fields = answer.split(b"\0")
        return [
            Match(int(line) - 1, pattern.startswith(b"!")) if line else None
            for line, pattern in zip(fields[1::4], fields[2::4], strict=True)
        ]

    def close(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            process.close()

    def _ask(self, question: bytes, count: int) -> bytes:
        if self._process is not None and not self._process.alive:
            self.close()
        process = self._process or self._start()
        if len(question) <= _PIPE_BYTES:
            _feed(process, question)
        else:
            threading.Thread(target=_feed, args=(process, question), daemon=True).start()
        answer, missing = [], 4 * count  # git answers with source, line, pattern and path for each.
        while missing:
            if not (chunk := process.output.read1(1 << 16)):  # type: ignore[attr-defined]
                self._process = None
                raise failure(process.close())
            answer.append(chunk)
            missing -= chunk.count(0)
        self._asked += count
        if self._asked > _LIFETIME:
            self.close()
            self._start()
        return b"".join(answer)

    def _start(self) -> Process:
        self._asked = 0
        self._process = self._git.start(*self._command, lasting=self._lasting)
        return self._process


class PatternMatcher:
    """Matches against a list of patterns alone, for paths that need not exist.

    git looks on disk to learn what is a folder. So folders are matched against a copy of the patterns without their
    trailing slashes, kept in `scratch` beside the copy for files.
    """

    def __init__(self, git_dir: Path, scratch: Path, lines: Sequence[str]) -> None:
        lines = [line if line.endswith("\\ ") else line.rstrip(" ") for line in lines]
        patterns = [line for line in lines if line and not line.startswith("#")]
        self._any = bool(patterns)
        self._any_for_files = any(not pattern.endswith("/") for pattern in patterns)
        for name, variant in (("files", lines), ("folders", [line.removesuffix("/") for line in lines])):
            (scratch / name).mkdir(parents=True, exist_ok=True)
            (scratch / name / ".gitignore").write_bytes("\n".join(variant).encode(errors="surrogateescape") + b"\n")
        self._matcher = Matcher(git_dir, scratch, scratch / "none", lasting=True)

    def match_folders(self, paths: Sequence[bytes]) -> list[Match | None]:
        return self._matcher.match(paths, b"folders/") if self._any else [None] * len(paths)

    def match_files(self, paths: Sequence[bytes]) -> list[Match | None]:
        """Ask only about files in folders that no pattern takes out."""
        return self._matcher.match(paths, b"files/") if self._any_for_files else [None] * len(paths)

    def close(self) -> None:
        self._matcher.close()


def takes_out(match: Match | None) -> bool:
    return match is not None and not match.negated


def _feed(process: Process, question: bytes) -> None:
    with suppress(OSError, ValueError):  # git has died, which the reader reports.
        process.input.write(question)
        process.input.flush()
