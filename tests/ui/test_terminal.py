"""The installed command in a real terminal: tmux, and ssh to a real sshd on loopback."""

import getpass
import os
import shlex
import signal
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from recall_tui.demo.script import Say, bash
from recall_tui.recall import drafts
from recall_tui.recall.context import Context
from tests.support.calls import mentions
from tests.support.programs import program
from tests.support.terminal import has_ended
from tests.support.waiting import until
from tests.ui.user import files_in


@pytest.fixture
def ssh(tmp_path):
    """The start of a command line that logs in to an sshd of this test's own."""
    sshd, client, keygen = program("sshd"), program("ssh"), program("ssh-keygen")
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # as root, sshd insists on it
    for name in ("host", "user"):
        subprocess.run([keygen, "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / name], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "known").write_text(f"[127.0.0.1]:{port} {(tmp_path / 'host.pub').read_text()}")
    settings = [f"ListenAddress=127.0.0.1:{port}", f"AuthorizedKeysFile={tmp_path}/user.pub", "PidFile=none"]
    settings += ["StrictModes=no", "PasswordAuthentication=no", "KbdInteractiveAuthentication=no", "PermitUserRC=no"]
    log = tmp_path / "sshd.log"
    options = ["-D", "-f", os.devnull, "-h", tmp_path / "host", "-E", log, *(f"-o{line}" for line in settings)]
    with subprocess.Popen([sshd, *options]) as server:
        try:
            until(lambda: server.poll() is not None or (log.exists() and "listening" in log.read_text()))
            assert server.poll() is None, log.read_text()
            options = [f"-oUserKnownHostsFile={tmp_path}/known", "-oIdentitiesOnly=yes", "-oIdentityAgent=none"]
            login = ["-i", str(tmp_path / "user"), "-p", str(port), f"{getpass.getuser()}@127.0.0.1"]
            yield [client, "-tt", "-F", os.devnull, "-oBatchMode=yes", *options, *login]
        finally:
            server.terminate()


def launch(dsh, workspace, **variables):
    """A shell line that becomes the app, and leaves its process id beside the workspace."""
    variables = {"DSH_HOME": dsh.home.dsh, "LC_ALL": "C.UTF-8", "PATH": os.environ["PATH"], **variables}
    command = ["env", *(f"{name}={value}" for name, value in variables.items()), sys.executable, "-m", "recall_tui"]
    return f"cd {shlex.quote(str(workspace))} && echo $$ > ../pid && exec {shlex.join(command)}"


def app_process(workspace):
    return psutil.Process(int((workspace.parent / "pid").read_text()))


def recall_edit_and_send(tmux, dsh, workspace):
    dsh.model.on("Tidy up a/b，整理", Say("Second answer"))
    tmux.sees("Recalling #2 changes 4 files")
    tmux.press("r", "y")
    tmux.sees("Recalled, 4 files changed")
    assert files_in(workspace) == {"notes.txt": b"one\ntwo\n", "old.txt": b"old\n", "plan.txt": b"plan\n"}
    tmux.press(" a/b，整理", "C-s")
    tmux.sees("Second answer")
    assert mentions(dsh.model.requests[-1], "Tidy up a/b，整理") == 1


def test_a_recall_in_tmux(dsh, workspace, story, tmux):
    app = tmux.open(["sh", "-c", launch(dsh, workspace)])
    recall_edit_and_send(tmux, dsh, workspace)
    tmux.press("C-q")
    until(lambda: has_ended(app))


def test_the_users_editor_the_clipboard_and_a_request_to_terminate(dsh, workspace, story, tmux):
    editor = workspace.parent / "my editor.py"
    editor.write_text("import sys\nopen(sys.argv[-1], 'a').write(' and more\\n')\n")
    app = tmux.open(["sh", "-c", launch(dsh, workspace, VISUAL=shlex.join([sys.executable, str(editor)]))])
    tmux.sees("Recalling #2")
    tmux.press("i", "typed")
    tmux.sees("typed")
    tmux.press("C-g")
    tmux.sees("typed and more")
    tmux.press("F3")
    until(lambda: tmux("show-buffer") == "typed and more")
    tmux.press("!")
    tmux.sees("typed and more!")
    app.send_signal(signal.SIGTERM)
    until(lambda: has_ended(app))
    context = Context(dsh.home)
    assert drafts.load(context, story).text == "typed and more!"
    context.close()


def test_it_is_on_screen_although_its_errors_go_to_a_file(dsh, workspace, story, tmux):
    tmux.open(["sh", "-c", f"{launch(dsh, workspace)} 2> ../errors"])
    tmux.sees("Recalling #2")
    assert (workspace.parent / "errors").read_text() == ""


def test_without_git_it_says_what_to_do(dsh, workspace, story, tmux):
    tmux.open(["sh", "-c", launch(dsh, workspace, PATH=workspace)])
    tmux.sees("Tidy up")
    tmux.press("3")
    tmux.sees("git is not installed")


def test_a_recall_over_ssh(dsh, workspace, story, tmux, ssh):
    tmux.open([*ssh, launch(dsh, workspace)])
    recall_edit_and_send(tmux, dsh, workspace)


def test_a_connection_cut_during_a_restore_lets_the_recall_complete(dsh, workspace, tmux, ssh):
    for number in range(3000):
        (workspace / f"{number}.txt").write_text(f"{number}\n")
    before = files_in(workspace)
    session = dsh.session(workspace)
    dsh.turn(session, "Delete everything", bash("rm *.txt"))
    client = tmux.open([*ssh, launch(dsh, workspace)])
    tmux.sees("Recalling #1 changes 3,000 files")
    app = app_process(workspace)
    tmux.press("r")
    tmux.sees("You get it back")

    context = Context(dsh.home)
    tmux.press("y")
    until(context.queries.restoring)
    client.kill()
    until(lambda: has_ended(app))

    assert files_in(workspace) == before
    (operation,) = context.queries.operations(str(workspace))
    assert operation.state == "done"
    assert dsh.listed(session).archived
    assert drafts.load(context, operation.new_session).text == "Delete everything"
    context.close()
