"""`config.toml` and the environment variables. Reading them never fails: a mistake is returned for reporting."""

import os

from recall_tui.errors import RecallError
from recall_tui.locations import Home
from recall_tui.settings.reading import read, read_language
from recall_tui.settings.saving import save
from recall_tui.settings.schema import LANGUAGES, RULES, Settings

__all__ = ["LANGUAGES", "Settings", "environment_mistakes", "load", "read", "read_language", "save", "with_environment"]

_VARIABLES = {"gc_snapshots": "DSH_RECALL_GC_SNAPS", "gc_hours": "DSH_RECALL_GC_HOURS"}


def load(home: Home) -> Settings:
    return read(home).settings


def with_environment(settings: Settings) -> Settings:
    """The web plugin's variables outrank the file."""
    values = {key: RULES[key].parse(text) for key, text in _environment().items()}
    return settings._replace(**{key: value for key, value in values.items() if value is not None})


def environment_mistakes() -> list[RecallError]:
    return [
        RecallError(
            "The variable {name} has a bad value, and is ignored.",
            "Set it like this: {name}={example}",
            name=_VARIABLES[key],
            example=RULES[key].example,
        )
        for key, text in _environment().items()
        if RULES[key].parse(text) is None
    ]


def _environment() -> dict[str, str]:
    return {key: text for key, name in _VARIABLES.items() if (text := os.environ.get(name, "").strip())}
