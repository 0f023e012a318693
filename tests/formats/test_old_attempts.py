"""A history that an earlier release wrote has its attempts too."""


def test_the_attempts_are_found_without_dsh(history):
    messages = history.answers["messages"]

    found = history.run("attempts", messages["illustrated"]).data["attempts"]

    assert [(row["message"], row["text"], row["current"]) for row in found] == [
        (messages["illustrated"], "The illustrated message", False),
        (messages["forked"], "", True),
    ]
    assert history.run("attempts", messages["forked"]).data["attempts"] == found
    assert [row["session"] for row in history.run("attempts", messages["first"]).data["attempts"]] == [
        found[1]["session"]
    ]


def test_a_switch_brings_back_the_files_that_a_recall_of_that_release_left(history):
    old, new = history.run("attempts", history.answers["messages"]["illustrated"]).data["attempts"]
    before = history.files()
    differing = history.run("diff", "now", "--to", old["end"]).data["changes"]

    switched = history.run("switch", old["session"], "--yes", "--scope", "files", "--outside", "revert").data

    assert [change["path"] for change in switched["changes"]] == [change["path"] for change in differing]
    assert {change["path"]: change["outside"] for change in switched["changes"]}["mockup.txt"] is False
    assert history.files()["mockup.txt"][1] == "one\n"
    assert history.run("switch", new["session"], "--yes", "--scope", "files", "--outside", "revert").exit == 0
    assert history.files() == before
