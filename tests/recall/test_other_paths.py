"""A session whose folder goes by another path."""

from recall_tui.demo.script import Hold, write
from tests.restore.mounting import mounting
from tests.support.shell import texts


def test_a_session_that_works_through_a_bind_mount_blocks_a_recall(dsh, shell, workspace, tmp_path):
    message, hold = dsh.turn(dsh.session(workspace), "a file", write("sub/a.txt", "1")), Hold()
    with mounting(tmp_path) as mounts:
        mounts.bind(workspace / "sub", tmp_path / "bound")
        dsh.send(other := dsh.session(tmp_path / "bound"), "works", hold)
        hold.reached.wait()
        try:
            assert other in shell.run("recall", message.id, "--yes", code=3).err
        finally:
            hold.release.set()
            dsh.idle(other)

    assert texts(workspace) == {"sub/a.txt": "1"}


def test_a_message_is_recalled_into_its_renamed_project(dsh, shell, workspace):
    session = dsh.session(workspace)
    _, message = (dsh.turn(session, name, write(name, "1")) for name in ("kept", "recalled"))
    moved = workspace.rename(workspace.with_name("renamed"))

    shell.run("recall", message.id, "--yes", "--outside", "revert", cwd=moved)

    assert texts(moved) == {"kept": "1"}
    assert not workspace.exists()
    assert [row["status"] for row in shell.json("log", session, cwd=moved)["messages"]] == ["exact"] * 2
