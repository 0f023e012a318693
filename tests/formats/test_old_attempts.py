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
