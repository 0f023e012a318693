"""Projects on real files, with no DSH. Every store must pass `git fsck` when its test ends."""

import os

import pytest

from tests.restore.mounting import mounting
from tests.restore.project import Project
from tests.support.skips import ON_WINDOWS


def _project(tmp_path, monkeypatch, *, watched):
    project = Project(tmp_path, watched=watched)
    for name, value in project.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("GIT_CONFIG_GLOBAL", raising=False)
    monkeypatch.chdir(tmp_path)
    umask = os.umask(0o022)
    yield project
    os.umask(umask)
    project.close()
    project.fsck()


@pytest.fixture(params=["watched"] if ON_WINDOWS else ["watched", "scanned"])
def project(request, tmp_path, monkeypatch):
    """Runs the test with the watcher on, and with it off. Windows has none, so there the two differ little."""
    yield from _project(tmp_path, monkeypatch, watched=request.param == "watched")


@pytest.fixture
def watched(tmp_path, monkeypatch):
    yield from _project(tmp_path, monkeypatch, watched=True)


@pytest.fixture
def scanned(tmp_path, monkeypatch):
    yield from _project(tmp_path, monkeypatch, watched=False)


@pytest.fixture
def mounts(tmp_path):
    with mounting(tmp_path.resolve()) as mounts:
        yield mounts


@pytest.fixture
def unguarded(request):
    """For tests of git's rules and of what is not saved: the test's project leaves every ignored file out."""
    for name in {"project", "watched", "scanned"}.intersection(request.fixturenames):
        request.getfixturevalue(name).stop_guarding()
