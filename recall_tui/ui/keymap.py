"""The user's keys, laid over the registry's."""

import re
from collections.abc import Mapping

from textual.binding import Binding
from textual.keys import REPLACED_KEYS, Keys, key_to_character

from recall_tui.errors import RecallError
from recall_tui.ui.actions import ACTIONS, GROUPS, TOGETHER

SWALLOWED = {"ctrl+b", "ctrl+h", "ctrl+i", "ctrl+m", "alt+enter", "shift+enter", "ctrl+enter"}
_NAMED = {key.value for key in Keys}
_SHOWN = {"escape": "Esc", "pageup": "PgUp", "pagedown": "PgDn", "delete": "Del"}
_SHOWN |= {"up": "↑", "down": "↓", "left": "←", "right": "→"}
UNBOUND = "unbound"  # No terminal sends this key. The action is still in the palette.
# A keymap may not take these actions' keys. Any other action came later, and gives its default key up to a keymap.
FIRST_ACTIONS = frozenset(
    """
    send steer attach copy_draft previous_image next_image remove_image save_image save external_editor
    switch_file confirm stop_first revert_outside keep_outside scope_both scope_files scope_chat yes no tick
    toggle_path exclude_path file_history toggle_archived recall undo answer stop_turn write filter toggle_view
    full_diff search exclusions history storage settings theme new_session copy_message install show_sessions
    show_messages show_manifest quit next_file previous_file undo_selected toggle_workspaces collect verify delete
    import_plugin choose up down left right page_up page_down first last back next_pane previous_pane help palette
    quit_anywhere
    """.split()  # noqa: SIM905
)
_in_use: dict[str, list[str]] = {}


def checked(keymap: Mapping[str, str]) -> dict[str, list[str]]:
    """Return every action's keys, or raise an error that names the bad entry."""
    keys = {name: action.keys.split(",") for name, action in ACTIONS.items()}
    for name, written in keymap.items():
        if name not in ACTIONS:
            raise RecallError(
                "keymap: there is no action `{name}`.", "The settings screen shows each action's name.", name=name
            )
        keys[name] = _parsed(name, written)
    for groups in TOGETHER:
        owners: dict[str, str] = {}
        actions = [action for group in (*groups, "screen", "app") for action in GROUPS[group].actions]
        taken = {key for action in actions if action.id in keymap for key in keys[action.id]}
        for action in actions:
            if action.id not in keymap and action.id not in FIRST_ACTIONS:
                keys[action.id] = [key for key in keys[action.id] if key not in taken] or [UNBOUND]
            for key in keys[action.id]:
                if key != UNBOUND and owners.setdefault(key, action.id) != action.id:
                    raise RecallError(
                        "keymap: `{one}` and `{other}` both have the key {key}.",
                        "Give one of them another key.",
                        one=owners[key],
                        other=action.id,
                        key=shown(key),
                    )
    return keys


def use(keymap: Mapping[str, str]) -> dict[str, str]:
    """Put the keymap into effect, and return it in the form that Textual takes."""
    _in_use.update(checked(keymap))
    return {name: ",".join(keys) for name, keys in _in_use.items() if keys != ACTIONS[name].keys.split(",")}


def keys_for(action: str) -> list[str]:
    return _in_use.get(action) or ACTIONS[action].keys.split(",")


def key_for(action: str) -> str:
    return shown(keys_for(action)[0])


def shown(key: str) -> str:
    *modifiers, name = key.split("+")
    if not modifiers and (typed := character_of(name)):
        return typed
    return "+".join([*map(str.capitalize, modifiers), _SHOWN.get(name, name.capitalize())])


def character_of(key: str) -> str:
    """Return the character that the key types, if it is a visible one."""
    character = key_to_character(REPLACED_KEYS.get(key, key)) or ""
    return character.strip() if character.isprintable() else ""


def _parsed(name: str, written: str) -> list[str]:
    keys = []
    for part in map(str.strip, written.split(",")):
        key = next(iter(Binding.make_bindings([(part, name)]))).key if len(part) == 1 else part.lower()
        known = key in _NAMED or re.fullmatch(r"alt\+\w", key) or (key and "+" not in key and character_of(key))
        if not known or key in SWALLOWED:
            raise RecallError(
                "keymap: `{name}` cannot have the key “{key}”.",
                "Use one that terminals and tmux pass on, such as r, ctrl+r or f5.",
                name=name,
                key=part,
            )
        keys.append(key)
    return keys
