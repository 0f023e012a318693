"""Turns that an earlier release recorded can be reverted."""

from tests.restore import disk


def test_every_turn_is_reverted_and_that_is_undone(history):
    original, reverted = disk.read(history.folder), 0
    for target in history.answers["preview"]:
        if (shown := history.run("show", target)).exit:
            continue
        reply = history.run("revert", target, "--outside", "keep", "--yes")
        assert reply.exit == 0, reply.complaints
        now = disk.read(history.folder)
        changed = {path for path in original | now if original.get(path) != now.get(path)}
        assert changed <= {change["path"] for change in shown.data["changes"]}
        reverted += bool(changed)
        assert history.run("undo", "--yes").exit == 0
        assert disk.read(history.folder) == original
    assert reverted > 2
