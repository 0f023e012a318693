"""Every setting: its default, the spellings that it accepts, and what applies when its value cannot be read."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from recall_tui.errors import RecallError
from recall_tui.language import language_named
from recall_tui.last_good import narrowed

VERSION = 1
LANGUAGES = ("auto", "en", "zh-CN")


class Settings(NamedTuple):
    theme: str = "dark"
    language: str = "auto"
    gc_snapshots: int = 50
    gc_hours: float = 24
    max_file_mib: float = 100
    max_files: int = 500_000
    max_workspace_gib: float = 50
    max_store_gib: float = 10
    keep_days: float = 0  # Zero keeps every message's snapshot.
    base_exclusions: tuple[str, ...] = ("node_modules/",)
    guard_ignored: bool = True
    keymap: Mapping[str, str] = {}  # It is never changed in place.


class Rule(NamedTuple):
    """`parse` returns None for a bad value, and the last good value then applies.

    A setting that decides what is stored has a `fallback`, which picks a safe value from the last good one and whatever
    was written. It decides whenever the value is bad, its key is misspelt, or the file is damaged.
    """

    parse: Callable[[Any], Any]
    example: str
    fallback: Callable[[Any, Any], Any] | None = None


def checked(key: str, written: object, source: str) -> Any:
    """Return the value in its standard form. The error names `source` as the place of the mistake."""
    if (value := RULES[key].parse(written)) is None:
        raise bad_value(key, RULES[key].example, source)
    return value


def bad_value(key: str, example: str, source: str) -> RecallError:
    return RecallError(
        "{source}: `{key}` has a bad value.",
        "Write it like this: {key} = {example}",
        source=source,
        key=key,
        example=example,
    )


def standard_key(written: str) -> str:
    return written.lower().replace("-", "_")


def is_misplaced(key: str) -> bool:
    """A setting that is appended to the file lands under `[keymap]`. Only `theme` is the name of an action too."""
    return standard_key(key) in RULES and key != "theme"


def parse_keys(value: Any) -> str | None:
    keys = value if isinstance(value, list) else [value]
    return ",".join(keys) if all(map(_is_line, keys)) else None


def _is_line(value: object) -> bool:
    return isinstance(value, str) and not re.search("[\0\r\n\ud800-\udfff]", value)


def _name(value: Any) -> str | None:
    return value.strip() if _is_line(value) else None


def _language(value: Any) -> str | None:
    name = _name(value) or ""
    return "auto" if name.lower() == "auto" else language_named(name)


def _amount(value: Any) -> float | None:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    if isinstance(value, bool) or not 0 < number < 1e19:
        return None
    return int(number) if number.is_integer() else number


def _count(value: object) -> int | None:
    return number if isinstance(number := _amount(value), int) else None


def _days(value: object) -> float | None:
    return 0 if str(value).strip().lower() in ("0", "0.0", "", "false") else _amount(value)


def _for_ever_in_doubt(last_good: float, written: object) -> float:
    """What is dropped cannot be brought back, so nothing is until the file is mended."""
    return 0


def _switch(value: object) -> bool | None:
    if isinstance(value, str):
        return {"true": True, "false": False}.get(value.strip().lower())
    return value if isinstance(value, bool) else None


def _patterns(value: Any) -> tuple[str, ...] | None:
    # A string with a comma or a space in it may be one pattern or several.
    patterns = [value] if isinstance(value, str) and not re.search(r"[,\s]", value) else value
    return tuple(patterns) if isinstance(patterns, list | tuple) and all(map(_is_line, patterns)) else None


def _narrowed_patterns(last_good: tuple[str, ...], written: Any) -> tuple[str, ...]:
    salvaged = filter(_is_line, written) if isinstance(written, list) else _patterns(written) or ()
    return tuple(narrowed(last_good, salvaged))


def _off_in_doubt(last_good: bool, written: object) -> bool:
    """Whoever writes this setting most likely wants it off. Damage elsewhere in the file changes nothing."""
    return last_good if written is None else bool(_switch(written)) and last_good


def _keymap(value: object) -> dict[str, str | None] | None:
    if not isinstance(value, Mapping):
        return None
    keymap = {action: parse_keys(keys) for action, keys in value.items()}
    return None if None in keymap.values() else keymap


RULES = {
    "theme": Rule(_name, '"dark"'),
    "language": Rule(_language, '"auto" | "en" | "zh-CN"'),
    "gc_snapshots": Rule(_count, "50"),
    "gc_hours": Rule(_amount, "24"),
    "max_file_mib": Rule(_amount, "100"),
    "max_files": Rule(_count, "500000"),
    "max_workspace_gib": Rule(_amount, "50"),
    "max_store_gib": Rule(_amount, "10"),
    "keep_days": Rule(_days, "90", _for_ever_in_doubt),
    "base_exclusions": Rule(_patterns, '["node_modules/"]', _narrowed_patterns),
    "guard_ignored": Rule(_switch, "true | false", _off_in_doubt),
    "keymap": Rule(_keymap, '{ recall = "r" }'),
}
