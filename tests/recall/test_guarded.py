"""What git ignores comes back too, as far as the session's own steps changed it."""

import sqlite3
import sys
from contextlib import closing

from recall_tui.demo.script import bash, edit, read, write
from tests.restore import disk
from tests.restore.project import make_repository
from tests.support.shell import put

IGNORED = ".env*\ndata/\ndist/\nnode_modules/\n*.db\n*.db-*\n"


def by_path(rows, field):
    return {row["path"]: row.get(field) for row in rows}


def test_a_secret_goes_back_by_tool_and_by_shell_but_a_rotated_key_and_a_new_file_stay(dsh, shell, workspace):
    names = (".env", ".env.shell", ".env.rotated", "dist/app.js", "node_modules/lib/index.js", "dist/other.js")
    put(workspace, {".gitignore": IGNORED, **dict.fromkeys(names, "KEY=first-secret\n")})
    tools = [call for name in (".env", *names[3:5]) for call in (read(name), edit(name, "first", "second"))]
    command = bash("echo KEY=third-secret | tee .env.shell .env.rotated dist/other.js")
    message = dsh.turn(dsh.session(workspace), "change the keys", *tools, command, write(".env.new", "new\n"))
    shell.run("preview", message.id)  # It is answered after the turn's last snapshot.
    put(workspace, {".env.rotated": "KEY=by-hand\n"})
    damaged = disk.read(workspace)

    assert not [command for command in ("diff", "show") if "-secret" in shell.run(command, message.id).out]
    assert "+KEY=first-secret" in shell.run("diff", message.id, ".env").out
    result = shell.json("recall", message.id, "--yes", "--scope", "files")

    taken_back = [".env", ".env.shell", "dist/app.js", "node_modules/lib/index.js"]
    assert by_path(result["changes"], "guarded") == dict.fromkeys(taken_back, True)
    assert by_path(result["skipped"], "reason") == {
        ".env.new": "guarded and new",
        ".env.rotated": "guarded and changed outside",
    }
    assert disk.read(workspace) == damaged | dict.fromkeys(taken_back, disk.file("KEY=first-secret\n"))
    shell.run("undo", "--yes")
    assert disk.read(workspace) == damaged
    picked = shell.actions(
        "recall", message.id, "--yes", "--scope", "files", "--path", ".env.rotated", "--path", ".env.new"
    )
    assert picked == {".env.new": "delete", ".env.rotated": "modify"}


def test_git_clean_and_a_migration_are_taken_back_and_undone(dsh, shell, workspace):
    put(workspace, {".gitignore": IGNORED, ".env": "KEY=1", "data/a/b.csv": "1,2", "dist/app.js": "built"})
    make_repository(workspace)
    with closing(sqlite3.connect(workspace / "app.db")) as database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE users (name); INSERT INTO users VALUES ('Ada')")

    def files():
        return {path: item for path, item in disk.read(workspace).items() if not path.startswith((".git/", "dist"))}

    session, original = dsh.session(workspace), files()
    dying = "import os, sqlite3; c = sqlite3.connect('app.db'); c.executescript('DROP TABLE users'); os._exit(0)"
    for text, command, lost in (
        ("migrate", f'{sys.executable} -c "{dying}"', []),
        ("clean", "git clean -fdx", ["dist"]),
    ):
        message = dsh.turn(session, text, bash(command))
        damaged = files()
        assert damaged != original

        result = shell.json("recall", message.id, "--yes", "--scope", "files")

        assert (files(), list(by_path(result["lost"], "reason"))) == (original, lost)
        shell.run("undo", "--yes")
        assert files() == damaged
        shell.run("recall", message.id, "--yes", "--scope", "files")
        assert files() == original
