"""Reads `config.toml`. A mistake in it costs only the setting that it is in."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from recall_tui import last_good
from recall_tui.errors import RecallError, check_format
from recall_tui.locations import Home
from recall_tui.settings.schema import RULES, VERSION, Settings, bad_value, checked, is_misplaced, standard_key

_UNREADABLE = object()  # This stands for a value that is not TOML, or whose key is misspelt.


class Reading(NamedTuple):
    settings: Settings
    mistakes: list[RecallError]
    unguarded: bool = False  # A mistake, and not the user's wish, has turned guarding off.


def read(home: Home) -> Reading:
    table, damage = _read_table(home.config)
    written, doubtful, mistakes = _sort_keys(table, str(home.config))
    if damage:
        mistakes = [damage]  # The other mistakes may only be its consequences.
    values = {}
    for key, value in written.items():
        try:
            values[key] = checked(key, value, str(home.config))
        except RecallError as mistake:
            mistakes.append(mistake)
            doubtful.add(key)
    if mistakes:
        good = _last_good_settings(home)
        for key in RULES if damage else doubtful:
            as_written = written.get(key, _UNREADABLE if key in doubtful else None)
            values[key] = _fallback(key, getattr(good, key), as_written, values.get(key))
    last_good.keep(home, home.config, json.dumps(values, sort_keys=True) if values else "")
    return Reading(Settings(**values), mistakes, "guard_ignored" in doubtful and not values["guard_ignored"])


def read_language(home: Home) -> str:
    """Unlike `read`, this writes nothing, so even `--help` may call it."""
    written = _sort_keys(_read_table(home.config)[0], str(home.config))[0]
    return str(RULES["language"].parse(written.get("language", "auto")) or "auto")


def parse(text: str, path: Path) -> dict[str, Any]:
    """Return the file's table, or raise if this release cannot understand the file as a whole."""
    import tomllib

    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise RecallError(
            "{path} is not valid TOML: {cause}.", "Correct that line.", path=str(path), cause=str(error)
        ) from error
    version = table.get("version", VERSION)
    if isinstance(version, int):
        check_format(version, VERSION, path)
    return table


def _read_table(path: Path) -> tuple[dict[str, Any], RecallError | None]:
    text, damage = last_good.read_edited(path)
    try:
        return parse(text, path) if text else {}, damage
    except RecallError as error:
        return _sound_assignments(text, path), damage or error


def _sound_assignments(text: str, path: Path) -> dict[str, Any]:
    """Parse each assignment above the first table by itself."""
    table: dict[str, Any] = {}
    top = re.split(r"(?m)^[ \t]*\[", text)[0]
    for assignment in re.split(r"(?m)^(?=[ \t]*[\w.-]+[ \t]*=)", top):
        try:
            table |= parse(assignment, path)
        except RecallError:
            if standard_key(key := assignment.partition("=")[0].strip()) in RULES:
                table[key] = _UNREADABLE
    return table


def _sort_keys(table: dict[str, Any], source: str) -> tuple[dict[str, Any], set[str], list[RecallError]]:
    """Return the known settings, those that an unknown key probably means, and the mistakes in the keys."""
    written = {standard_key(key): value for key, value in table.items()}
    mistakes = []
    if written.pop("version", VERSION) not in (VERSION, str(VERSION)):
        mistakes.append(bad_value("version", str(VERSION), source))
    if isinstance(keymap := written.get("keymap"), dict):
        for key in list(filter(is_misplaced, keymap)):
            written.setdefault(standard_key(key), keymap.pop(key))
            mistakes.append(
                RecallError("{source}: `{key}` is not an action.", "Move it above [keymap].", source=source, key=key)
            )
    misspelt: set[str] = set()
    for key in [key for key in written if key not in RULES]:
        from difflib import get_close_matches

        del written[key]
        misspelt.update(get_close_matches(key, [name for name in RULES if name not in written], n=2))
        mistakes.append(
            RecallError(
                "{source}: there is no setting `{key}`.",
                "The settings are: {known}.",
                source=source,
                key=key,
                known=", ".join(RULES),
            )
        )
    return written, misspelt, mistakes


def _fallback(key: str, good: object, written: object, salvaged: object) -> object:
    if fallback := RULES[key].fallback:
        return fallback(good, written)
    return good if salvaged is None else salvaged


def _last_good_settings(home: Home) -> Settings:
    try:
        stored = json.loads(last_good.load(home, home.config))
        return Settings(**{key: checked(key, stored[key], "") for key in RULES if key in stored})
    except (ValueError, TypeError, RecallError):
        return Settings()
