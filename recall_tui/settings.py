"""`config.toml`: read by the TUI, the command line and the recorder alike."""

import os
import tomllib
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from recall_tui.errors import RecallError
from recall_tui.files import read_text, write_atomically, writing_to
from recall_tui.locations import Home

VERSION = 1
LANGUAGES = ("auto", "en", "zh-CN")
_ENVIRONMENT = {"gc_snapshots": "DSH_RECALL_GC_SNAPS", "gc_hours": "DSH_RECALL_GC_HOURS"}


class Settings(NamedTuple):
    theme: str = "dark"
    language: str = "auto"
    gc_snapshots: int = 50
    gc_hours: float = 24
    max_file_mib: float = 100
    max_files: int = 500_000
    max_workspace_gib: float = 50
    base_exclusions: tuple[str, ...] = ("node_modules/",)
    keymap: Mapping[str, str] = {}  # never changed in place


def load(home: Home) -> Settings:
    """What the file says. A bad value names its key."""
    try:
        table = tomllib.loads(read_text(home.config))
    except tomllib.TOMLDecodeError as error:
        raise RecallError(
            "{path} is not valid TOML: {cause}.", "Correct that line.", path=str(home.config), cause=str(error)
        ) from error
    if table.pop("version", VERSION) != VERSION:
        raise RecallError("{path} was written by a newer recall-tui.", "Upgrade recall-tui.", path=str(home.config))
    return checked(table, str(home.config))


def save(home: Home, settings: Settings) -> None:
    import tomli_w

    checked(settings._asdict(), str(home.config))
    changed = {key: value for key, value in settings._asdict().items() if value != Settings._field_defaults[key]}
    with writing_to(home.config):
        home.make(home.root)
        write_atomically(home.config, tomli_w.dumps({"version": VERSION, **changed}).encode())


def with_environment(settings: Settings) -> Settings:
    """The web plugin's variables outrank the file."""
    for key, variable in _ENVIRONMENT.items():
        if text := os.environ.get(variable, "").strip():
            try:
                number = int(text) if text.isdecimal() else float(text)
            except ValueError:
                number = 0
            settings = checked({**settings._asdict(), key: number}, variable)
    return settings


def checked(table: Mapping[str, Any], source: str) -> Settings:
    for key, value in table.items():
        if key not in _CHECKS:
            raise RecallError(
                "{source}: there is no setting `{key}`.",
                "The settings are: {known}.",
                source=source,
                key=key,
                known=", ".join(_CHECKS),
            )
        accepts, example = _CHECKS[key]
        if not accepts(value):
            raise RecallError(
                "{source}: `{key}` has a bad value.",
                "Write it like this: {key} = {example}",
                source=source,
                key=key,
                example=example,
            )
    settings = Settings(**table)
    return settings._replace(base_exclusions=tuple(settings.base_exclusions))


def _is_count(value: object) -> bool:
    return type(value) is int and value > 0


def _is_amount(value: Any) -> bool:
    return type(value) in (int, float) and 0 < value < 1e9


def _is_lines(value: object) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, str) and "\n" not in item for item in value)


_CHECKS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "theme": (lambda value: isinstance(value, str), '"dark"'),
    "language": (lambda value: value in LANGUAGES, '"auto" | "en" | "zh-CN"'),
    "gc_snapshots": (_is_count, "50"),
    "gc_hours": (_is_amount, "24"),
    "max_file_mib": (_is_amount, "100"),
    "max_files": (_is_count, "500000"),
    "max_workspace_gib": (_is_amount, "50"),
    "base_exclusions": (_is_lines, '["node_modules/"]'),
    "keymap": (lambda value: isinstance(value, dict) and _is_lines(list(value.values())), '{ recall = "r" }'),
}
