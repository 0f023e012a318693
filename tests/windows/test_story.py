"""A day's use, on a real DSH and with no shell tool, so that it runs on every system."""

import subprocess

import httpx
import pytest

from recall_tui.demo.script import Say, edit, read, write
from tests.support.images import png
from tests.support.shell import Shell, put, texts

START = {".gitignore": ".env\n", ".env": "KEY=old\r\n", "说明.txt": "one\r\ntwo\r\n"}
PLANNED = START | {"plan.txt": "plan"}
AT_THE_LAST_STEP = PLANNED | {".env": "KEY=new\n", "说明.txt": "one\r\n三\r\n"}
REWORKED = AT_THE_LAST_STEP | {"源码/新.py": "new"}
REWORK = read(".env"), write(".env", "KEY=new\n"), read("说明.txt"), edit("说明.txt", "two", "三")


@pytest.mark.slow
async def test_a_message_a_step_and_a_secret_go_back_by_keys_by_command_and_from_the_page(dsh, workspace, tui):
    subprocess.run(["git", "init", "--quiet"], cwd=workspace, check=True)
    put(workspace, START)
    shell, session, image = Shell(dsh.home, workspace), dsh.session(workspace), png("草图.png")
    dsh.turn(session, "先写计划", write("plan.txt", "plan"))
    message = dsh.turn(session, "照图修改", *REWORK, write("源码/新.py", "new"), images=[image])
    dsh.model.on("照图修改，谢谢", write("again.txt", "again"), Say("改好了"))

    def files():
        return {name: (workspace / name).read_bytes().decode() for name in texts(workspace)}

    assert files() == REWORKED
    assert {row["check"]: row["text"] for row in shell.json("doctor")["checks"]}["recorder"] == "Running"

    async with tui(dsh.home) as user:
        await user.sees("▣1 照图修改", "modify .env", "delete 源码/新.py")
        await user.press("r")
        await user.sees("You get it back", "Changes 3 files")
        await user.press("y")
        await user.sees("Recalled, 3 files changed", "草图.png")
        fork = user.app.main.session.id
        assert (files(), dsh.texts(fork)) == (PLANNED, ["先写计划"])
        await user.type("，谢谢")
        await user.press("ctrl+s")
        await user.sees("改好了")
        assert user.app.context.engine._local is None  # The recorder's engine did all the work.
    dsh.idle(fork)
    assert next(request for request in dsh.model.requests if request.session == fork).images == [image.data]
    assert files() == PLANNED | {"again.txt": "again"}

    session = shell.json("undo", "--yes")["session"]  # It touches only what its recall did.
    assert (files(), dsh.texts(session)) == (REWORKED | {"again.txt": "again"}, ["先写计划", "照图修改"])

    steps = dsh.client.steps(session, dsh.client.transcript(session).messages)[message.id]
    session = shell.json("recall", steps[-1].id, "--yes", "--outside", "revert")["session"]
    assert (files(), dsh.texts(session)) == (AT_THE_LAST_STEP, ["先写计划", "照图修改"])

    with httpx.Client(base_url=dsh.url.partition("?")[0], trust_env=False, timeout=120) as page:
        page.get(dsh.url)

        def dialog(**payload):
            return page.post("/api/recall-tui", json={"endpoint": "dialog", "payload": payload}).json()["value"]

        shown = dialog(action="open", kind="recall", session=session, target=message.id, language="zh-CN")
        assert {".env", "说明.txt"} <= {row["text"] for row in shown["manifest"]["rows"]}
        done = dialog(action="confirm", dialog=shown["dialog"], revision=shown["revision"], language="zh-CN")
    assert done["text"] == "已撤回，改动了 2 个文件"
    assert (files(), dsh.texts(done["session"])) == (PLANNED, ["先写计划"])
