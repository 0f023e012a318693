"""What the dialog's route shows, and what it agrees to carry out."""

import json

import httpx

from recall_tui.demo.script import bash


def test_only_the_shown_and_answered_plan_is_carried_out(dsh, workspace):
    def git(command):
        return bash(f"git -c user.name=A -c user.email=a@example.invalid {command}")

    session = dsh.session(workspace)
    dsh.turn(session, "Set up", git("init -q"), bash("echo .env > .gitignore; echo old-secret > .env"))
    dsh.turn(session, "Commit", git("add ."), git("commit -qm first"))
    edit = bash("echo new-secret > .env; echo a > a.txt; echo b > b.txt")
    message = dsh.turn(session, "Edit", edit, git("commit -qm second --allow-empty"))
    (workspace / "mine.txt").write_text("by hand")

    with httpx.Client(base_url=dsh.url.partition("?")[0], trust_env=False) as client:
        client.get(dsh.url)

        def post(**payload):
            return client.post("/api/recall-tui", json={"endpoint": "dialog", "payload": payload}).json()

        def act(action, **fields):
            return post(action=action, dialog=first["dialog"], **fields)["value"]

        first = post(action="open", kind="recall", session=session, target=message.id)["value"]
        rows = {row["text"]: row for row in first["manifest"]["rows"]}
        assert ".env" in rows and "secret" not in json.dumps(first)
        assert act("confirm", revision=first["revision"])["state"] == "open"
        assert not post(action="toggle", dialog=first["dialog"], row="b.txt")["ok"]

        for option in ("outside-keep", "git-restore", "keep-original"):
            act("choose", option=option)
        shown = act("toggle", row=rows["b.txt"]["id"])
        assert "The original stays listed" in shown["facts"][-1]["text"]
        assert act("confirm", revision=first["revision"])["state"] == "open"
        assert (workspace / "a.txt").exists()

        done = act("confirm", revision=shown["revision"], language="zh-CN")
        assert done["text"] == "已撤回，改动了 2 个文件"
        assert act("confirm", revision=shown["revision"])["operation"] == done["operation"]
        missing = post(action="open", kind="recall", session=session, number="9")["value"]
        assert "from 1 to 3" in missing["problems"][0] and not missing["ready"]

    assert {path.name for path in workspace.iterdir()} == {".git", ".gitignore", ".env", "b.txt", "mine.txt"}
    assert (workspace / ".env").read_text() == "old-secret\n"
    assert not dsh.listed(session).archived
