"""The user's language. Its folder in `locales/` maps each English template to a translation, in one file per area."""

import locale
import os
import tomllib
from pathlib import Path

from recall_tui.errors import Notice, RecallError

LOCALES = Path(__file__).with_name("locales")
_catalogue: dict[str, str] = {}


def use(setting: str) -> None:
    language = from_locale() if setting == "auto" else setting
    _catalogue.clear()
    for path in (LOCALES / language).glob("*.toml"):
        _catalogue.update(tomllib.loads(path.read_text(encoding="utf-8")))


def from_locale() -> str:
    names = (os.environ.get(variable) for variable in ("LC_ALL", "LC_MESSAGES", "LANG"))
    name = next(filter(None, names), None) or locale.getlocale()[0] or ""
    return "zh-CN" if name.lower().startswith(("zh", "chinese")) else "en"


def tr(template: str, /, **values: object) -> str:
    """Translate and fill in. A value that is itself an error or a notice is translated too."""
    return _catalogue.get(template, template).format_map({name: _spoken(value) for name, value in values.items()})


def joined(first: str, second: str) -> str:
    """Two sentences. A Chinese full stop brings its own space."""
    return (first + " " * (not first.endswith("。")) + second).rstrip()


def _spoken(value: object) -> object:
    if isinstance(value, RecallError):
        return joined(str(_spoken(value.problem)), str(_spoken(value.hint)))
    return tr(value.template, **value.values) if isinstance(value, Notice) else value
