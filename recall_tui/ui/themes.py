"""Themes are TOML files with Textual's field names. The user's own outrank ours of the same name."""

import tomllib
from collections.abc import Mapping
from pathlib import Path

from rich.style import Style
from textual.color import Color, ColorParseError
from textual.theme import Theme

from recall_tui.errors import RecallError
from recall_tui.files import read_text
from recall_tui.locations import Home

_PACKAGE = Path(__file__).parent.parent
# The first is a checkout's folder, and the second is the wheel's.
_SHIPPED = (_PACKAGE.parent / "themes", _PACKAGE / "themes")
_COLOURS = {"primary", "secondary", "accent", "success", "warning", "error"}
_COLOURS |= {"foreground", "background", "surface", "panel", "boost"}
_SYNTAX = {"keyword": "accent", "string": "success", "number": "warning", "function": "primary", "type": "secondary"}


def available(home: Home) -> dict[str, Path]:
    return {path.stem: path for folder in (*_SHIPPED, home.themes) for path in sorted(folder.glob("*.toml"))}


def load(home: Home, name: str) -> Theme:
    paths = available(home)
    name = name if name in paths else name.lower().replace("_", "-").replace("color", "colour")
    if name not in paths:
        raise RecallError(
            "theme: there is no theme `{name}`.", "The themes are: {known}.", name=name, known=", ".join(paths)
        )
    return read(paths[name])


def default() -> Theme:
    return read(next(path for folder in reversed(_SHIPPED) for path in folder.glob("dark.toml")))


def read(path: Path) -> Theme:
    try:
        table = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise RecallError(
            "{path} is not valid TOML: {cause}.", "Correct that line.", path=str(path), cause=str(error)
        ) from error
    table.pop("name", None)
    dark, variables = table.pop("dark", True), table.pop("variables", {})
    faults = [key for key in table if key not in _COLOURS]
    faults += ["dark"] * (not isinstance(dark, bool)) + ["variables"] * (not isinstance(variables, dict))
    faults = faults or [key for key, value in {"primary": None, **table, **variables}.items() if not _is_colour(value)]
    if faults:
        raise RecallError(
            "{path}: `{key}` is missing, unknown or has a bad value.",
            'Write colours like this: primary = "#7aa2f7"',
            path=str(path),
            key=faults[0],
        )
    return Theme(path.stem, dark=dark, variables=variables, **table)


class Tones(dict[str, Style]):
    def __init__(self, styles: Mapping[str, Style], base: Style | None = None) -> None:
        super().__init__()
        self._styles, self._base = styles, base or Style()
        self._over: dict[Style, Tones] = {}

    def __missing__(self, name: str) -> Style:
        """In "string+strong", each tone is laid over the one before it."""
        self[name] = Style.combine([self._base, *(self._styles[part] for part in name.split("+"))])
        return self[name]

    def over(self, base: Style) -> "Tones":
        """Return the same tones, laid over that style. A screen of code has thousands of spans, so they are kept."""
        if base not in self._over:
            self._over[base] = Tones(self._styles, base)
        return self._over[base]


def tones(theme: Theme) -> Tones:
    """Return the styles that lines of text ask for by name."""
    colours = theme.to_color_system().generate()
    surface = Color.parse(colours["surface"])

    def colour(name: str, like: str = "", strength: float = 1) -> str:
        written = theme.variables.get(name) or colours[like or name]
        return surface.blend(Color.parse(written), 1 if name in theme.variables else strength).hex6

    def changed_word(name: str, like: str) -> Style:
        return Style(color=colour("foreground"), bgcolor=colour(name, like, 0.3), bold=True)

    muted = colour("muted", "foreground", 0.65)
    styles = {
        "": Style(),
        "strong": Style(bold=True),
        "emphasis": Style(italic=True),
        "underlined": Style(underline=True),
        "struck": Style(strike=True),
        "muted": Style(color=muted),
        "title": Style(color=colour("primary"), bold=True),
        "info": Style(color=colour("primary")),
        "key": Style(color=colour("accent"), bold=True),
        "accent": Style(color=colour("accent")),
        "good": Style(color=colour("success")),
        "warn": Style(color=colour("warning")),
        "bad": Style(color=colour("error")),
        "chosen": Style(color=surface.hex6, bgcolor=colour("primary"), bold=True),
        "cursor": Style(bgcolor=colour("cursor", "primary", 0.25), bold=True),
        "resting cursor": Style(bgcolor=colour("resting-cursor", "foreground", 0.08)),
        "added": Style(bgcolor=colour("diff-added", "success", 0.12)),
        "removed": Style(bgcolor=colour("diff-removed", "error", 0.12)),
        "added word": changed_word("diff-added-word", "success"),
        "removed word": changed_word("diff-removed-word", "error"),
        "comment": Style(color=colour("syntax-comment") if "syntax-comment" in theme.variables else muted),
    }
    return Tones(styles | {name: Style(color=colour(f"syntax-{name}", like)) for name, like in _SYNTAX.items()})


def _is_colour(value: object) -> bool:
    try:
        return isinstance(value, str) and Color.parse(value).ansi is None
    except (ColorParseError, ValueError):
        return False
