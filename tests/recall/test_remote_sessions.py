"""A folder on this machine is never taken for the one that a remote session works in."""

from recall_tui.snapshots.storage.locator import StoreLocator
from tests.support.shell import Shell, put, texts

# DSH's SSH provider is not in the installed releases. Like this stand-in, it maps no path of the host to its own.
REMOTE_FILES = """
export const inject = ['fs']
export function apply(ctx) { Object.getPrototypeOf(ctx.fs).processPathFromHostPath = () => undefined }
"""


def test_a_remote_sessions_path_is_neither_captured_nor_restored(start_dsh, workspace, tmp_path):
    (plugin := tmp_path / "remote-files.mjs").write_text(REMOTE_FILES)
    rig = start_dsh(patch=[{"insert": [{"id": "remote-files", "name": str(plugin)}]}])
    shell, session = Shell(rig.home, workspace), rig.session(workspace)
    message = rig.turn(session, "Works far away")
    put(workspace, {"local.txt": "mine"})

    assert "another machine" in shell.run("recall", message.id, "--yes", "--outside", "revert", code=3).err
    assert "another machine" in shell.run("preview", message.id, code=3).err
    assert shell.json("recall", message.id, "--yes", "--scope", "chat")["session"]
    assert texts(workspace) == {"local.txt": "mine"}
    assert StoreLocator(rig.home).existing(str(workspace)).catalog.of_session(session) == []
