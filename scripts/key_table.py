"""Write docs/keys.md from the action registry."""

from pathlib import Path

from recall_tui.ui.actions import GROUPS
from recall_tui.ui.keymap import shown

PAGE = Path(__file__).parent.parent / "docs" / "keys.md"
OPENING = """\
# Keys

`?` lists the keys that work where you are, and Ctrl+P finds an action by name. A key that cannot act says why. In a
text field, letters are text: use the action's other key, or leave the field with Esc. The mouse focuses a pane,
moves its cursor, scrolls, and presses the keys in the footer.

Below 110 columns, the screen shows the focused pane and the one that goes with it. Tab reaches the others.

To change a key, use the settings screen, or `config.toml` with the names below:

```toml
[keymap]
recall = "z,ctrl+r"
```

An unknown name, two actions on one key, and a key that tmux swallows (such as Ctrl+B, Ctrl+H or Ctrl+M) are refused
by name, and the default keys apply. An action that 0.1.0 lacked gives up a default key that your keymap uses.

<!-- `python scripts/key_table.py` writes this page from recall_tui/ui/actions.py. -->
"""


def page() -> str:
    lines = [OPENING]
    for group in GROUPS.values():
        lines += [f"## {group.title}", "", "| Keys | Action | Name |", "|---|---|---|"]
        for action in group.actions:
            keys = " ".join(f"`{shown(key)}`" for key in action.keys.split(","))
            lines.append(f"| {keys} | {action.description} | `{action.id}` |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
