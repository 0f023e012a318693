"""With DSH away, restarted or not yet set up."""

from recall_tui.demo.script import bash
from recall_tui.dsh import install
from recall_tui.locations import Home
from tests.ui.user import files_in


async def test_first_run_offers_the_bridge_and_says_what_to_do_without_dsh(tui, tmp_path):
    home = Home(tmp_path / "dsh")
    async with tui(home, (80, 24), url="http://127.0.0.1:1") as user:
        await user.sees("Install the bridge?")
        await user.press("n")
        await user.sees("B installs it", "DSH is away")
        assert install.state(home) == "missing"
    async with tui(home, (80, 24), url="http://127.0.0.1:1") as user:  # It does not ask again.
        await user.sees("DSH is away")
        await user.press("r")
        await user.sees("There is no message to recall.")
        await user.press("B", "y")
        await user.sees("The bridge is installed.")
    assert install.state(home) == "current"


async def test_while_dsh_is_down_files_restore_and_the_draft_waits_for_its_return(private_dsh, workspace, tui):
    dsh = private_dsh
    session = dsh.session(workspace)
    dsh.turn(session, "Make a file", bash("echo x > made.txt"))
    async with tui(dsh.home) as user:
        await user.sees("delete made.txt")
        dsh.stop()
        await user.sees("DSH is away", "Make a file")
        await user.type("iagain")
        await user.press("ctrl+s")
        await user.waits_for(lambda: [toast for toast in user.app._notifications if toast.severity == "error"])

    async with tui(dsh.home) as user:
        await user.sees("DSH is away", "delete made.txt", "The text is in DSH", "again")
        user.app.copy_to_clipboard("the user's own")
        await user.press("c")
        assert user.app.clipboard == "the user's own"
        await user.press("r")
        await user.sees("only the files can go back", "Changes 1 file")
        await user.press("y")
        await user.sees("Recalled: 1 file changed")
        assert files_in(workspace) == {}

        dsh.start()
        await user.sees("● recording", "Make a file")
        await user.press("i", "ctrl+s")
        await user.sees("● 2")
    assert dsh.texts(session) == ["Make a file", "again"]


async def test_without_the_bridge_a_message_recalls_its_chat(start_dsh, workspace, tui):
    dsh = start_dsh(bridge=False)
    dsh.turn(dsh.session(workspace), "Unrecorded", bash("echo x > made.txt"))
    async with tui(dsh.home, url=dsh.url) as user:
        await user.sees("Install the bridge?")
        await user.press("escape")
        await user.sees("○ 1", "not recording", "This message has no snapshot.")
        assert "--scope" not in user.screen
        await user.press("r")
        await user.sees("only the chat can go back", "You get it back")
        await user.press("y")
        await user.sees("Recalled, 0 files changed", "Unrecorded")
    assert (workspace / "made.txt").exists()
