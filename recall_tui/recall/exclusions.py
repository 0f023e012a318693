"""Reads and changes the user's exclusions, for all workspaces or for one."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from recall_tui import last_good
from recall_tui.errors import Refused, UsageError, explained
from recall_tui.files import read_text, rewrite_text
from recall_tui.recall.context import Context
from recall_tui.snapshots.api.exclusions import Effect as Effect
from recall_tui.snapshots.api.exclusions import ExclusionPreview as ExclusionPreview
from recall_tui.snapshots.api.exclusions import Ignored as Ignored
from recall_tui.snapshots.api.exclusions import own_list, own_list_if_any, pattern_lines, preview
from recall_tui.snapshots.model import NotFound, SkipReason
from recall_tui.snapshots.paths import is_elsewhere

_BY_CHOICE = (SkipReason.IGNORED, SkipReason.EXCLUDED, SkipReason.OVER_LIMITS, SkipReason.CHURNING)


class ChangedMeanwhile(Refused):
    """Someone else has saved the file since we opened it."""


class ExclusionFile(NamedTuple):
    path: Path
    text: str

    @property
    def patterns(self) -> list[str]:
        return [line for line in pattern_lines(self.text) if line and not line.startswith("#")]


def read(context: Context, workspace: str | None) -> ExclusionFile:
    """None stands for all workspaces."""
    path = context.home.exclusions if workspace is None else own_list(context.queries, workspace)
    return ExclusionFile(path, read_text(path))


def own_list_is_newer(context: Context, workspace: str) -> bool:
    """Say whether the workspace's own list, and not the one for all workspaces, is the one changed last."""
    own = own_list_if_any(context.queries, workspace)
    return own is not None and _changed_at(own) > _changed_at(context.home.exclusions)


def _changed_at(path: Path) -> int:
    try:
        status = path.stat()
    except OSError:
        return 0
    return status.st_mtime_ns if status.st_size else 0


def save(context: Context, opened: ExclusionFile, text: str) -> ExclusionFile:
    from filelock import FileLock

    text = text if not text or text.endswith("\n") else text + "\n"
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise UsageError("A pattern is not UTF-8 text.", "Write `?` in place of the odd characters.") from error
    # The shared folder is the web plugin's, so the lock is in ours.
    with explained():
        locks = context.home.make(context.home.run) if opened.path == context.home.exclusions else opened.path.parent
        with FileLock(locks / "exclude.lock"):
            if read_text(opened.path) != opened.text:
                raise ChangedMeanwhile(
                    "{path} has changed since you opened it.",
                    "Open it again, and redo your edit.",
                    path=str(opened.path),
                )
            opened.path.parent.mkdir(parents=True, exist_ok=True)
            rewrite_text(opened.path, text)
            last_good.keep(context.home, opened.path, text)
    return ExclusionFile(opened.path, text)


def add(context: Context, workspace: str | None, patterns: Sequence[str]) -> ExclusionFile:
    opened = read(context, workspace)
    text = opened.text if not opened.text or opened.text.endswith("\n") else opened.text + "\n"
    for pattern in map(_checked, patterns):
        known = ExclusionFile(opened.path, text).patterns
        later = known[known.index(pattern) + 1 :] if pattern in known else None
        # The last match decides, so a pattern that is there already may since have been overruled.
        if later is None or (pattern not in later and any(p.startswith("!") != pattern.startswith("!") for p in later)):
            text += pattern + "\n"
    return save(context, opened, text)


def remove(context: Context, workspace: str | None, patterns: Sequence[str]) -> ExclusionFile:
    opened, unwanted = read(context, workspace), set(map(_checked, patterns))
    if unknown := unwanted.difference(opened.patterns):
        raise NotFound(
            "{path} has no pattern {pattern}",
            "`recall-tui exclude list` shows them.",
            path=str(opened.path),
            pattern=min(unknown),
        )
    lines = zip(opened.text.split("\n"), pattern_lines(opened.text), strict=True)
    return save(context, opened, "\n".join(line for line, pattern in lines if pattern not in unwanted))


def pattern_for(path: str, what: Literal["file", "folder", "extension"]) -> str:
    """Returns the pattern for that file, the folder it is in, or all files with its extension."""
    place = PurePosixPath(path)
    if what == "file":
        return f"/{_escaped(path)}"
    if what == "folder" and place.parent.name:
        return f"/{_escaped(str(place.parent))}/"
    if what == "extension" and place.suffix:
        return f"*{_escaped(place.suffix)}"
    raise Refused("{path} is in no folder, or has no extension.", "Exclude the file itself.", path=path)


def protecting_pattern(path: str) -> str:
    return f"!{pattern_for(path, 'file')}"


def protect(context: Context, workspace: str, path: str, reason: SkipReason) -> None:
    """Has every later snapshot save a path that was left out for that reason."""
    if reason is SkipReason.TOO_LARGE:
        raise Refused("{path} is too large to save.", "Raise `max_file_mib` in the settings.", path=path)
    if reason not in _BY_CHOICE or is_elsewhere(path):
        raise Refused("No pattern would protect {path}.", "Its row says why it stays or is lost.", path=path)
    add(context, workspace, [protecting_pattern(path)])


def survey(context: Context, folder: str) -> ExclusionPreview:
    return preview(context.queries, folder)


def _checked(pattern: str) -> str:
    lines = pattern_lines(pattern)
    if len(lines) > 1 or not lines[0] or lines[0].startswith("#") or "\r" in lines[0]:
        raise UsageError(
            "{pattern!r} is not a pattern.", "Give one line, with a backslash before a leading #.", pattern=pattern
        )
    return lines[0]


def _escaped(name: str) -> str:
    """A pattern is one line of UTF-8, and git's `?` stands for one byte."""
    name = re.sub(r"[\\*?\[]| $", r"\\\g<0>", name)
    return re.sub(r"[\n\r\udc80-\udcff]|[^\S ]$", lambda odd: "?" * len(odd[0].encode(errors="replace")), name)
