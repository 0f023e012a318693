"""A large turn is a short tree, in which a move is one row."""

import random

import pytest

from recall_tui.demo.script import bash
from recall_tui.recall import change_tree, moves
from recall_tui.recall.change_tree import Folder
from recall_tui.snapshots.model import Change, Entry
from tests.support.shell import put
from tests.ui.user import files_in


def text(name):
    return "".join(f"{name} line {number}\n" for number in range(20))


@pytest.fixture
def reshuffle(dsh, workspace):
    """The first of three turns moves a folder, edits one file in it, and renames and edits another file."""
    files = {f"lib/{name}": text(name) for name in ("a.py", "b.py", "sub/c.py", "sub/d.py")}
    put(workspace, files | {"lib/__init__.py": "", "notes.txt": text("notes"), "old.txt": text("old")})
    before, session = files_in(workspace), dsh.session(workspace)
    moving = "mv lib core; echo edited >> core/sub/c.py; mv old.txt new.txt; echo more >> new.txt"
    pages = "mkdir docs; for n in $(seq 40); do echo $n > docs/page$n.md; done"
    dsh.turn(session, "Reshuffle", bash(f"{moving}; {pages}; echo more >> notes.txt"))
    dsh.turn(session, "Second")
    dsh.turn(session, "Third")
    return before


async def test_moves_are_single_rows_that_go_back_or_stay_whole(dsh, workspace, reshuffle, tui):
    after = files_in(workspace)
    async with tui(dsh.home, (80, 24)) as user:
        await user.sees("Recalling #3")
        await user.press("home")
        await user.sees("#1 changes 47 files", "47 files +43", "▷ docs/ 40 to delete", "move new.txt → old.txt −1")
        await user.sees("▷ move core/ → lib/ 5 files, 1 changed", "modify sub/c.py −1")
        assert "a.py" not in user.screen
        await user.press("3")
        await user.moves_to("lib/")
        await user.press("right")
        await user.sees("move a.py", "move __init__.py", "sub/")
        await user.press("left", "down")
        await user.sees("edited")
        await user.press("tab", "space")  # A hunk of a moved file stands for the whole move.
        await user.sees("◐ ▷ move core/", "skip sub/c.py")
        await user.press("3", "up", "space", "r")
        await user.sees("40 to delete, 1 to modify, 1 to move, 5 taken out", "and 2 later ones leave the chat")
        await user.press("2", "y")
        await user.sees("Recalled: 42 files changed")
        await user.press("H")
        await user.sees("newest first", "Reshuffle 42 files")
    kept = {path: content for path, content in after.items() if path.startswith("core/")}
    assert files_in(workspace) == kept | {path: reshuffle[path] for path in ("notes.txt", "old.txt")}


async def test_a_filter_narrows_what_all_and_none_act_on_and_only_this_takes_the_rest_out(
    dsh, workspace, reshuffle, tui
):
    after = files_in(workspace)
    async with tui(dsh.home) as user:
        await user.sees("Recalling #3")
        await user.press("home")
        await user.sees("Recalling #1")
        await user.type("3/zebra\n")
        await user.sees("Nothing matches.", "#1 changes 47 files")
        await user.press("escape")
        await user.sees("modify notes.txt")
        await user.type("/page1\n-")
        await user.sees("/page1 · 11 shown", "skip page19.md")
        assert "modify notes.txt" not in user.screen
        await user.press("escape", "r")
        await user.sees("29 to delete, 1 to modify, 6 to move, 11 taken out")
        await user.type("+")
        await user.sees("Changes 47 files")
        await user.type("/sub/d\nO")
        await user.sees("/sub/d · 1 shown")
        await user.press("escape")
        await user.sees("Files 1 to move, 46 taken out", "· ▷ docs/")
        await user.press("2", "y")
        await user.sees("Recalled: ")
    after["lib/sub/d.py"] = after.pop("core/sub/d.py")
    assert files_in(workspace) == after


@pytest.mark.parametrize("seed", range(3))
def test_the_tree_shows_each_change_once_and_names_only_folders_that_moved(seed):
    chance = random.Random(seed)

    def path(top=""):
        return top + "".join(f"{chance.choice(['a', 'ab', 'c'])}/" for _ in range(chance.randrange(4)))

    moved_folders = 0
    for _ in range(200):
        source, destination, changes = path(), path(), {}
        for number in range(chance.randrange(30)):
            entry = Entry("file", 0o644, b"%d" % chance.randrange(40))
            rest, kind = f"{path()}f{number}", chance.randrange(6)
            old, new = (source + rest, destination + rest) if kind > 2 else (path("/" * (kind == 2)) + rest,) * 2
            changes[old] = Change(old, entry, None)
            if kind:
                changes[new] = Change(new, None, entry)
        items = moves.obvious(sorted(changes.values()))
        tree = change_tree.tree_of(items)
        folders = list(change_tree.folders_in(tree))
        rows = list(change_tree.walk(tree, {folder.path for folder in folders}))
        assert sorted(moves.paths_of(row for row, _ in rows if not isinstance(row, Folder))) == sorted(changes)
        assert all(row.path.startswith(f"{place.parent}/") for row, place in rows if place.depth)
        assert len({folder.path for folder in folders}) == len(folders)
        for folder in (folder for folder in folders if folder.source):
            moved_folders += 1
            for item in set(folder.items) - set(folder.edits):
                assert changes[item.path.replace(folder.path, folder.source, 1)].before == changes[item.path].after
    assert moved_folders > 20
