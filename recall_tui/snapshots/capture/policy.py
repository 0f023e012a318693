"""Reads what the user has said about capturing: settings and exclusion files."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from recall_tui import last_good, settings
from recall_tui.errors import RecallError, Refused
from recall_tui.files import write_atomically
from recall_tui.locations import Home
from recall_tui.snapshots.paths import contains
from recall_tui.snapshots.storage.capacity import cap_of
from recall_tui.snapshots.storage.locator import home_folder
from recall_tui.snapshots.storage.store import Store
from recall_tui.snapshots.version_control import is_reserved_name

MAX_DEPTH = 200
PLUGIN_FOLDER = "dsh-recall-snapshots"


class Unsuitable(Refused):
    """A folder that is never captured."""


class Policy(NamedTuple):
    base_exclusions: tuple[str, ...]
    exclusions: tuple[str, ...]  # These start with the base ones, and a later one outranks an earlier.
    max_file_bytes: int
    max_files: int
    max_bytes: int
    max_store_bytes: int
    guarding: bool  # Ignored files and files outside may be secrets, so a store inside the workspace never gets them.


def plugin_folders(home: Home, workspace: str) -> list[Path]:
    """Returns where the web plugin keeps stores and an `exclude.txt`. The one that we share with it comes last."""
    bases = [Path.home(), Path.home() / ".dsh"]
    folders = [Path(workspace, f".{PLUGIN_FOLDER}"), *(base / PLUGIN_FOLDER for base in bases if base != home.dsh)]
    return [*folders, home.exclusions.parent]


def exclusion_files(home: Home, store: Store) -> list[Path]:
    shared = [folder / "exclude.txt" for folder in plugin_folders(home, store.workspace)]
    # What the user kept out of the store at home stays out while that one cannot be written.
    # So does what they kept out of another folder's store, when that folder is read into this one.
    at_home = home_folder(home, store.workspace) / store.exclusions.name
    return [*shared, *dict.fromkeys([at_home, store.exclusions])]


def load(home: Home, store: Store) -> Policy:
    chosen = settings.load(home)
    return Policy(
        chosen.base_exclusions,
        (*chosen.base_exclusions, *read_exclusions(home, store)[0]),
        int(chosen.max_file_mib * 2**20),
        chosen.max_files,
        int(chosen.max_workspace_gib * 2**30),
        cap_of(chosen),
        chosen.guard_ignored and store.folder.parent == home.stores,
    )


def read_exclusions(home: Home, store: Store) -> tuple[list[str], list[RecallError]]:
    """Return the lines of all lists, and their mistakes. An unreadable list never lets more into a snapshot."""
    lists = [_read_list(home, store, path) for path in exclusion_files(home, store)]
    return [line for text, _ in lists for line in pattern_lines(text)], [mistake for _, mistake in lists if mistake]


def carry_exclusions(home: Home, source: Store, target: Store) -> None:
    """Add the list of a store that moves home to the list there. An unreadable one is set aside, not lost."""
    (carried, _), (own, _) = lists = [_read_list(home, source, store.exclusions) for store in (source, target)]
    for store, (_, mistake) in zip((source, target), lists, strict=True):
        if mistake and store.exclusions.is_file():
            with suppress(OSError):
                aside = target.folder / f"exclude.unreadable-{'workspace' if store is source else 'home'}.txt"
                aside.write_bytes(store.exclusions.read_bytes())
    if carried not in own:
        merged = f"{own}\n{carried}".lstrip("\n")
        write_atomically(target.exclusions, merged.encode())
        last_good.keep(home, target.exclusions, merged)


def _read_list(home: Home, store: Store, path: Path) -> tuple[str, RecallError | None]:
    spare = store.folder if store.in_workspace else None
    text, mistake = last_good.read_edited(path)
    if mistake is None:
        last_good.keep(home, path, text, spare)
        return text, None
    good = last_good.load(home, path, spare)
    lines = last_good.narrowed(pattern_lines(good), pattern_lines(text))
    return "\n".join(lines), _with_consequence(mistake, has_copy=bool(good))


def _with_consequence(mistake: RecallError, *, has_copy: bool) -> RecallError:
    if has_copy:
        return RecallError("{mistake}", "Until then, its last readable version applies.", mistake=mistake)
    return RecallError("{mistake}", "Until then, files that it lists may be stored.", mistake=mistake)


def pattern_lines(text: str) -> list[str]:
    """Returns one for each line. As in the web plugin and unlike in git, unescaped blanks around it do not count."""
    return [line.lstrip() if line.endswith("\\ ") else line.strip() for line in text.split("\n")]


def check_workspace(home: Home, workspace: str) -> None:
    if contains(workspace, os.path.expanduser("~")) or os.path.dirname(workspace) == workspace:
        raise Unsuitable(
            "{folder} is or holds your home folder, which is too much to snapshot and to roll back.",
            "Work in a project's own folder.",
            folder=workspace,
        )
    own = contains(str(home.root), workspace) or workspace == os.path.realpath(home.dsh)
    if own or any(is_reserved_name(os.fsencode(name)) for name in Path(workspace).parts):
        raise Unsuitable(
            "{folder} belongs to DSH or to version control, and is never touched.",
            "Work in a project's own folder.",
            folder=workspace,
        )
