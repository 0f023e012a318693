"""The demo on Windows. Wine has no PowerShell, so this looks only at what the file tools did."""

import sys

from recall_tui.demo import project
from recall_tui.demo.playback import running_demo
from tests.support.shell import Shell

if sys.platform == "win32":

    def test_the_demo_plays_can_be_recalled_and_leaves_nothing():
        with running_demo(lambda _: None) as demo:
            shell, page = Shell(demo.home, demo.workspace), demo.workspace / "shop/templates/cart.html"
            assert page.read_text("utf-8") == project.REDESIGNED_CART_PAGE
            [session] = [row["id"] for row in shell.json("sessions")["sessions"] if row["title"] == "Cart page"]
            shell.run("recall", shell.json("log", session)["messages"][-1]["id"], "--yes")
            assert page.read_text("utf-8") == project.CART_PAGE
        assert not demo.workspace.parent.exists()
