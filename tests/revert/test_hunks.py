"""Single hunks of a recall or a revert."""

import json
import random
import re
import subprocess

import pytest

from recall_tui.recall import changes, preview
from recall_tui.recall.targets import find_target
from recall_tui.snapshots.model import HunkChoice, Selection
from tests.restore.disk import file
from tests.restore.project import actions, listed
from tests.revert.turns import begin, contents, numbered, offer, revert, turn

PAIRS = 40
WORDS = [b"a", b"b", b"", b"caf\xe9", b"\xff\xfe", b"lone\rreturn", b"@@ -1 +1 @@", b"\\ No newline", b"\x0c", b"--- a"]


def made_up_pair(chance):
    def line():
        return chance.choice([*WORDS, b"%d" % chance.randrange(1000)]) + chance.choice(endings)

    endings = chance.choice([[b"\n"], [b"\r\n"], [b"\n", b"\r\n"]])
    old = [line() for _ in range(chance.choice([0, 1, 30, 60, 60, 90]))]
    new = old[:]
    for _ in range(chance.randint(1, 5)):
        start = chance.choice([0, len(new), *chance.choices(range(len(new) + 1), k=4)])
        new[start : start + chance.randint(0, 2)] = [line() for _ in range(chance.randint(0, 3))]
    return [b"".join(lines)[: chance.choice([None, -1])] for lines in (old, new)]


def hunks_in(project, change):
    """Returns the patch's head, and then each hunk."""
    return re.split(rb"(?m)^(?=@@ )", changes.patch(project.context, str(project.root), [change]))


def applied_by_git(folder, files, patch, *options):
    folder.mkdir()
    for name, data in files.items():
        (folder / name).write_bytes(data)
    command = ["git", "apply", "--whitespace=nowarn", *options]
    subprocess.run(command, input=patch, cwd=folder, env={"GIT_CEILING_DIRECTORIES": str(folder.parent)}, check=True)
    return {name: (folder / name).read_bytes() for name in files}


def data(project):
    return {path: item.data for path, item in project.read().items()}


@pytest.mark.parametrize("kind", ["recall", "revert"])
def test_all_hunks_are_the_file_none_is_no_change_and_any_others_are_what_git_applies(scanned, kind):
    project, chance = scanned, random.Random(kind)
    pairs = {f"f{number}": pair for number in range(PAIRS) if len(set(pair := made_up_pair(chance))) == 2}
    old, new = ({name: pair[side] for name, pair in pairs.items()} for side in (0, 1))
    project.put({name: file(text) for name, text in old.items()})
    message = turn(project, {name: file(text) for name, text in new.items()})
    target = find_target(project.context, message, ask_dsh=False)
    work = changes.work_of(project.context, target.snapshot).files
    rows = work if kind == "revert" else preview.manifest(project.context, target).changes
    patches = {row.path: hunks_in(project, row) for row in rows}
    every = {path: range(1, len(parts)) for path, parts in patches.items()}

    def result_of(taken):
        if kind == "revert":
            chosen = [(path, number) for path, numbers in taken.items() for number in numbers]
            outcome = revert(project, message, chosen, only=tuple(dict(chosen)))
        else:
            hunks = tuple(HunkChoice(r, tuple(n for n in every[r.path] if n not in taken[r.path])) for r in rows)
            proposal = preview.propose_recall(project.context, target, "files", Selection(hunks=hunks))
            outcome = project.perform(proposal)
        result = data(project)
        assert set(actions(outcome.plan)) == {path for path in new if result[path] != new[path]}
        project.undo(outcome)
        return result

    assert result_of(every) == old
    if kind == "recall":
        assert result_of(dict.fromkeys(every, ())) == new
    some = {path: sorted(chance.sample(numbers, max(len(numbers) // 2, 1))) for path, numbers in every.items()}
    patch = b"".join(patches[path][number] for path, numbers in some.items() for number in [0, *numbers])
    expected = applied_by_git(project.scratch / "by git", new, patch, *["--reverse"] * (kind == "revert"))
    assert sum(expected[path] not in pairs[path] for path in pairs) > PAIRS // 4
    assert result_of(some) == expected


def test_hunks_count_as_in_show_whatever_has_happened_since(scanned):
    project = scanned
    project.put({"a:b.txt": numbered(), "other.txt": "old\n"})
    running = begin(project)
    running.step({"a:b.txt": numbered(n1="one", n20="two"), "other.txt": "new\n"})
    project.put({"a:b.txt": numbered(n1="one", n20="two", n25="mine")})
    running.step({"a:b.txt": numbered(n1="one", n20="two", n25="mine", n10="three")})
    assert "may yet change" in project.run("revert", running.id, "--hunk", "a:b.txt:1", "--yes").stderr
    running.end()
    turn(project, {"a:b.txt": numbered(n1="clash", n20="two", n25="mine", n10="three", n30="later")})
    shown = json.loads(project.run("show", running.id, "a:b.txt", "--json").stdout)["patch"]
    assert re.findall(r"(?m)^\+(\w+)$", shown) == ["one", "two", "three"]

    for hunk, complaint in {"a:b.txt:4": "its last is 3", "a:b.txt:0": "PATH:N", "none.txt:1": "no lines"}.items():
        done = project.run("revert", running.id, "--hunk", hunk, "--yes")
        assert (done.returncode, complaint in done.stderr) == (2, True), done.stderr
    assert listed(offer(project, running.id, [("a:b.txt", 1)]).proposal.plan) == {
        "a:b.txt": "conflicts with later work"
    }
    assert project.run("revert", running.id, "--hunk", "a:b.txt:3", "--yes").returncode == 0
    assert contents(project) == {
        "a:b.txt": numbered(n1="clash", n20="two", n25="mine", n30="later"),
        "other.txt": "new\n",
    }


def test_hunks_go_with_keep_and_never_apply_to_another_change_than_the_one_seen(scanned):
    project = scanned
    project.put({"a.txt": numbered()})
    target = find_target(project.context, turn(project, {"a.txt": numbered(n1="x", n30="y")}), ask_dsh=False)
    project.put({"a.txt": numbered(n1="x", n15="mine", n30="y")})

    def propose(outside, *hunks):
        return preview.propose_recall(project.context, target, "files", Selection(outside, hunks=hunks))

    choice, stale = HunkChoice(*propose("keep").plan.changes, (2,)), {"a.txt": "changed since its hunks were chosen"}
    assert listed(propose("revert", choice).plan) == stale
    outcome = project.perform(propose("keep", choice))
    assert contents(project) == {"a.txt": numbered(n15="mine", n30="y")}
    project.undo(outcome)
    project.put({"a.txt": numbered(n1="x", n8="new", n15="mine", n30="y")})
    plan = propose("keep", choice).plan
    assert (actions(plan), listed(plan)) == ({}, stale)
