"""How the recorder is replaced and how it ends, with the launcher that a virtual environment has on Windows."""

import psutil

from recall_tui.demo.script import write
from recall_tui.engine_client import wire
from recall_tui.system import ending
from tests.support.shell import Shell, put
from tests.support.waiting import until


def test_a_recorder_that_is_asked_to_end_finishes_its_work_first(offline, workspace):
    put(workspace, {"a": "1"})
    with offline.recorder() as recorder:
        recorder.post("message", message="m")
        replies = [recorder.ask("ping")]
        [path] = wire.socket_paths(offline.home)
        ending.ask_to_end(psutil.Process(int(wire.pid_of(path))))
        replies.append(recorder.reply())
        assert recorder.process.wait(60) == 0
    assert [reply["status"] for reply in replies if "snapshot" in reply] in (["exact"], ["late"])
    assert (offline.actions("preview", "m"), path.exists()) == ({}, False)


def test_a_command_has_the_bridge_replace_a_recorder_of_another_version(dsh, workspace):
    [path] = until(lambda: wire.socket_paths(dsh.home))
    old = psutil.Process(int(wire.pid_of(path)))
    path.rename(path.with_name(f"recorder-00000000-{old.pid}.sock"))

    Shell(dsh.home, workspace).run("history")

    until(lambda: not old.is_running() and wire.socket_paths(dsh.home))
    message = dsh.turn(dsh.session(workspace), "Add a file", write("a.txt", "1"))
    assert Shell(dsh.home, workspace).actions("preview", message.id) == {"a.txt": "delete"}
