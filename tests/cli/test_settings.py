import pytest

from recall_tui import settings
from recall_tui.errors import RecallError
from recall_tui.locations import Home

CLEAN = 'theme = "light"\ngc_hours = 0.5\nbase_exclusions = ["输出/"]\n[keymap]\nrecall = "R"\n'
WANTED = settings.Settings(theme="light", gc_hours=0.5, base_exclusions=("输出/",), keymap={"recall": "R"})


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path)
    home.make(home.root)
    return home


@pytest.mark.parametrize(
    "saved", [CLEAN, "\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", "\r"), f"\n\n{CLEAN} \t"]
)
def test_the_file_reads_the_same_however_it_was_saved(home, saved):
    home.config.write_bytes(saved.encode())
    assert settings.load(home) == WANTED


def test_what_is_saved_loads(home):
    settings.save(home, WANTED)
    assert settings.load(home) == WANTED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("gc_snapshots = 0", "gc_snapshots"),
        ("max_file_mib = true", "max_file_mib"),
        ('base_exclusions = "dist/"', "base_exclusions"),
        ("them = 1", "`them`"),
        ("theme = dark", "line 1"),
        ("version = 2", "newer"),
    ],
)
def test_a_bad_file_names_the_cause(home, text, cause):
    home.config.write_text(text + "\n")
    with pytest.raises(RecallError, match=cause):
        settings.load(home)


def test_the_web_plugins_variables_outrank_the_file(monkeypatch):
    monkeypatch.setenv("DSH_RECALL_GC_SNAPS", "7")
    assert settings.with_environment(WANTED) == WANTED._replace(gc_snapshots=7)
    monkeypatch.setenv("DSH_RECALL_GC_HOURS", "soon")
    with pytest.raises(RecallError, match="DSH_RECALL_GC_HOURS"):
        settings.with_environment(WANTED)
