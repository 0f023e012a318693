"""What the TUI and `doctor` say as a store fills up, on a real DSH."""

import random
import shutil

from recall_tui.demo.script import write
from recall_tui.snapshots.model import SnapshotRequest
from tests.support.shell import Shell, put

MIB = 1 << 20


async def test_a_filling_store_is_announced_and_a_deleted_workspace_goes_with_one_key(
    private_dsh, workspace, tmp_path, tui
):
    shell, session = Shell(private_dsh.home, workspace), private_dsh.session(workspace)
    private_dsh.home.config.write_text(f"max_store_gib = {10 / 1024}\n")
    (workspace / "model.bin").write_bytes(random.Random(1).randbytes(8 * MIB))
    private_dsh.turn(session, "Train it", write("notes.txt", "one"))
    async with tui(private_dsh.home) as user:
        await user.reads("At 10.0 MiB it stops saving", "model.bin (8.0 MiB)")
        assert "model.bin (8.0 MiB)" in shell.run("doctor").out

        (workspace / "model.bin").write_bytes(random.Random(2).randbytes(8 * MIB))
        private_dsh.turn(session, "Train it again", write("notes.txt", "two"))
        await user.reads("so files above 1 MiB are not saved", "store at its cap")
        assert "is full" in shell.run("doctor", code=1).out

        put(gone := tmp_path.resolve() / "gone", {"a": "text"})
        user.app.context.engine.capture(SnapshotRequest(str(gone)))
        shutil.rmtree(gone)
        await user.press("S")
        await user.sees("workspace deleted", "is full", "model.bin (")
        await user.press("D")
        await user.sees("may be the last copy")
        await user.press("y")
        await user.sees("Freed")
        await user.no_longer_sees("workspace deleted")
        assert [row["folder"] for row in shell.json("store", "usage")["workspaces"]] == [str(workspace)]

        await user.press("escape", "comma")
        await user.moves_to("max_store_gib")
        await user.press("enter", "ctrl+u", "2", "enter")
        await user.sees("max_store_gib 2")
        await user.press("escape")
        await user.sees("Train it again")
        await user.no_longer_sees("max_store_gib")
