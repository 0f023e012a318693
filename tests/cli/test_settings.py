import tomllib

import pytest

from recall_tui import settings
from recall_tui.errors import RecallError
from recall_tui.locations import Home
from recall_tui.settings import Settings, schema

CLEAN = 'theme = "light"\ngc_hours = 0.5\nbase_exclusions = ["输出/"]\n[keymap]\nrecall = "R"\n'
WANTED = Settings(theme="light", gc_hours=0.5, base_exclusions=("输出/",), keymap={"recall": "R"})


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path)
    home.make(home.root)
    return home


def read(home, text):
    home.config.write_bytes(text if isinstance(text, bytes) else text.encode())
    chosen, mistakes, _ = settings.read(home)
    return chosen, " ".join(map(str, mistakes))


@pytest.mark.parametrize(
    "saved", [CLEAN, "\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", "\r"), f"\n\n{CLEAN} \t"]
)
def test_the_file_reads_the_same_however_it_was_saved(home, saved):
    assert read(home, saved) == (WANTED, "")


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        *((f'language = "{name}"', {"language": "zh-CN"}) for name in ("zh", "zh_CN", "ZH-cn", "zh_CN.UTF-8", "中文")),
        *((f'language = "{name}"', {"language": "en"}) for name in ("EN", "en_US", "English")),
        ('Max-Files = "1000"', {"max_files": 1000}),
        ("max_files = 1e3", {"max_files": 1000}),
        ('base_exclusions = "dist/"', {"base_exclusions": ("dist/",)}),
        ('keymap.recall = ["r", "f5"]', {"keymap": {"recall": "r,f5"}}),
    ],
)
def test_usual_spellings_are_accepted(home, line, wanted):
    assert read(home, line) == (Settings(**wanted), "")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("gc_snapshots = 0", "gc_snapshots"),
        ("gc_snapshots = 1.5", "gc_snapshots"),
        ("max_file_mib = true", "max_file_mib"),
        ("max_file_mib = nan", "max_file_mib"),
        ('base_exclusions = "dist/, build/"', "base_exclusions"),
        ('base_exclusions = ["a\\u0000"]', "base_exclusions"),
        ("keymap = 3", "keymap"),
        ("them = 1", "`them`"),
        ("theme = dark", "line 1"),
        ("version = 2", "newer"),
        ('version = "one"', "`version`"),
        ("a = " + "[" * 5000, "not valid TOML"),
        ("max_files = " + "9" * 5000, "not valid TOML"),
    ],
    ids=lambda value: value[:40],
)
def test_a_mistake_is_named_and_the_default_applies(home, text, cause):
    chosen, mistakes = read(home, text + "\n")
    assert chosen == Settings() and cause in mistakes


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ('["输出/"]', "3"),
        ('["输出/"]', '["输出/"'),
        ("base_exclusions", "base_exclusion"),
        ("0.5", "half"),
        ('"R"', "7"),
        ("[keymap]", "[keymap"),
        (CLEAN, "\0"),
    ],
)
def test_the_last_good_value_outlives_a_mistake(home, good, bad):
    read(home, CLEAN)
    for _ in range(2):
        chosen, mistakes = read(home, CLEAN.replace(good, bad))
        assert chosen == WANTED and mistakes
    assert read(home, "") == (Settings(), "")


@pytest.mark.parametrize(
    "text",
    [
        'language = zh\nmax_files = 7\nbase_exclusions = [\n  "秘密/",\n  "!.env",\n]\n'.encode(),
        'max_files = 7\nbase_exclusions = ["秘密/", "!.env"]\n'.encode("gbk"),
        'max_files = 7\nbase_exclusions = ["秘密/", "!.env"]\n'.encode("utf-16"),
        'max_files = 7\nbase_exclusions = ["秘密/", 3, "!.env"]\n'.encode(),
    ],
)
def test_what_is_sound_in_a_damaged_file_applies_but_brings_nothing_in(home, text):
    chosen, mistakes = read(home, text)
    assert chosen == Settings(max_files=7, base_exclusions=("node_modules/", "秘密/")) and mistakes


def test_a_setting_appended_below_the_keymap_applies_and_is_named(home):
    chosen, mistakes = read(home, CLEAN + "max_files = 7\n")
    assert chosen == WANTED._replace(max_files=7) and "above [keymap]" in mistakes


@pytest.mark.parametrize("text", ["max_files = false", "max_files = off", "max_file = 9"])
def test_a_setting_can_have_a_safe_value_in_place_of_its_last_good_one(home, monkeypatch, text):
    monkeypatch.setitem(schema.RULES, "max_files", schema.RULES["max_files"]._replace(fallback=lambda *_: 1))
    assert read(home, "max_files = 9")[0].max_files == 9
    assert read(home, text)[0].max_files == 1


def test_the_web_plugins_variables_outrank_the_file(monkeypatch):
    monkeypatch.setenv("DSH_RECALL_GC_SNAPS", "7")
    assert settings.environment_mistakes() == []
    monkeypatch.setenv("DSH_RECALL_GC_HOURS", "soon")
    assert settings.with_environment(WANTED) == WANTED._replace(gc_snapshots=7)
    assert ["DSH_RECALL_GC_HOURS" in str(mistake) for mistake in settings.environment_mistakes()] == [True]


def test_what_is_saved_loads(home):
    settings.save(home, WANTED._asdict())
    assert settings.read(home) == (WANTED, [], False)


WRITTEN = """\
# My settings
from_the_future = { a = 1 }
Max-Files = 9  # small on purpose
gc_hours = -1
base_exclusions = [
    "dist/",  # built
    "old/",
    '*.log',  # noise
]

[keymap]  # mine
undo = "U"  # shifted
search = "F"
"""


@pytest.mark.parametrize(("start", "ending"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_saving_changes_only_what_was_asked(home, start, ending):
    home.config.write_bytes((start + WRITTEN.replace("\n", ending)).encode())
    patterns, keymap = ["dist/", "*.log", "tmp/"], {"undo": "Z", "recall": "z"}
    settings.save(home, {"max_files": "12", "theme": "light", "base_exclusions": patterns, "keymap": keymap})
    edits = {"= 9 ": "= 12 ", '    "old/",\n': "", "noise\n]\n": 'noise\n    "tmp/",\n]\ntheme = "light"\n'}
    edits |= {'"U"': '"Z"', 'search = "F"': 'recall = "z"'}
    wanted = WRITTEN
    for old, new in edits.items():
        wanted = wanted.replace(old, new)
    assert home.config.read_bytes() == (start + wanted.replace("\n", ending)).encode()


@pytest.mark.parametrize(
    "text", ['keymap.undo = "U"', 'keymap = { undo = "U" }', "# only this", '[keymap]\nundo = "U"\n[other]', "keymap=3"]
)
def test_saving_works_on_any_form_of_the_file(home, text):
    home.config.write_text(text)
    changes = {"keymap": {"undo": "U", "recall": "z"}, "theme": "light"}
    settings.save(home, changes)
    assert tomllib.loads(home.config.read_text()) == tomllib.loads(text) | changes


def test_saving_keys_keeps_what_else_stands_under_the_keymap(home):
    home.config.write_text('[keymap]\nundo = 3\nbase_exclusions = "a/"\n')
    settings.save(home, {"keymap": {"recall": "z"}})
    assert tomllib.loads(home.config.read_text())["keymap"] == {"undo": 3, "base_exclusions": "a/", "recall": "z"}


@pytest.mark.parametrize("content", [b"theme = dark", b"version = 2", "# 注释".encode("gbk")])
def test_a_file_that_cannot_be_understood_is_not_written_over(home, content):
    home.config.write_bytes(content)
    with pytest.raises(RecallError, match=r"config\.toml"):
        settings.save(home, {"theme": "light"})
    assert home.config.read_bytes() == content
