"""Runs a function in a child process: to kill it, to limit it, or to make it an ordinary user."""

import itertools
import os
import pickle
import sqlite3
import sys
import tempfile
import threading
import traceback
from functools import partial

from recall_tui.snapshots.restore import writing
from recall_tui.system.names import usual
from tests.restore.project import Project
from tests.restore.spawning import spawn
from tests.support.skips import ON_WINDOWS

KILLED = "killed"
_KILL = 9
_CHANGES = {"os.rename", "os.mkdir", "os.rmdir", "os.remove", "os.chmod", "os.symlink", "os.truncate"}
_READS = ("SELECT", "PRAGMA", "BEGIN", "ROLLBACK")
_WRITING_PRAGMAS = ("user_version =", "journal_mode =", "wal_checkpoint")
_listeners = []
_hooks_end = threading.Event()


class _AnnouncingCursor(sqlite3.Cursor):
    """A hook cannot raise from SQLite's trace callback, so that serves only where one call runs many statements."""

    def execute(self, sql, values=()):
        _announce_statement(sql, values)
        return super().execute(sql, values)

    def executemany(self, sql, rows):
        return super().executemany(sql, (_announce_statement(sql, values) or values for values in rows))

    def executescript(self, script):
        self.connection.set_trace_callback(_announce_statement)
        try:
            return super().executescript(script)
        finally:
            self.connection.set_trace_callback(None)


class _AnnouncingConnection(sqlite3.Connection):
    def cursor(self, factory=_AnnouncingCursor):
        return super().cursor(factory)

    def execute(self, *arguments):
        return self.cursor().execute(*arguments)

    def executemany(self, *arguments):
        return self.cursor().executemany(*arguments)

    def executescript(self, script):
        return self.cursor().executescript(script)

    def commit(self):
        if self.in_transaction:
            _announce_statement("COMMIT")
        super().commit()

    def __exit__(self, kind, *_):
        try:
            if kind is None:
                self.commit()
        finally:
            self.rollback()  # After a commit, this does nothing.


def _announce_statement(sql, values=()):
    """A write goes by its first value if that is text, such as an operation's new state, and else by its SQL."""
    if not sql.lstrip().upper().startswith(_READS) or any(pragma in sql for pragma in _WRITING_PRAGMAS):
        first = next(iter(values.values() if isinstance(values, dict) else values), None)
        for listener in _listeners:
            listener("catalog", first if isinstance(first, str) else sql)


def in_child(project, work):
    """Returns what `work` returns, or KILLED. A failure in the child fails the test."""
    project.close()  # SQLite's connections and our threads must not cross a fork
    code, report = (spawn if ON_WINDOWS else _fork)(partial(_report, work))
    if abs(code) == _KILL:
        return KILLED
    succeeded, result = pickle.loads(report)
    assert succeeded, result
    return result


def _fork(work):
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        os.setsid()
        work(writer)
    os.close(writer)
    with open(reader, "rb") as pipe:
        report = pipe.read()
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), report


def _report(work, destination):
    try:
        sqlite3.connect = partial(sqlite3.connect, factory=_AnnouncingConnection)  # A hook may come later.
        try:
            report = True, work()
        except BaseException:
            report = False, traceback.format_exc()
        _hooks_end.set()
        with open(destination, "wb") as file:
            pickle.dump(report, file)
    finally:
        os._exit(0)


def die():
    """With the git commands that it has started in its own group."""
    if ON_WINDOWS:
        os.kill(os.getpid(), _KILL)  # This is TerminateProcess, with that exit code.
    os.killpg(os.getpid(), _KILL)


def before_each_step(hook):
    """Calls `hook(step, path)` before each change to a file or a catalog. For a child only: it cannot be taken back."""
    busy = set()

    def announce(step, path):
        if not ((thread := threading.get_ident()) in busy or _hooks_end.is_set()):  # the hook's own writes are no steps
            busy.add(thread)
            try:
                hook(step, usual(os.fsdecode(path)).replace(os.sep, "/"))
            finally:
                busy.remove(thread)

    def audit(event, arguments):
        writes = event == "open" and not isinstance(arguments[0], int) and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if writes or event in _CHANGES:
            announce(event, str(arguments[0]) if isinstance(arguments[0], int) else arguments[0])

    def announced_move(source, destination, move=writing.move):
        announce("move", destination)
        move(source, destination)

    writing.move = announced_move
    _listeners.append(announce)
    sys.addaudithook(audit)


def kill_points(stride=1, *, on_windows=13):
    """Counts the steps to die at. A child takes a hundred times as long to start on Windows, so fewer are tried."""
    return itertools.count(0, on_windows if ON_WINDOWS else stride)


def die_at_step(number):
    steps = iter(range(number))
    before_each_step(lambda *_: next(steps, None) is None and die())


def at_step(step, ending, action):
    """Once, before the first such step whose path ends so."""
    waiting = [action]
    before_each_step(lambda *now: waiting and now[0] == step and now[1].endswith(ending) and waiting.pop()())


def as_ordinary_user(project, case):
    """Runs `case` on a project of its own, as someone whom permissions bind."""

    def work():
        # This Python may lie where only root can read, so everything is imported while that is still possible.
        with project.round_trip():
            project.put({"first": "use"})
        project.gc()
        project.close()
        if os.geteuid() == 0:
            import pwd

            nobody = pwd.getpwnam("nobody")
            os.chown(scratch, nobody.pw_uid, nobody.pw_gid)
            os.setgroups([])
            os.setgid(nobody.pw_gid)
            os.setuid(nobody.pw_uid)
        os.chdir(scratch)
        own = Project(scratch, watched=project.watched)
        os.environ.update(own.environment)
        case(own)
        own.close()
        own.fsck()

    # pytest's own folders are closed to other users.
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch:
        assert in_child(project, work) is None
