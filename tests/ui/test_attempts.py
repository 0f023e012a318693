"""Attempts on the screen: one row, paging, comparing, switching, and keeping the original."""

from tests.recall.test_attempts import try_ways
from tests.support.shell import Shell


async def test_a_conversation_is_one_row_and_any_two_points_compare(dsh, workspace, tui):
    sessions, _ = try_ways(dsh, Shell(dsh.home, workspace), "one", "two")
    for session in sessions:
        dsh.client.rename(session, title := f"Ways {sessions[0][-6:]}")
    async with tui(dsh.home) as user:

        def rows():
            return sum(title in line[:36] for line in user.lines)

        await user.sees("2 of 2")
        await user.press("left_square_bracket")
        await user.sees("1 of 2", "Try one", "Turn 2 changed 2 files")
        assert rows() == 1
