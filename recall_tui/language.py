"""The user's language. Its folder in `locales/` maps each English template to a translation, in one file per area."""

import locale
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from recall_tui.errors import Notice, RecallError

LOCALES = Path(__file__).with_name("locales")
_NAMES = dict.fromkeys(("zh", "cn", "chinese", "中文", "简体中文"), "zh-CN") | dict.fromkeys(("en", "english"), "en")
_catalogue: dict[str, str] = {}
_spoken: ContextVar[dict[str, str]] = ContextVar("catalogue")


def use(setting: str) -> None:
    _catalogue.clear()
    _catalogue.update(_read(from_locale() if setting == "auto" else setting))


@contextmanager
def speaking(name: str) -> Iterator[None]:
    """This thread uses that language for a while. One service answers pages in several."""
    token = _spoken.set(_read(language_named(name) or "en"))
    try:
        yield
    finally:
        _spoken.reset(token)


@cache
def _read(language: str) -> dict[str, str]:
    if language == "en":  # The templates are English, so a command can start without the parser.
        return {}
    import tomllib

    tables = (tomllib.loads(path.read_text(encoding="utf-8")) for path in (LOCALES / language).glob("*.toml"))
    return {english: text for table in tables for english, text in table.items()}


def from_locale() -> str:
    names = (os.environ.get(variable) for variable in ("LC_ALL", "LC_MESSAGES", "LANG"))
    name = next(filter(None, names), None) or locale.getlocale()[0] or ""
    return language_named(name) or "en"


def language_named(name: str) -> str | None:
    """Accept a language tag, a locale's name or the language's own name: `zh`, `zh_CN.UTF-8`, `English`."""
    return _NAMES.get(re.split(r"[-_. (]", name.lower())[0])


def tr(template: str, /, **values: object) -> str:
    """Translate and fill in. A value that is itself an error or a notice is translated too."""
    return look_up(template).format_map({name: _translated(value) for name, value in values.items()})


def look_up(template: str) -> str:
    """Translate, and fill nothing in."""
    return _spoken.get(_catalogue).get(template, template)


def spoken(value: object) -> str:
    """Like `str`, but it translates a notice or an error. `str` itself is for JSON and the log, which stay English."""
    return str(_translated(value))


def joined(first: str, second: str) -> str:
    """Join two sentences. A Chinese full stop brings its own space."""
    return (first + " " * (not first.endswith("。")) + second).rstrip()


def _translated(value: object) -> object:
    if isinstance(value, RecallError):
        return joined(str(_translated(value.problem)), str(_translated(value.hint)))
    return tr(value.template, **value.values) if isinstance(value, Notice) else value
