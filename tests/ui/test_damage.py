"""A snapshot that has lost a file says so wherever it is shown."""

import os
import random

from recall_tui.demo.script import write
from recall_tui.snapshots.storage.locator import StoreLocator
from tests.support.shell import Shell


async def test_the_log_and_the_screen_show_a_damaged_snapshot(private_dsh, workspace, tui):
    (workspace / "lost.txt").write_bytes(random.Random(1).randbytes(100_000))
    session = private_dsh.session(workspace)
    private_dsh.turn(session, "Replace it", write("new.txt", "1"))
    (workspace / "lost.txt").unlink()
    packs = StoreLocator(private_dsh.home).existing(str(workspace)).packs
    pack = max(packs.glob("*.pack"), key=os.path.getsize)
    data = bytearray(pack.read_bytes())
    data[50_000] ^= 1
    pack.chmod(0o600)
    pack.write_bytes(data)

    [message] = Shell(private_dsh.home, workspace).json("log", session)["messages"]
    assert message["status"] == "damaged"
    async with tui(private_dsh.home) as user:
        await user.sees("⊘", "This snapshot is damaged.")
