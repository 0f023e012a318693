"""What the page's routes show, and what they agree to carry out."""

import json
import subprocess
from contextlib import closing

import httpx
import pytest

from recall_tui.demo.script import Hold, bash, write
from tests.support.shell import Shell, put
from tests.support.waiting import TIMEOUT, until


class Routes:
    """It asks as the page does, and remembers the dialog that it opened last."""

    def __init__(self, rig):
        self._client = httpx.Client(base_url=rig.url.partition("?")[0], trust_env=False, timeout=TIMEOUT)
        self._client.get(rig.url)
        self.close = self._client.close

    def post(self, endpoint, **payload):
        return self._client.post("/api/recall-tui", json={"endpoint": endpoint, "payload": payload}).json()

    def open(self, **fields):
        view = self.post("dialog", action="open", **{"kind": "recall", **fields})["value"]
        self.dialog = view["dialog"]
        return view

    def act(self, action, **fields):
        return self.post("dialog", action=action, dialog=self.dialog, **fields)["value"]

    def settings(self, action, **fields):
        return self.post("settings", action=action, **fields)["value"]


@pytest.fixture
def routes(dsh):
    with closing(Routes(dsh)) as routes:
        yield routes


def rows_of(view):
    return {row["text"]: row for row in view["manifest"]["rows"]}


def fact(view, label):
    return next(item["text"] for item in view["facts"] if item["label"] == label)


def git(command):
    return bash(f"git -c user.name=A -c user.email=a@example.invalid {command}")


def commits(workspace):
    return subprocess.check_output(["git", "log", "--format=%s"], cwd=workspace, text=True).split()


def test_only_the_shown_and_answered_plan_is_carried_out(dsh, workspace, routes):
    session = dsh.session(workspace)
    dsh.turn(session, "Set up", git("init -q"), bash("echo .env > .gitignore; echo old-secret > .env"))
    dsh.turn(session, "Commit", git("add ."), git("commit -qm first"))
    edit = bash("echo new-secret > .env; echo a > a.txt; echo b > b.txt")
    message = dsh.turn(session, "Edit", edit, git("commit -qm second --allow-empty"))
    (workspace / "mine.txt").write_text("by hand")
    act = routes.act

    first = routes.open(session=session, target=message.id)
    rows = rows_of(first)
    assert ".env" in rows and "secret" not in json.dumps(first)
    assert fact(first, "Git").startswith("Git stays as it is. It keeps the newer commits")
    assert act("confirm", revision=first["revision"])["state"] == "open"
    assert not routes.post("dialog", action="toggle", dialog=first["dialog"], row="b.txt")["ok"]

    for option in ("outside-keep", "git-restore", "keep-original"):
        act("choose", option=option)
    shown = act("toggle", row=rows["b.txt"]["id"])
    assert fact(shown, "Chat").endswith("The original is left as it is.")
    assert (fact(shown, "Files"), fact(shown, "Git")) == ("1 to delete, 1 to modify, 1 taken out", "Git goes back too.")
    assert act("confirm", revision=first["revision"])["state"] == "open"
    assert (workspace / "a.txt").exists()

    done = act("confirm", revision=shown["revision"], language="zh-CN")
    assert done["text"] == "已撤回，改动了 2 个文件"
    assert act("confirm", revision=shown["revision"])["operation"] == done["operation"]
    missing = routes.open(session=session, number="9")
    assert "from 1 to 3" in missing["problems"][0] and not missing["ready"]

    assert {path.name for path in workspace.iterdir()} == {".git", ".gitignore", ".env", "b.txt", "mine.txt"}
    assert (workspace / ".env").read_text() == "old-secret\n"
    assert not dsh.listed(session).archived
    assert commits(workspace) == ["first"]

    undo = routes.open(kind="undo", target=done["operation"])
    assert act("confirm", revision=undo["revision"])["text"] == "Undone, 2 files changed"
    assert commits(workspace) == ["second", "first"]


def test_the_undo_of_files_alone_names_its_message_and_offers_no_scope(dsh, workspace, routes):
    session = dsh.session(workspace)
    routes.open(session=session, target=dsh.turn(session, "Write it", write("a.txt", "a")).id)
    done = routes.act("confirm", revision=routes.act("choose", option="scope-files")["revision"])

    undo = routes.open(kind="undo", target=done["operation"])
    assert (undo["subject"], undo["choices"]) == ("Write it", [])
    assert routes.act("confirm", revision=undo["revision"])["text"] == "Undone, 1 file changed"


def test_moves_losses_and_guarded_files_are_shown_and_running_work_stops_only_if_agreed(dsh, workspace, routes):
    subprocess.run(["git", "init", "-q"], cwd=workspace, check=True)
    put(workspace, {".gitignore": "*.env\nnode_modules\n", "node_modules/x/i.js": "x", "old.txt": "one\n"})
    put(workspace, {"lib/a.py": "a\n", "lib/b.py": "b\n"})
    session, hold, act = dsh.session(workspace), Hold(), routes.act
    work = bash("mv old.txt new.txt; mv lib core; rm -r node_modules; echo key > new.env")
    message = dsh.message(session, dsh.send(session, "Reshuffle", work, hold, write("late.txt", "late")))
    until(hold.reached.is_set)

    view = routes.open(session=session, target=message.id)
    rows = rows_of(view)
    assert [(row["word"], name, row.get("tick")) for name, row in rows.items()] == [
        ("LOST", "node_modules", None),
        ("move", "core/ → lib/", "in"),
        ("move", "new.txt → old.txt", "in"),
        ("left", "new.env", "out"),
    ]
    assert view["warnings"][0].startswith("Lost: node_modules") and "still working" in view["warnings"][-1]
    assert act("confirm", revision=view["revision"])["state"] == "open" and dsh.listed(session).running

    inside = rows_of(act("fold", row=rows["core/ → lib/"]["id"]))
    act("toggle", row=inside["lib/a.py"]["id"])
    rows = rows_of(act("toggle", row=rows["new.env"]["id"]))
    assert [rows[name]["tick"] for name in ("core/ → lib/", "lib/a.py", "new.env")] == ["partly", "out", "in"]
    done = act("confirm", revision=act("choose", option="stop")["revision"])
    hold.release.set()

    assert done["text"] == "Recalled, 3 files changed"
    assert not dsh.listed(session).running and dsh.texts(done["session"]) == []
    left = {path.relative_to(workspace).as_posix() for path in workspace.rglob("*.*") if ".git" not in str(path)}
    assert left == {"old.txt", "core/a.py", "lib/b.py"}


def test_the_settings_tab_saves_and_deletes_only_what_it_has_shown(dsh, workspace, routes):
    session, shell, ask = dsh.session(workspace), Shell(dsh.home, workspace), routes.settings
    dsh.turn(session, "One", write("a.txt", "a"))
    own = next(row["id"] for row in ask("list")["rows"] if str(workspace).endswith(row["text"].lstrip("~")))

    assert ask("save", row=own, shown=ask("read", row=own)["text"], text="*.tmp")["text"] == "*.tmp\n"
    assert "has changed since you opened it" in ask("save", row=own, shown="", text="other")["problem"]
    assert "no longer stored" in ask("save", row=str(workspace), shown="", text="other")["problem"]

    question = ask("delete", row=own)["question"]
    message = dsh.turn(session, "Two", write("b.txt", "b"), write("c.tmp", "c"))
    again = ask("delete", row=own, shown=question["shown"])["question"]
    assert again["title"] != question["title"]
    assert [change["path"] for change in shell.json("preview", message.id)["changes"]] == ["b.txt"]

    assert ask("delete", row=own, shown=again["shown"])["status"] == f"Deleted {again['title'][7:-1]}."
    assert fact(routes.open(session=session), "Snapshot").startswith("None")
    dsh.turn(session, "Three", write("d.txt", "d"))
    assert list(rows_of(routes.open(session=session))) == ["d.txt"]
