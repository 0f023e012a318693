from contextlib import closing

import pytest

from recall_tui.recall import exclusions
from recall_tui.recall.context import Context
from tests.support.shell import put, texts


@pytest.fixture
def context(offline, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, offline.env[variable])
    with closing(Context(offline.home)) as context:
        yield context


def left_out(shell):
    return {item["path"] for item in shell.json("snapshot")["skipped"]}


def test_adding_and_removing_keeps_comments(offline):
    put(offline.home.exclusions.parent, {"exclude.txt": "# mine\ndist/\n\n*.log"})

    offline.run("exclude", "add", "*.tmp", "dist/")
    offline.run("exclude", "remove", "*.log")

    assert offline.home.exclusions.read_text() == "# mine\ndist/\n\n*.tmp\n"
    assert [path.name for path in offline.home.exclusions.parent.iterdir()] == ["exclude.txt"]


def test_a_workspaces_own_patterns_stay_there_and_can_bring_a_file_in(offline, workspace, tmp_path):
    for folder in (workspace, tmp_path / "other"):
        put(folder, {".gitignore": "run.log\n", "run.log": "1", "big.csv": "1"})

    offline.run("exclude", "add", "--here", "!run.log", "*.csv")

    assert left_out(offline) == {"big.csv"}
    assert [item["path"] for item in offline.json("snapshot", tmp_path / "other")["skipped"]] == ["run.log"]


def test_excluding_a_path_never_gets_it_deleted(offline, workspace):
    name = offline.json("snapshot")["id"]
    put(workspace, {"data/a": "1", "b": "2"})
    offline.run("exclude", "add", "data/")

    assert offline.json("recall", name, "--yes")["skipped"] == [{"path": "data", "reason": "excluded"}]
    assert texts(workspace) == {"data/a": "1"}


@pytest.mark.parametrize("name", ["[x].txt", "a*", "#hash", "!bang", "back\\slash", "ends ", "new\nline", "中文?"])
def test_the_pattern_for_a_file_takes_out_that_file_alone(context, offline, workspace, name):
    put(workspace, dict.fromkeys([name, f"d/{name}", "x.txt", "ab", "ends", "中文字"], "1"))

    exclusions.add(context, None, [exclusions.pattern_for(name, "file")])

    assert left_out(offline) == {name}


def test_a_change_made_meanwhile_is_not_overwritten(context, offline):
    opened = exclusions.read(context, None)
    offline.run("exclude", "add", "theirs")

    with pytest.raises(exclusions.ChangedMeanwhile):
        exclusions.save(context, opened, "ours")
    assert offline.home.exclusions.read_text() == "theirs\n"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "gbk"])
def test_a_file_that_is_not_utf8_is_never_read_as_empty(offline, encoding):
    offline.home.exclusions.parent.mkdir(parents=True)
    offline.home.exclusions.write_bytes(saved := "秘密/\n".encode(encoding))

    for command in (["exclude", "add", "x"], ["exclude", "list"]):
        assert "not UTF-8" in offline.run(*command, code=1).err
    assert offline.home.exclusions.read_bytes() == saved


def test_a_change_keeps_the_files_bom_and_line_endings(offline):
    offline.home.exclusions.parent.mkdir(parents=True)
    offline.home.exclusions.write_bytes(b"\xef\xbb\xbf# mine\r\n")
    offline.run("exclude", "add", "dist/")
    assert offline.home.exclusions.read_bytes() == b"\xef\xbb\xbf# mine\r\ndist/\r\n"


def test_the_survey_counts_what_each_line_changes(context, workspace):
    files = {
        ".gitignore": ".env\n*.o\n",
        ".env": "12",
        "dist/a": "123",
        "dist/b.o": "1",
        "src/c.log": "1",
        "src/d": "1234",
    }
    put(workspace, files | {"node_modules/e.log": "1"})
    survey, text = exclusions.survey(context, str(workspace)), "# note\ndist/\n*.log\n!.env\nnothing\n!"

    assert survey.effects(text) == {1: (1, 3), 2: (1, 1), 3: (1, 2), 4: (0, 0), 5: (0, 0)}
    assert survey.largest_folders(text) == [("src", (1, 4))]
