"""Named snapshots on the command line."""

from tests.support.shell import put, texts


def test_a_name_is_a_target_and_means_the_newest_snapshot_of_this_workspace(offline, workspace, tmp_path):
    def take(text, *words, folder=workspace):
        put(folder, {"a.txt": text})
        return offline.json("snapshot", folder, *words)["id"]

    first, unnamed = take("first", "--name", "能用的 one"), take("second")
    put(workspace, {"a.txt": "third"})
    assert first in offline.run("snapshot", "--name", "能用的 one").err
    rows = offline.json("snapshots")["snapshots"]
    assert [row["name"] for row in rows] == ["能用的 one", None, "能用的 one"]
    assert [row["id"] for row in rows[:2]] == [first, unnamed]
    assert rows[0]["time"] < rows[2]["time"]

    other = tmp_path.resolve() / "other"
    take("theirs", "--name", "能用的 one", folder=other)
    only_there = take("theirs", "--name", "there", folder=other)
    take("hex", "--name", first[:6])
    take("decoy", "--name", unnamed)
    for target, text in [("能用的 one", "third"), (first[:6], "hex"), (unnamed, "second")]:
        offline.run("recall", target, "--yes")
        assert texts(workspace) == {"a.txt": text}

    assert only_there in offline.run("recall", "there", "--yes", code=2).err
    assert str(other) in offline.run("preview", "能用的 one", cwd=tmp_path, code=2).err
    assert offline.json("preview", "there", cwd=tmp_path)["changes"] == []
    for name in ("", " ", "two\nlines", "x" * 101):
        assert "one line of 1 to 100" in offline.run("snapshot", "--name", name, code=2).err
    assert len(offline.json("snapshots", "--all")["snapshots"]) == 7
