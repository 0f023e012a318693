"""Has a release live through a short history on a real DSH, and saves its home with the answers that it gives.

Run it as a script with that release's Python, and with its checkout on PYTHONPATH, whose tests have the rig:

    PYTHONPATH=RELEASE RELEASE/.venv/bin/python -P tests/formats/write_history.py version-1

DSH's own logs stay out of the sample. The tests make empty sessions with the same ids where they need them.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path

import psutil

from recall_tui.demo.script import Hold, bash, subagent, write
from tests.store.test_web_plugin import play, start_with_plugin
from tests.support.images import png
from tests.support.programs import NEWEST
from tests.support.rig import Rig
from tests.support.shell import Shell, put, texts
from tests.support.waiting import until

SCRATCH = Path("/tmp/recall-tui-sample")  # A fixed name says nothing of the machine, and the tests can replace it.
POEM = "".join(f"line {number}\n" for number in range(1, 10))
KILLED_RECALL = """
import os, runpy, sys
def kill(event, arguments):
    if event == "os.rename" and os.fsdecode(arguments[0]).endswith("/poem.txt"):
        os.kill(os.getpid(), 9)
sys.addaudithook(kill)
runpy.run_module("recall_tui", run_name="__main__")
"""


def replace(path, old, new):
    return bash(f"sed -i 's/^{old}$/{new}/' {path}")


def by_hand(path, old, new):
    path.write_text(path.read_text().replace(f"{old}\n", f"{new}\n"))


def import_from_the_web_plugin(shell):
    with closing(start_with_plugin(SCRATCH / "plugin", bridge=False)) as rig:
        _, message = play(rig, shell.folder, "With the plugin", "echo early > early.txt")
        shutil.copytree(rig.home.exclusions.parent, shell.home.exclusions.parent)
    assert shell.json("store", "import") == {"imported": 1}
    shutil.rmtree(shell.home.exclusions.parent)
    return message.id


def converse(rig, shell):
    """Returns the messages by name."""
    folder, messages = shell.folder, {}
    one, two = rig.session(folder), rig.session(folder)

    def settle():
        until(lambda: not rig.client.activity())
        shell.run("preview", messages["first"], code=None)  # It is answered after the snapshot of the turn's end.

    def turn(name, session, *script, **options):
        messages[name] = rig.turn(session, f"The {name} message", *script, **options).id
        settle()

    turn("first", one, replace("poem.txt", "line 1", "first"), replace("clash.txt", "line 5", "first"))
    by_hand(folder / "poem.txt", "line 9", "by hand")
    by_hand(folder / "clash.txt", "first", "by hand")
    rig.model.on("Side task", write("side.txt", "subagent\n"))
    turn("delegating", one, subagent("Side task"), bash("chmod +x clash.txt; ln -s poem.txt link"))
    turn("other", two, write("other.txt", "two\n"), replace("poem.txt", "line 7", "other"))

    hold = Hold()
    opening = rig.send(one, "The opening message", write("opening.txt", "one\n"), hold, bash("true"))
    hold.reached.wait()
    messages["overlapping"] = rig.turn(two, "The overlapping message", write("overlap.txt", "two\n")).id
    steered = rig.send(one, "The steered message", write("目录/steered.txt", "one\n"), steer=True)
    hold.release.set()
    messages |= {"opening": rig.message(one, opening).id, "steered": rig.message(one, steered).id}
    settle()
    shell.run("snapshot")

    [recorder] = (child for child in psutil.Process(rig.process.pid).children() if "record" in child.cmdline())
    recorder.suspend()
    hold = Hold()
    late = rig.send(one, "The late message", write("late.txt", "one\n"), hold, write("later.txt", "one\n"))
    hold.reached.wait()
    recorder.resume()
    messages["late"] = rig.message(one, late).id
    shell.run("preview", messages["first"])  # After it, only the late status makes `later.txt` outside.
    hold.release.set()
    settle()
    put(shell.home.root, {"config.toml": "max_files = 1\n"})
    put(folder, {"notes/mine.txt": "by hand\n"})
    turn("failed", one, write("failed.txt", "one\n"))
    (shell.home.root / "config.toml").unlink()
    turn("deleted", one, bash("rm early.txt"))
    shell.run("store", "delete", messages["deleted"], "--yes")

    put(folder, {"notes/more.txt": "by hand\n"})
    turn("undone", one, replace("poem.txt", "line 3", "undone"))
    shell.run("recall", messages["undone"], "--yes")
    shell.run("undo", "--yes")
    by_hand(folder / "notes/more.txt", "by hand", "by hand again")
    turn("illustrated", one, write("mockup.txt", "one\n"), images=[png()])
    fork = shell.json("recall", messages["illustrated"], "--yes")["session"]
    turn("forked", fork, replace("poem.txt", "line 5", "forked"), bash("rm side.txt"))
    by_hand(folder / "poem.txt", "first", "by hand at the top")
    shell.run("recall", messages["forked"], "--yes", "--scope", "files", "--outside", "keep")
    turn("chat only", two, write("last.txt", "two\n"))
    shell.run("recall", messages["chat only"], "--yes", "--scope", "chat")
    turn("last", fork, replace("poem.txt", "line 4", "last"))

    logs = [shell.json("log", session)["messages"] for session in (one, two, fork)]
    statuses = {message["id"]: message["status"] for log in logs for message in log}
    odd = {name: statuses[message] for name, message in messages.items() if statuses[message] != "exact"}
    assert odd == {"late": "late", "failed": "failed", "deleted": "none"}, odd
    assert [message.id for message in rig.client.transcript(one).messages if message.steered] == [messages["steered"]]
    return messages


def leave_a_notice(shell, message):
    """A recorder rolls a killed recall back, and has nobody to tell."""
    words = ["recall", message, "--yes", "--scope", "files"]
    assert subprocess.run([sys.executable, "-c", KILLED_RECALL, *words], env=shell.env).returncode == -9
    with shell.recorder() as recorder:
        assert recorder.ask("open")["status"] == "ok"


def live():
    project = SCRATCH / "project"
    put(project, {"poem.txt": POEM, "clash.txt": POEM, "目录/private": "secret\n"})
    (project / "目录/private").chmod(0o600)
    environment = {"DSH_RECALL_TIMEOUT_MS": "4000", "PYTHONDONTWRITEBYTECODE": "1"}
    with closing(Rig(NEWEST, SCRATCH, environment=environment)) as rig:
        shell = Shell(rig.home, project)
        messages = {"imported": import_from_the_web_plugin(shell)}
        messages |= converse(rig.start(), shell)
        rig.stop()
    shutil.rmtree(shell.home.run)
    leave_a_notice(shell, messages["last"])
    return shell, messages


def save(shell, sample):
    def without_owner(member):
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return member

    with tarfile.open(sample, "w:gz") as tar:
        for part in [shell.folder, *(shell.home.root / name for name in ("stores", "drafts", "handover"))]:
            tar.add(part, part.relative_to(SCRATCH), filter=without_owner)
        tar.add(shell.home.root / "errors.json", "dsh/recall-tui/errors.json", filter=without_owner)


def answers(shell, messages, sample):
    """Each question goes to a fresh copy of the sample."""

    def ask(*words):
        for part in (shell.folder, shell.home.dsh):
            shutil.rmtree(part)
        subprocess.run(["tar", "--extract", "--file", sample], cwd=SCRATCH, check=True)
        done = shell.run(*words, "--json", code=None)
        return json.loads(done.out) if done.returncode == 0 else done.returncode, done.err

    def files():
        found = {path: (shell.folder / path).lstat().st_mode for path in texts(shell.folder)}
        return {path: [oct(mode), (shell.folder / path).read_text()] for path, mode in sorted(found.items())}

    def restore(*words):
        """The files are given by their place in `states`, since many restores lead to the same ones."""
        result, _ = ask(*words, "--yes", "--scope", "files")
        if (state := files()) not in states:
            states.append(state)
        return {"exit": result if isinstance(result, int) else 0, "state": states.index(state)}

    def both_ways(question, *words):
        return {way: question(*words, "--outside", way) for way in ("revert", "keep")}

    history, notice = ask("history")
    states, [store] = [files()], shell.home.stores.iterdir()
    snapshots = subprocess.check_output(["git", "-C", store / "git", "tag"], text=True).split()
    drafts = {path.parent.name: json.loads(path.read_text())["blocks"] for path in shell.home.drafts.glob("*/*.json")}
    targets = [*messages.values(), *snapshots]
    return {
        "messages": messages,
        "snapshots": snapshots,
        "notice": notice.strip(),
        "history": history["operations"],
        "drafts": drafts,
        "preview": {target: both_ways(lambda *words: ask(*words)[0], "preview", target) for target in targets},
        "recall": {snapshot: both_ways(restore, "recall", snapshot) for snapshot in snapshots},
        "undo": {row["operation"]: both_ways(restore, "undo", row["operation"]) for row in history["operations"]},
        "states": states,
    }


if __name__ == "__main__":
    os.umask(0o022)
    sample = Path(__file__).resolve().parent / "histories" / f"{sys.argv[1]}.tar.gz"
    SCRATCH.mkdir()
    try:
        shell, messages = live()
        save(shell, sample)
        text = json.dumps(answers(shell, messages, sample), ensure_ascii=False, separators=(",", ":"))
        sample.with_name(f"{sys.argv[1]}.json").write_text(f"{text}\n", encoding="utf-8")
    finally:
        shutil.rmtree(SCRATCH)
