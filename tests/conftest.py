"""Fixtures for tests against a real DSH. Each is a `tests.support.rig.Rig` with the bridge installed.

    def test_it(dsh, workspace):
        session = dsh.session(workspace)
        message = dsh.turn(session, "Add a file", write("a.txt", "one"), bash("rm b.txt"), images=[png()])

The steps of a script are in `recall_tui.demo.script`. With RECALL_TUI_NO_SKIPS=1, a skipped test fails, unless
`windows/skipped.toml` lists it.
"""

import compileall
import os
import tempfile
from pathlib import Path

import pytest

import recall_tui
from recall_tui import language
from recall_tui.locations import Home
from tests.support import skips
from tests.support.faults import FaultyRelay
from tests.support.programs import MIDDLE, NEWEST, OLDEST, VERSIONS
from tests.support.rig import Rig
from tests.support.shell import Shell
from tests.support.terminal import Tmux

pytest.register_assert_rewrite("tests.restore.project")


@pytest.fixture
def workspace(tmp_path):
    """An empty project folder."""
    folder = tmp_path.resolve() / "project"
    folder.mkdir()
    return folder


@pytest.fixture
def offline(tmp_path, workspace):
    """The command line in the workspace, with a DSH home of its own and no DSH."""
    return Shell(Home(tmp_path / "dsh"), workspace)


@pytest.fixture
def tmux():
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        server = Tmux(Path(folder))
        yield server
        server("kill-server")


@pytest.fixture(scope="session")
def shared_rigs(tmp_path_factory):
    rigs = {}

    def running(version):
        if version not in rigs:
            rigs[version] = Rig(version, tmp_path_factory.mktemp("dsh")).start()
        return rigs[version]

    yield running
    for rig in rigs.values():
        rig.close()


@pytest.fixture
def dsh(shared_rigs):
    """The newest DSH. Other tests share it: leave it running, and expect their sessions in its list."""
    rig = shared_rigs(NEWEST)
    yield rig
    rig.model.reset()


@pytest.fixture
def relay(dsh):
    """In front of `dsh`, to corrupt chosen replies."""
    with FaultyRelay(dsh) as relay:
        yield relay


@pytest.fixture(params=VERSIONS)
def dsh_version(request):
    """Runs the test once for each supported release."""
    return request.param


@pytest.fixture
def any_dsh(shared_rigs, dsh_version):
    """Like `dsh`, once for each supported release."""
    rig = shared_rigs(dsh_version)
    yield rig
    rig.model.reset()


@pytest.fixture
def start_dsh(tmp_path_factory):
    """Starts a DSH for this test alone: `start_dsh(version, bridge=False, patch=[...], environment={...})`.

    `beside=rig` makes it a second process on that rig's home. With `start=False`, call `start()` yourself.
    """
    rigs = []

    def make(version=NEWEST, *, beside=None, start=True, **options):
        if beside:
            rigs.append(Rig(beside.version, beside.process.folder, bridge=False, model=beside.model, **options))
        else:
            rigs.append(Rig(version, tmp_path_factory.mktemp("dsh"), **options))
        return rigs[-1].start() if start else rigs[-1]

    yield make
    for rig in reversed(rigs):
        rig.close()


@pytest.fixture
def private_dsh(start_dsh):
    """The newest DSH on a home of its own, for a test that kills it or changes its settings."""
    return start_dsh()


def pytest_sessionstart():
    """The tests start the command thousands of times. Under PYTHONDONTWRITEBYTECODE each start would compile it."""
    compileall.compile_dir(Path(recall_tui.__file__).parent, quiet=2)
    if language.from_locale() != "en":  # The tests read the commands' English.
        os.environ["LC_ALL"] = "C.UTF-8"


def pytest_addoption(parser):
    summary = "run only the tests that windows/skipped.toml lists, as is always done on Windows"
    parser.addoption("--portable", action="store_true", default=skips.ON_WINDOWS, help=summary)


def _is_portable_run(config):
    return config.getoption("portable") and config.args_source is not pytest.Config.ArgsSource.ARGS


def pytest_ignore_collect(collection_path, config):
    return (_is_portable_run(config) and skips.is_unported(collection_path)) or None


class _SkippedFile(pytest.Module):
    def collect(self):
        pytest.skip(skips.reason_to_skip(self.nodeid))


def pytest_pycollect_makemodule(module_path, parent):
    file = _SkippedFile.from_parent(parent, path=module_path)
    return file if skips.reason_to_skip(file.nodeid) else None


@pytest.hookimpl(tryfirst=True)  # `-m` must see the markers that are added here.
def pytest_collection_modifyitems(config, items):
    if _is_portable_run(config):
        config.hook.pytest_deselected(items=[item for item in items if not skips.is_listed(item.nodeid)])
        items[:] = [item for item in items if skips.is_listed(item.nodeid)]
    for item in items:
        if reason := skips.reason_to_skip(item.nodeid):
            item.add_marker(pytest.mark.skip(reason))
        if item.get_closest_marker("slow") or OLDEST in item.name or MIDDLE in item.name:
            item.add_marker(pytest.mark.thorough)
    items.sort(key=lambda item: item.get_closest_marker("slow") is None)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped((yield))


def _fail_if_skipped(report):
    allowed = hasattr(report, "wasxfail") or skips.reason_to_skip(report.nodeid)
    if report.skipped and not allowed and os.environ.get("RECALL_TUI_NO_SKIPS") == "1":
        report.outcome = "failed"
        report.longrepr = f"RECALL_TUI_NO_SKIPS=1 forbids this skip. {report.longrepr[2]}"
    return report
