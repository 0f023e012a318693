"""A slip that makes a command do less than was meant is not passed over in silence."""

import pytest

from recall_tui.recall import drafts
from recall_tui.recall.context import Context
from tests.support.shell import Shell, put


@pytest.mark.parametrize("command", [["preview", "--path"], ["diff"], ["recall", "--yes", "--path"]])
def test_a_mistyped_path_is_named(offline, workspace, command):
    put(workspace, {"src/gone": "1", "src/same": "1", "old/a": "1"})
    name = offline.json("snapshot")["id"]
    for path in ("src/gone", "old/a"):
        (workspace / path).unlink()
    (workspace / "old").rmdir()
    first, *rest = command

    assert "There is no src/gnoe" in offline.run(first, name, *rest, "src/gnoe").err
    assert "There is no src/src/gone" in offline.run(first, name, *rest, "src/gone", cwd=workspace / "src").err
    for path in ("src/gone", "src/same", "old", "."):
        assert offline.run(first, name, *rest, path).err == ""


@pytest.mark.parametrize(
    ("typed", "meant"), [("../data/", "/data/"), ("{root}/data", "/data"), ("!./a.key", "!/src/a.key")]
)
def test_a_path_given_as_a_pattern_is_said_to_match_nothing(offline, workspace, typed, meant):
    put(workspace, {"src/a.key": "1", "data/b": "1"})
    offline.run("snapshot")

    said = offline.run("exclude", "add", typed.format(root=workspace.as_posix()), cwd=workspace / "src").err

    assert "matches nothing" in said and said.split()[-1] == meant
    assert offline.run("exclude", "add", meant, ".env", "/.cache/", "/tmp").err == ""


def test_a_snapshot_of_a_subfolder_says_that_it_lacks_the_rest(offline, workspace):
    put(workspace, {"src/a": "1"})
    assert offline.run("snapshot").err == ""

    assert f"not the rest of {workspace}" in offline.run("snapshot", cwd=workspace / "src").err
    assert offline.run("snapshot").err == ""


def test_a_number_from_the_screen_is_not_taken_for_the_start_of_an_id(offline, workspace):
    with offline.recorder() as recorder:
        recorder.ask("message", message="42a1-another-message")
    put(workspace, {"a": "1"})

    for command in (["recall", "--scope", "files", "--outside", "revert"], ["store", "delete"]):
        for number in ("42", "4", "4.8", "#4"):
            assert "not an id" in offline.run(*command, number, "--yes", code=2).err

    assert offline.actions("preview", "42a1") == {"a": "delete"}
    offline.run("snapshot", "--name", "42")
    assert offline.actions("preview", "42") == {}


def test_deleting_by_name_spares_the_snapshot_whose_id_starts_so(offline):
    other = offline.json("snapshot")["id"]
    offline.run("snapshot", "--name", other[:6])

    offline.run("store", "delete", other[:6], "--yes")

    assert [row["id"] for row in offline.json("snapshots")["snapshots"]] == [other]


def test_an_empty_text_that_cannot_be_sent_leaves_the_draft(dsh, workspace):
    session, context = dsh.session(workspace), Context(dsh.home)
    drafts.set_text(context, drafts.load(context, session), "Long in the making")

    refused = Shell(dsh.home, workspace).run("send", session, "--text", "", code=None)

    kept = drafts.load(context, session).text
    context.close()
    assert (kept, refused.returncode) == ("Long in the making", 2)
