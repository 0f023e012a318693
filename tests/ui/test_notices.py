"""A stored notice counts as seen once its dialog has been closed."""

from recall_tui.dsh.install import install


async def test_a_notice_returns_until_its_dialog_is_closed(offline, tui):
    install(offline.home)
    offline.run("snapshot")
    [store] = offline.home.stores.iterdir()
    (store / "restoring").write_text("0123456789ab")
    async with tui(offline.home) as user:
        await user.sees("The restore 0123456789ab")
    async with tui(offline.home) as user:
        await user.sees("The restore 0123456789ab")
        await user.press("escape")
        await user.no_longer_sees("The restore 0123456789ab")
    assert "cut short" not in offline.run("history").err
