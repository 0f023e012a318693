"""Settings, themes and keys. None of these needs DSH."""

import tomllib
from pathlib import Path

import pytest

from recall_tui import language
from recall_tui.dsh.install import install
from recall_tui.errors import RecallError
from recall_tui.locations import Home
from recall_tui.ui import keymap, themes
from recall_tui.ui.actions import ACTIONS, GROUPS
from scripts.key_table import PAGE, page

NOWHERE = "http://127.0.0.1:1"


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path / "dsh")
    install(home)
    home.make(home.themes)
    return home


async def test_the_screen_writes_the_file_and_a_bad_value_names_its_key(home, tui):
    async with tui(home, url=NOWHERE) as user:
        await user.press(",")
        await user.moves_to("gc_snapshots")
        await user.press("enter", "x", "enter")
        await user.sees("`gc_snapshots` has a bad value")
        await user.press("enter", "0", "enter")
        await user.sees("gc_snapshots 500")
        await user.moves_to("base_exclusions")
        await user.press("enter")
        await user.type("dist/\n")
        await user.press("ctrl+s")
        await user.sees("dist/ node_modules/")
        await user.moves_to("theme")
        await user.press("enter")
        await user.type("light\n")
        await user.sees("theme light")
        assert not user.app.current_theme.dark
        await user.press("down", "enter", "down", "down", "enter")
        await user.sees("设置")
        await user.press("escape")
        await user.sees("会话", "撤回")
    stored = {"theme": "light", "language": "zh-CN", "gc_snapshots": 500, "base_exclusions": ["dist/", "node_modules/"]}
    assert tomllib.loads(home.config.read_text()) == {"version": 1, **stored}


async def test_a_new_key_works_and_shows_in_the_footer(home, tui):
    home.config.write_text('keymap = { settings = "O" }')
    async with tui(home, url=NOWHERE) as user:
        await user.press("O")
        await user.moves_to("Go ahead confirm")
        await user.press("enter", "backspace", "R", "enter")
        await user.sees("both have the key R")
        await user.moves_to("under the cursor recall")
        await user.press("enter", "backspace", "z", "enter")
        await user.sees("recall z")
        await user.press("escape")
        await user.sees("z Recall")
        await user.press("z")
        await user.sees("There is no message to recall.")
    assert tomllib.loads(home.config.read_text())["keymap"] == {"settings": "O", "recall": "z"}


@pytest.mark.parametrize(
    ("config", "message"),
    [("gc_hours = -1", "`gc_hours`"), ('theme = "nope"', "no theme `nope`"), ('keymap = {fly = "z"}', "action `fly`")],
)
async def test_the_app_starts_on_a_bad_file_and_names_the_fault(home, tui, config, message):
    home.config.write_text(config)
    async with tui(home, url=NOWHERE) as user:
        await user.sees(message, "r Recall")


async def test_a_change_keeps_the_files_comments_and_mistakes(home, tui):
    home.config.write_text("# mine\nlater = 1\ngc_snapshots = 5  # often\n")
    async with tui(home, url=NOWHERE) as user:
        await user.press("comma")
        await user.moves_to("gc_snapshots")
        await user.press("enter", "0", "enter")
        await user.sees("gc_snapshots 50")
    assert home.config.read_text() == "# mine\nlater = 1\ngc_snapshots = 50  # often\n"


async def test_a_mistake_shows_for_as_long_as_it_lasts(home, tui):
    async with tui(home, url=NOWHERE) as user:
        await user.sees("Sessions")
        home.exclusions.parent.mkdir()
        home.exclusions.write_bytes(b"\xff")
        await user.sees("not UTF-8")
        home.exclusions.write_text("dist/")
        await user.no_longer_sees("not UTF-8")


async def test_a_users_theme_and_no_color(home, tui, monkeypatch):
    (home.themes / "mine.toml").write_bytes(b'\xef\xbb\xbfprimary = "#ff0000"\r\n[variables]\r\nmuted = "#fe0000"\r\n')
    home.config.write_text('theme = "mine"')
    async with tui(home, url=NOWHERE) as user:
        await user.sees("Sessions")
        assert "#fe0000" in user.app.export_screenshot()
    monkeypatch.setenv("NO_COLOR", "1")
    async with tui(home, url=NOWHERE) as user:
        await user.sees("Sessions")
        assert "#fe0000" not in user.app.export_screenshot()


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('primary = "reddish"', "`primary`"),
        ("dark = false", "`primary`"),
        ('primary = "red"\ncolour = "red"', "`colour`"),
        ('primary = "red"\n[variables]\ncursor = 3', "`cursor`"),
        ("primary = #fff", "not valid TOML"),
    ],
)
def test_a_bad_theme_names_its_fault(home, text, named):
    (home.themes / "bad.toml").write_text(text)
    with pytest.raises(RecallError, match=named):
        themes.load(home, "bad")


@pytest.mark.parametrize(
    ("name", "least"), [("dark", 4.5), ("light", 4.5), ("colour-blind", 4.5), ("high-contrast", 7)]
)
def test_shipped_themes_are_readable(home, name, least):
    def luminance(colour):
        linear = [(part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4) for part in colour.normalized]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    tones = themes.tones(themes.load(home, name))
    surface = tones["chosen"].color
    code = ("keyword", "string", "number", "function", "type", "comment", "muted", "good", "bad")
    for tone in [*tones, *(f"{line}+{tone}" for line in ("added", "removed") for tone in code)]:
        if (style := tones[tone]).color:
            darker, lighter = sorted(luminance(c.triplet) for c in (style.color, style.bgcolor or surface))
            assert lighter / darker >= least, tone


@pytest.mark.parametrize("keys", ["ctrl+b", "ctrl+m", "hyper+x", "", "r,,", "nonsense", "u"])
def test_a_key_that_cannot_work_is_refused(keys):
    with pytest.raises(RecallError, match="`recall`"):
        keymap.checked({"recall": keys})


async def test_a_keymap_from_before_an_action_existed_keeps_its_key(home, tui):
    assert ACTIONS.keys() >= keymap.FIRST_ACTIONS
    home.config.write_text(f'keymap = {{ recall = "{ACTIONS["start_dsh"].keys}" }}')
    async with tui(home, url=NOWHERE) as user:
        await user.sees("W Recall")
        await user.press("W")
        await user.sees("There is no message to recall.")


def test_the_default_keys_are_distinct_and_pass_through_tmux():
    assert len(ACTIONS) == sum(len(group.actions) for group in GROUPS.values())
    assert keymap.checked({name: action.keys for name, action in ACTIONS.items()}) == keymap.checked({})


def test_the_key_table_is_current():
    assert Path(PAGE).read_text(encoding="utf-8") == page(), "run scripts/key_table.py"


@pytest.mark.parametrize(("value", "expected"), [("zh_CN.UTF-8", "zh-CN"), ("en_GB.UTF-8", "en"), ("C", "en")])
def test_the_language_follows_the_locale(monkeypatch, value, expected):
    monkeypatch.setenv("LC_ALL", value)
    assert language.from_locale() == expected
