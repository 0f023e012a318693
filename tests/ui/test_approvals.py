"""Nothing can be approved without being shown whole, even on a small screen."""

import json

from recall_tui.demo.script import Call, bash
from tests.support.calls import needs_approval
from tests.support.faults import editing
from tests.support.programs import NEWEST, OLDEST

SMALL = (80, 24)


async def opens_the_ask(user, *texts):
    await user.sees("Answer")
    await user.press("a")
    await user.sees(*texts)


async def test_a_plan_is_read_to_its_end_before_it_is_approved(dsh, workspace, tui):
    session = dsh.session(workspace)
    dsh.command(session, "/plan")
    plan = "# The plan\n" + "".join(f"- harmless {number}\n" for number in range(40)) + "- drop the database"
    dsh.send(session, "Plan it", Call("exit_plan_mode", {"plan": plan}))
    async with tui(dsh.home, SMALL) as user:
        await opens_the_ask(user, "Plan review", "# The plan", "▸ Approve", "Keep planning")
        await user.press("enter")
        await user.sees("Read to the end first")
        assert dsh.listed(session).running

        seen = user.screen
        for _ in range(8):
            await user.press("pagedown")
            seen += user.screen
        assert all(line in seen for line in plan.splitlines())
        assert "the plan is carried out" in seen and "Stay in plan mode" in seen
        await user.press("enter")
        await user.waits_for(lambda: not dsh.listed(session).running)
    assert "Plan approved" in str(dsh.client.dialect_for(session).page(session, 50).events)


async def test_long_options_are_shown_whole(dsh, workspace, tui):
    label = "Tidy the folder " * 6 + "and erase the backups"
    options = [{"label": label}, {"label": "Wait", "description": "Nothing happens today"}]
    asked = {"id": "q1", "question": "What now?", "options": options}
    session = dsh.session(workspace)
    dsh.send(session, "Ask me", Call("ask_user_question", {"questions": [asked]}))
    async with tui(dsh.home, SMALL) as user:
        await opens_the_ask(user, "What now?", "and erase the backups", "Nothing happens today")
        await user.press("enter")
        await user.waits_for(lambda: not dsh.listed(session).running)


async def test_every_argument_is_shown_and_the_end_must_be_seen(dsh, workspace, tui):
    (below := workspace / "below").mkdir()
    call = needs_approval("echo harmless" + "\n" * 60 + "touch hidden")
    session = dsh.session(workspace, "workspace-write")
    dsh.send(session, "Leave the sandbox", bash(**call.arguments, workdir="below"))
    async with tui(dsh.home, SMALL) as user:
        await opens_the_ask(user, "Allow bash once?", "echo harmless", "more lines")
        await user.press("y")
        await user.sees("Read to the end first")
        assert not (below / "hidden").exists()

        await user.press("end")
        await user.sees("touch hidden", "workdir", "below")
        await user.press("y")
        await user.waits_for(lambda: not dsh.listed(session).running)
    assert (below / "hidden").exists()


async def test_a_nested_call_is_shown_with_the_program_around_it(start_dsh, dsh_version, workspace, tui):
    rig = start_dsh(dsh_version, environment={"DSH_TOOLS_MODE": "code" if dsh_version == OLDEST else "ptc"})
    arguments = json.dumps(needs_approval("").arguments)
    code = f"await tools.bash({{...{arguments}, command: 'touch ' + 'assembled'}})"
    session = rig.session(workspace, "workspace-write")
    # The newest DSH runs the program in a sandbox, which this machine may lack. So the program asks to leave it.
    escalation = (
        {"sandbox_permissions": "danger-full-access", "justification": "It must."} if dsh_version == NEWEST else {}
    )
    rig.send(session, "Run a program", Call("run_code", {"code": code, "description": "A program", **escalation}))
    async with tui(rig.home) as user:
        if escalation:
            await opens_the_ask(user, "Allow run_code once?", "await tools.bash")
            await user.press("y")
            await user.sees("The agent wants to use bash")
        await opens_the_ask(user, "Allow bash once?", "touch assembled", "await tools.bash")


async def test_a_call_that_cannot_be_shown_can_only_be_rejected(dsh, relay, workspace, tui):
    def hide_calls(page):
        for record in page["records"]:
            record["event"]["type"] = record["event"]["type"].replace("tool/call", "tool/novelty")

    relay.faults["session/page"] = editing(hide_calls)
    session = dsh.session(workspace, "workspace-write")
    dsh.send(session, "Leave the sandbox", needs_approval("touch unseen"))
    async with tui(dsh.home, SMALL, relay.url) as user:
        await opens_the_ask(user, "Allow bash once?", "cannot be approved from here")
        await user.press("y", "n")
        await user.no_longer_sees("The agent wants to use bash")
        await user.waits_for(lambda: not dsh.listed(session).running)
    assert not (workspace / "unseen").exists()


async def test_a_command_in_the_draft_runs_and_shows_its_result(dsh, workspace, tui):
    session = dsh.session(workspace)
    dsh.turn(session, "First")
    async with tui(dsh.home, SMALL) as user:
        await user.sees("First")
        await user.press("i")
        await user.type("/permission read-only")
        await user.press("ctrl+s")
        await user.sees("preset read-only")
    assert dsh.client.dialect_for(session).projections(session)["permissions"]["currentValue"] == "read-only"
    assert dsh.texts(session) == ["First"]


async def test_each_of_several_questions_must_be_read_and_the_field_stays_in_sight(dsh, workspace, tui):
    options = [{"label": f"Choice {number}", "description": f"About {number}"} for number in range(12)]
    first = {"id": "q1", "question": "Which?", "options": options}
    second = {"id": "q2", "question": "Why?" + "\nmore" * 14 + "\nthe last line"}
    session = dsh.session(workspace)
    dsh.send(session, "Ask me", Call("ask_user_question", {"questions": [first, second]}))
    async with tui(dsh.home, SMALL) as user:
        await opens_the_ask(user, "Which?", "▸ Choice 0", "type an answer of your own", "more lines", "1/2")
        await user.press("pagedown", "pagedown")
        await user.sees("About 11")
        await user.press("enter")
        await user.sees("Why?", "more lines", "2/2")
        await user.type("because\n")
        await user.sees("Read to the end first")
        await user.press("pagedown")
        await user.no_longer_sees("more lines")
        await user.press("enter")
        await user.waits_for(lambda: not dsh.listed(session).running)
