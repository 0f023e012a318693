"""Decides whether a step's output may show a secret. It goes by the files that the step changed or named."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import PurePath

from recall_tui.dsh.model import Step
from recall_tui.errors import explained
from recall_tui.recall import changes
from recall_tui.recall.context import Context
from recall_tui.snapshots.api.changes import WorkspaceChanges
from recall_tui.snapshots.model import Change, NotFound
from recall_tui.snapshots.paths import canonical, is_elsewhere

COMMANDS = ("command", "code")
MOST_MATCHES = 1000
_WORD = re.compile(r"""[^\s"'`;|&<>()=,\0]+""")
_QUOTED = re.compile(r"""(["'])([^"'\n\0]+)\1""")
_CD = re.compile(r"""\bcd +["']?([^\s"';|&)\0]+)""")
_SEARCH_HIT = re.compile(r"^([^\s:\0]+)(?::|$)", re.MULTILINE)


def may_show_secret(context: Context, folder: str, step: Step, changed: Sequence[Change]) -> bool:
    """A program that opens a file which its command does not name goes unnoticed."""
    if any(change.guarded or is_elsewhere(change.path) for change in changed):
        return True
    root, inside = PurePath(canonical(folder)), set()
    for name, is_certain in _named_files(folder, step):
        path = PurePath(canonical(name))
        if path.is_relative_to(root):
            inside.add(path.relative_to(root).as_posix())
        elif is_certain or (os.path.isfile(path) and not _is_program(path)):
            return True
    with suppress(NotFound), explained():  # A folder without snapshots has no guarded files.
        named = WorkspaceChanges(context.queries, folder).files_at(inside, step.time) if inside else []
        return bool(changes.masked(context, folder, [*changed, *named]))
    return False


def _named_files(folder: str, step: Step) -> Iterator[tuple[str, bool]]:
    """Yields each path with whether it is certain to be a file that the step opened."""
    arguments = {
        name: value.encode(errors="replace").decode().replace("\0", "") for name, value in step.named_arguments
    }
    folders = {folder, os.path.join(folder, arguments.get("workdir", ""))}
    if "file_path" in arguments:
        yield os.path.join(folder, os.path.expanduser(arguments["file_path"])), True
    words = {arguments.get("path", "")}
    for command in (arguments[name] for name in COMMANDS if name in arguments):
        words.update(_WORD.findall(command), (text for _, text in _QUOTED.findall(command)))
        folders |= {os.path.join(base, _expanded(to)) for base in folders for to in _CD.findall(command)[:8]}
    # A search names the files that it found at the start of its lines.
    hits = set(_SEARCH_HIT.findall(step.output.encode(errors="replace").decode())) if _searches(step, words) else ()
    for base in folders:
        yield from ((os.path.join(base, hit), False) for hit in hits)
        for word in map(_expanded, filter(None, words)):
            yield os.path.join(base, word), False
            if "*" in os.path.basename(word) and not glob.has_magic(os.path.dirname(word)):
                matches = islice(glob.iglob(word, root_dir=base), MOST_MATCHES)
                yield from ((os.path.join(base, match), False) for match in matches)


def _searches(step: Step, words: set[str]) -> bool:
    return not {"grep", "egrep", "rg", "ag"}.isdisjoint({step.tool, *words})


def _expanded(word: str) -> str:
    return os.path.expanduser(re.sub(r"^\$(HOME|\{HOME\})(?=/|$)", "~", word))


def _is_program(path: PurePath) -> bool:
    """A command that names `/usr/bin/python` runs it, and does not print it."""
    return not {"bin", "sbin", "libexec"}.isdisjoint(path.parent.parts) and os.access(path, os.X_OK)
