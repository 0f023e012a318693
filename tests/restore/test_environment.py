"""Programs that we start for the user, such as their editor, inherit our environment."""

import os


def test_a_snapshot_leaves_the_users_git_variables_in_the_environment(scanned, monkeypatch):
    for name in ("GIT_AUTHOR_NAME", "GIT_SSH_COMMAND", "GIT_INDEX_FILE"):
        monkeypatch.setenv(name, "theirs")
    before = dict(os.environ)
    assert set(scanned.stored(scanned.snapshot({"a": "a"}))) == {"a"}
    assert os.environ == before
