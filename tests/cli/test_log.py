"""The log, what an unexpected exception shows, and the report for a bug."""

import re
import subprocess
import sys

import pytest

from recall_tui import __version__, log
from recall_tui.errors import RecallError
from recall_tui.locations import Home
from recall_tui.snapshots.api import error_log
from tests.support.shell import Shell, put
from tests.support.skips import ON_WINDOWS

SECRET = "s3cret-of-the-user"


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "dsh")


def logged(home):
    return "".join(path.read_text("utf-8") for path in log.files(home) if path.exists())


def caught(work):
    try:
        work()
    except BaseException as error:
        return error


def test_an_entry_has_the_stack_and_every_cause_but_no_foreign_text(home):
    def fail():
        local = SECRET
        try:
            raise ExceptionGroup(local, [caught(lambda: {}[local]), caught(lambda: open(local))])  # noqa: SIM115
        except ExceptionGroup as group:
            group.add_note(local)
            raise RecallError("Cannot send {text}.", text=local) from group

    log.failure(home, "sending", caught(fail))
    log.event(home, f"asked http://127.0.0.1:1/?token={SECRET}&a=1")
    text = logged(home)
    for part in ("sending failed", "Cannot send {text}.", "KeyError", "No such file", "test_log.py:", " in fail"):
        assert part in text
    assert SECRET not in text


def test_an_endless_recursion_does_not_push_everything_else_out(home):
    def descend():
        descend()

    log.failure(home, "descending", caught(descend))
    assert "RecursionError" in logged(home) and len(logged(home)) < log.MAX_BYTES / 20


def test_it_stays_small_and_private_and_keeps_the_newest(home):
    for number in range(1500):
        log.event(home, f"{number} {'.' * 1000}")
    numbers = [int(number) for number in re.findall(r"] (\d+) ", logged(home))]
    assert numbers == list(range(numbers[0], 1500)) and len(numbers) > 240
    assert all(path.stat().st_size < log.MAX_BYTES + 2000 for path in log.files(home))
    if not ON_WINDOWS:
        assert [path.stat().st_mode & 0o777 for path in (home.root, *log.files(home))] == [0o700, 0o600, 0o600]


def test_a_home_that_cannot_be_written_is_no_second_failure(home):
    home.dsh.mkdir()
    home.root.write_text("in the way")
    log.failure(home, "snapshot", ValueError())
    assert log.tail(home) == []


# Each writer finds the log full, and then waits. So the second goes on to rotate when the first has done so already.
WRITER = """
import sys
from pathlib import Path
from recall_tui import log
from recall_tui.locations import Home

def stat(path, original=Path.stat, **options):
    status = original(path, **options)
    if path.name == "log":
        Path.stat = original
        print(flush=True)
        sys.stdin.read()
    return status

Path.stat = stat
for number in range(200):
    log.event(Home(Path(sys.argv[1])), f"{sys.argv[2]} {number}\\nend")
"""


@pytest.mark.parametrize("together", [False, True])
def test_processes_that_rotate_at_once_lose_nothing(home, together):
    log.event(home, "old " + "." * log.MAX_BYTES)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, home.dsh, name], **pipes) for name in "abc"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
        if not together:
            writer.wait()
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    entries = re.findall(r"(?m)^\S+ \[\d+] (\w \d+)\n    end$", logged(home))
    assert sorted(entries) == sorted(f"{name} {number}" for name in "abc" for number in range(200))
    assert "] old " in logged(home)


FAULTS = {
    "command": "history.run = lambda *_: fail()",
    "options": "history.configure = lambda *_: fail()",
    "output": "history.run = lambda *_: Result(None, map(fail, [1]))",
    "thread": "history.run = lambda *_: (t := Thread(target=fail), t.start(), t.join(), Result(None, [], 1))[-1]",
}


@pytest.mark.parametrize("where", FAULTS)
def test_a_bug_gives_a_short_message_and_a_report_with_its_stack(offline, tmp_path, where):
    planted = f"""
from threading import Thread
from recall_tui.cli.commands import history
from recall_tui.cli.output import Result
def fail(*_):
    raise KeyError({SECRET!r})
{FAULTS[where]}
"""
    put(tmp_path, {"planted/sitecustomize.py": planted})
    done = offline.run("history", code=1, env=offline.env | {"PYTHONPATH": str(tmp_path / "planted")})
    assert "bug in recall-tui" in done.err and "doctor --report" in done.err and len(done.err.splitlines()) <= 2
    report = offline.run("doctor", "--report").out
    assert "KeyError" in report and "sitecustomize.py:6 in fail" in report
    assert SECRET not in done.err + report + logged(offline.home)


def test_a_failed_finaliser_is_logged_but_not_said_to_have_stopped_anything(offline, tmp_path):
    planted = """
from recall_tui.cli.commands import history
class Leaky:
    def __del__(self):
        raise KeyError
history.configure = lambda parser, configure=history.configure: Leaky() and configure(parser)
"""
    put(tmp_path, {"planted/sitecustomize.py": planted})
    assert offline.run("history", env=offline.env | {"PYTHONPATH": str(tmp_path / "planted")}).err == ""
    assert "in __del__" in logged(offline.home)


def test_the_report_has_the_versions_and_nothing_of_the_users(dsh, workspace):
    shell = Shell(dsh.home, workspace)
    put(workspace, {"notes.txt": SECRET})
    dsh.turn(dsh.session(workspace), SECRET)
    report = shell.run("doctor", "--report").out
    for part in (f"recall-tui {__version__}", f"Python {sys.version.split()[0]}", "git", "0.2.1", "Running"):
        assert part in report
    tokens = re.findall(r"token=([\w-]+)", dsh.process.log.read_text("utf-8"))
    assert tokens and not [private for private in (SECRET, *tokens) if private in report]


def test_the_report_names_failures_without_what_they_quote(offline):
    offline.home.make(offline.home.root)
    offline.home.config.write_text(f'{SECRET} = 1\nmax_files = 7\nbase_exclusions = ["{SECRET}"]')
    error_log.note(offline.home, "/project", RecallError("git failed: {cause}", cause=SECRET))
    report = offline.run("doctor", "--report").out
    for part in ("git failed: {cause}", "there is no setting", "max_files = 7", "Not installed"):
        assert part in report
    assert SECRET not in report and SECRET not in offline.run("doctor", "--report", "--json").out


def test_the_list_of_recent_errors_names_a_bug_but_not_what_it_quotes(offline):
    error_log.note(offline.home, "/project", KeyError("a private sentence"))
    for text in ((offline.home.root / "errors.json").read_text(), offline.run("store", "usage").out):
        assert "KeyError" in text
        assert "private sentence" not in text
