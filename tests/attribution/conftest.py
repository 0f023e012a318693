import pytest


@pytest.fixture(autouse=True)
def scratch_user(tmp_path, monkeypatch):
    """The user's own git settings and ignore rules must not reach a story."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.delenv("GIT_CONFIG_GLOBAL", raising=False)
