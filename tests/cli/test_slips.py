"""A slip that makes a command do less than was meant is not passed over in silence."""

import pytest

from tests.support.shell import put
from tests.support.skips import ON_WINDOWS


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
    if ON_WINDOWS and typed.startswith("!./"):
        pytest.skip("Windows' Tab key writes this, so it is taken as a pattern there.")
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
