"""`config.toml`, one setting or key to a row. Each change is checked and saved at once."""

from collections.abc import Callable
from typing import NamedTuple

from textual import on
from textual.app import ComposeResult

from recall_tui import settings
from recall_tui.errors import RecallError
from recall_tui.language import tr
from recall_tui.settings import Settings
from recall_tui.ui import keymap, themes, wording
from recall_tui.ui.actions import ACTIONS, GROUPS
from recall_tui.ui.base_app import BaseApp
from recall_tui.ui.screens.dialogs import Choice, LinesPrompt, Picker, Prompt
from recall_tui.ui.screens.view import Page, View
from recall_tui.ui.text import Line, spread
from recall_tui.ui.widgets.lines import LineList


class Setting(NamedTuple):
    name: str  # This is its key in the file.
    meaning: str
    value: str
    is_key: bool = False


class SettingsList(LineList[Setting | str]):
    """A row that is a string is a heading."""

    def selectable(self, row: Setting | str) -> bool:
        return isinstance(row, Setting)

    def draw(self, row: Setting | str, width: int) -> Line:
        if isinstance(row, str):
            return [(row, "title")]
        meaning = spread([(f" {row.meaning}", "")], [(" ", "")], min(width - 36, 64))
        return spread([*meaning, (f"{row.name:19}", "muted"), (row.value, "key" if row.is_key else "info")], [], width)


class SettingsScreen(Page[None]):
    def __init__(self) -> None:
        super().__init__()
        self.list = SettingsList()

    def content(self) -> ComposeResult:
        yield self.list

    def on_mount(self) -> None:
        self.settings_changed()

    def settings_changed(self) -> None:
        values = self.app.settings._asdict() | {"base_exclusions": " ".join(self.app.settings.base_exclusions)}
        values["guard_ignored"] = str(self.app.settings.guard_ignored).lower()
        sections = {
            tr("Look"): {"theme": tr("Theme"), "language": tr("Language")},
            tr("Snapshots"): {
                "max_file_mib": tr("Largest file, in MiB"),
                "max_files": tr("Most files in a workspace"),
                "max_workspace_gib": tr("Largest workspace, in GiB"),
                "max_store_gib": tr("Largest store of a workspace, in GiB"),
                "keep_days": tr("Days to keep messages (0: for ever)"),
                "base_exclusions": tr("Always left out"),
                "guard_ignored": tr("Save ignored files and files outside"),
                "gc_snapshots": tr("Compact after this many snapshots"),
                "gc_hours": tr("Compact after this many hours"),
            },
        }
        rows: list[Setting | str] = []
        for heading, meanings in sections.items():
            rows += [heading, *(Setting(name, meaning, str(values[name])) for name, meaning in meanings.items())]
        for group in GROUPS.values():
            rows.append(f"{tr('Keys')} · {tr(group.title)}")
            for action in group.actions:
                keys = " ".join(map(keymap.shown, keymap.keys_for(action.id)))
                rows.append(Setting(action.id, tr(action.description), keys, is_key=True))
        self.show_title(tr("Settings"), wording.folder(str(self.app.context.home.config)))
        self.list.set_rows(rows)

    @on(LineList.Chosen)
    async def _edit(self) -> None:
        row, app = self.list.current, self.app
        assert isinstance(row, Setting)

        def store(parse: Callable[[str], object]) -> Callable[[str | None], None]:
            return lambda text: None if text is None else change(app, lambda _: {row.name: parse(text)})

        if row.is_key:
            how = tr("Keys for `{name}`, such as r,ctrl+r. Leave it empty for the default.", name=row.name)
            await app.push_screen(Prompt(row.meaning, how, ",".join(keymap.keys_for(row.name))), self._set_keys)
        elif row.name == "theme":
            await pick_theme(app)
        elif row.name == "language":
            names = {"auto": tr("Follow the locale"), "en": "English", "zh-CN": "简体中文"}
            choices = [Choice(code, names[code], code) for code in settings.LANGUAGES]
            await app.push_screen(Picker(row.meaning, choices, settings.LANGUAGES.index(row.value)), store(str))
        elif row.name == "guard_ignored":
            change(app, lambda stored: {row.name: not stored.guard_ignored})
        elif row.name == "base_exclusions":
            prompt = LinesPrompt(row.meaning, "\n".join(app.settings.base_exclusions))
            await app.push_screen(prompt, store(lambda text: tuple(filter(str.strip, text.splitlines()))))
        else:
            how = tr("`{name}` is {default} by default.", name=row.name, default=Settings._field_defaults[row.name])
            await app.push_screen(Prompt(row.meaning, how, row.value), store(str))

    def _set_keys(self, keys: str | None) -> None:
        row = self.list.current
        assert isinstance(row, Setting)

        def edited(stored: Settings) -> dict[str, object]:
            wanted = {name: written for name, written in stored.keymap.items() if name != row.name}
            wanted |= {row.name: keys} if keys and keys != ACTIONS[row.name].keys else {}
            keymap.checked(wanted)
            return {"keymap": wanted}

        if keys is not None:
            change(self.app, edited)


def change(app: BaseApp, edits: Callable[[Settings], dict[str, object]]) -> None:
    """Apply the edits to the file as it is now, so that nothing written there meanwhile is lost."""
    home = app.context.home

    def work() -> Settings:
        settings.save(home, edits(settings.load(home)))
        return settings.load(home)

    def saved(chosen: Settings) -> None:
        for problem in app.apply(chosen):
            app.report(problem)
        for screen in app.screen_stack:
            if isinstance(screen, View):
                screen.settings_changed()

    def failed(error: RecallError) -> None:
        app.apply(app.settings)
        app.report(error)

    app.requests.run(app, work, saved, failed)


async def pick_theme(app: BaseApp) -> None:
    paths = themes.available(app.context.home)

    def try_on(name: str) -> bool:
        try:
            app.apply_theme(themes.read(paths[name]))
        except RecallError as error:
            app.warn(wording.explain(error))
            return False
        return True

    def picked(name: str | None) -> None:
        if name and try_on(name):
            change(app, lambda _: {"theme": name})
        else:
            app.apply(app.settings)

    cursor = list(paths).index(app.theme) if app.theme in paths else 0
    await app.push_screen(Picker(tr("Theme"), [Choice(name, name) for name in paths], cursor, try_on), picked)
