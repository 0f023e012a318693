"""Changes settings in `config.toml`, and leaves every other line as the user wrote it."""

from collections.abc import Mapping
from typing import Any

from recall_tui.files import read_text, rewrite_text, writing_to
from recall_tui.locations import Home
from recall_tui.settings.reading import parse
from recall_tui.settings.schema import VERSION, checked, is_misplaced, parse_keys, standard_key


def save(home: Home, changes: Mapping[str, object]) -> None:
    values = {key: checked(key, value, home.config.name) for key, value in changes.items()}
    if text := read_text(home.config):
        parse(text, home.config)
        text = _edited(text, values)
    else:
        import tomli_w

        text = tomli_w.dumps({"version": VERSION, **values})
    with writing_to(home.config):
        home.make(home.root)
        rewrite_text(home.config, text)


def _edited(text: str, values: Mapping[str, Any]) -> str:
    import tomlkit

    document = tomlkit.parse(text if text.endswith("\n") else text + "\n")
    spellings = {standard_key(key): key for key in document}
    for key, value in values.items():
        spelling = spellings.get(key, key)
        written = document.get(spelling)
        if isinstance(written, list) and isinstance(value, tuple):
            _edit_array(written, value)
        elif isinstance(written, dict) and isinstance(value, dict):
            _edit_keymap(written, value)
        else:
            document[spelling] = value
    return tomlkit.dumps(document)


def _edit_array(written: list[Any], wanted: tuple[str, ...]) -> None:
    """The items that stay keep their comments."""
    from difflib import SequenceMatcher

    edits = SequenceMatcher(None, list(map(str, written)), wanted, autojunk=False).get_opcodes()
    for kind, start, end, wanted_start, wanted_end in reversed(edits):
        if kind != "equal":
            for index in reversed(range(start, end)):
                del written[index]
            for index, item in enumerate(wanted[wanted_start:wanted_end], start):
                written.insert(index, item)


def _edit_keymap(written: dict[str, Any], wanted: Mapping[str, str]) -> None:
    """An entry that could not be read is the user's to mend, so it stays."""
    understood = {action: parse_keys(keys) for action, keys in written.items() if not is_misplaced(action)}
    for action, keys in wanted.items():
        if understood.get(action) != keys:
            written[action] = keys
    for action, known in understood.items():
        if known is not None and action not in wanted:
            del written[action]
