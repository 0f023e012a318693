"""The one registry of keys. It feeds the bindings, the footer, help, the palette, the keymap and `docs/keys.md`."""

from typing import NamedTuple

from textual.binding import Binding, BindingType


class Action(NamedTuple):
    id: str  # This is its name in `[keymap]`. The method `action_<id>` carries it out.
    keys: str
    description: str
    label: str = ""  # Only an action with a label appears in the footer.


class Group(NamedTuple):
    title: str
    actions: tuple[Action, ...]


def _group(title: str, *rows: tuple[str, ...]) -> Group:
    return Group(title, tuple(Action(*row) for row in rows))


# The footer follows this order, so the groups nearest to the focused widget come first.
GROUPS = {
    "draft": _group(
        "Draft",
        ("send", "ctrl+s,ctrl+j", "Send the draft", "Send"),
        ("steer", "ctrl+t", "Send the draft into the running turn", "Steer"),
        ("attach", "ctrl+o", "Attach an image or another file by its path", "Attach"),
        ("choose_model", "f6", "Choose the model"),
        ("choose_permission", "f7", "Choose the permission mode"),
        ("copy_draft", "f3", "Copy the draft to the clipboard"),
    ),
    "images": _group(
        "Draft attachments",
        ("previous_image", "left,h", "Previous attachment"),
        ("next_image", "right,l", "Next attachment"),
        ("remove_image", "delete,backspace", "Remove the attachment", "Remove"),
        ("save_image", "s", "Save the attachment to a file", "Save"),
    ),
    "form": _group(
        "Editing exclusions",
        ("save", "ctrl+s", "Save", "Save"),
    ),
    "editor": _group(
        "Text editors",
        ("external_editor", "ctrl+g,f4", "Edit in $VISUAL or $EDITOR", "Editor"),
    ),
    "exclusions": _group(
        "Exclusions",
        ("switch_file", "ctrl+t", "Switch between all workspaces and this one", "All / this workspace"),
    ),
    "confirm": _group(
        "Confirming a recall or an undo",
        ("confirm", "y", "Go ahead", "Confirm"),
        ("stop_first", "s", "Stop the session's work, then go ahead", "Stop it and go on"),
        ("revert_outside", "R", "Revert outside changes too", "Revert"),
        ("keep_outside", "K", "Keep outside changes", "Keep"),
        ("toggle_git", "b", "Put git back too, or keep it as it is", "Git"),
        ("filter_paths", "slash", "Filter the paths"),
        ("scope_both", "1", "Files and chat"),
        ("scope_files", "2", "Files only"),
        ("scope_chat", "3", "Chat only"),
        ("keep_original", "o", "Keep the original session listed, or archive it"),
        ("whole_turn", "4", "Where DSH cannot cut at a step, go back to the start of its turn"),
    ),
    "question": _group(
        "Yes or no",
        ("yes", "y", "Yes", "Yes"),
        ("no", "n", "No", "No"),
    ),
    "choices": _group(
        "The agent's questions",
        ("tick", "space", "Tick or untick the option", "Tick"),
    ),
    "manifest": _group(
        "Manifest",
        ("toggle_path", "space", "Take the file or folder out, or put it back", "In / out"),
        ("select_only", "O", "Take everything out but this file or folder"),
        ("select_all", "plus", "Put every listed file back in"),
        ("select_none", "minus", "Take every listed file out"),
        ("fold_all", "Z", "Unfold all folders, or fold them"),
    ),
    "file": _group(
        "Manifest on the main screen",
        ("exclude_path", "e", "Exclude this file, its folder or its extension", "Exclude"),
        ("file_history", "w", "List the steps that changed this file", "Changed by"),
        ("protect_path", "P", "Save this lost or ignored path from now on", "Protect"),
    ),
    "hunks": _group(
        "Diff",
        ("toggle_hunk", "space", "Take the hunk out, or put it back", "In / out"),
        ("next_hunk", "right_curly_bracket", "Next hunk", "Next hunk"),
        ("previous_hunk", "left_curly_bracket", "Previous hunk"),
    ),
    "diff_view": _group(
        "How a diff is shown",
        ("toggle_split", "vertical_line", "Show the versions side by side, or in one column", "Split"),
        ("toggle_wrap", "backslash", "Wrap long lines, or scroll sideways"),
    ),
    "sessions": _group(
        "Sessions",
        ("toggle_archived", "A", "Show or hide archived sessions", "Archived"),
    ),
    "messages": _group(
        "Messages",
        ("toggle_steps", "space", "Unfold the message into its steps, or fold it", "Steps"),
    ),
    "main": _group(
        "Main screen",
        ("recall", "r", "Recall the message or step under the cursor", "Recall"),
        ("previous_attempt", "left_square_bracket", "Show the previous attempt at this message"),
        ("next_attempt", "right_square_bracket", "Show the next attempt at this message", "Attempts"),
        ("revert", "R", "Revert only this turn or step, and keep later work"),
        ("name_snapshot", "N", "Take a snapshot and name it"),
        ("switch", "p", "Switch files and chat to the attempt on screen", "Switch"),
        ("mark", "m", "Mark this point, to compare others with it", "Compare"),
        ("mark_other", "M", "Mark the end of this attempt, or now"),
        ("undo", "u", "Undo the last recall or undo", "Undo"),
        ("next_step", "J", "Jump to the next step that failed or changed files", "Next step"),
        ("answer", "a,f2", "Answer the agent's approval or question", "Answer"),
        ("stop_turn", "K,f8", "Stop the running turn", "Stop"),
        ("write", "i", "Write in the draft", "Write"),
        ("filter", "slash", "Filter the sessions, messages or paths", "Filter"),
        ("toggle_view", "t", "Switch between what recalling changes and what the turn or step did", "Turn / recall"),
        ("full_diff", "d", "Show the diff full screen", "Diff"),
        ("zoom", "z", "Zoom the pane to the whole screen, or back", "Zoom"),
        ("search", "f", "Search all sessions", "Search"),
        ("exclusions", "x", "Edit the exclusions", "Exclusions"),
        ("history", "H", "List past recalls and undos", "History"),
        ("storage", "S", "Show the storage", "Storage"),
        ("settings", "comma", "Edit the settings", "Settings"),
        ("theme", "T", "Choose a theme"),
        ("new_session", "n", "Start a new session in this workspace"),
        ("rename_session", "E", "Rename the session"),
        ("archive_session", "X", "Archive the session, or bring it back"),
        ("copy_message", "c", "Copy the message to the clipboard"),
        ("install", "B", "Install or refresh the bridge in DSH"),
        ("start_dsh", "W", "Start `dsh web` on this machine"),
        ("show_sessions", "1", "Go to the sessions"),
        ("show_messages", "2", "Go to the messages"),
        ("show_manifest", "3", "Go to the manifest"),
        ("show_conversation", "4", "Go to the conversation"),
        ("quit", "q,ctrl+c", "Quit", "Quit"),
    ),
    "diff": _group(
        "Full-screen diff",
        ("next_file", "n,right_square_bracket", "Next file", "Next file"),
        ("previous_file", "p,left_square_bracket", "Previous file", "Previous file"),
    ),
    "secret": _group(
        "A guarded file's diff, or a step's output",
        ("reveal", "v", "Show or mask its content"),
    ),
    "history": _group(
        "History",
        ("undo_selected", "u", "Undo the operation under the cursor", "Undo"),
        ("toggle_workspaces", "A", "Switch between all workspaces and this one", "All / this workspace"),
    ),
    "storage": _group(
        "Storage",
        ("collect", "c", "Compact the stores now (gc)", "Compact"),
        ("verify", "v", "Verify the stores", "Verify"),
        ("delete", "d,delete", "Delete the snapshots under the cursor", "Delete"),
        ("remove_deleted", "D", "Remove the stores of all deleted workspaces", "Remove deleted"),
        ("import_plugin", "i", "Import the web plugin's snapshots", "Import"),
    ),
    "list": _group(
        "Lists",
        ("choose", "enter", "Open or choose the row", "Choose"),
    ),
    "move": _group(
        "Moving",
        ("up", "up,k", "Up"),
        ("down", "down,j", "Down"),
        ("left", "left,h", "Scroll left, or fold a folder"),
        ("right", "right,l", "Scroll right, or unfold a folder"),
        ("page_up", "pageup,ctrl+u", "Page up"),
        ("page_down", "pagedown,ctrl+d", "Page down"),
        ("first", "home,g", "To the top"),
        ("last", "end,G", "To the bottom"),
    ),
    "screen": _group(
        "Every screen",
        ("back", "escape", "Go back, changing nothing", "Back"),
        ("next_pane", "tab", "Next pane"),
        ("previous_pane", "shift+tab", "Previous pane"),
    ),
    "app": _group(
        "Anywhere",
        ("help", "question_mark,f1", "Show the keys", "Help"),
        ("palette", "ctrl+p", "Open the command palette"),
        ("quit_anywhere", "ctrl+q", "Quit, also from a text field"),
    ),
}
ACTIONS = {action.id: action for group in GROUPS.values() for action in group.actions}

# The groups in each row are live at the same moment, so no key may be in two of them.
TOGETHER = (
    ("main", "secret", "sessions", "list", "move"),
    ("main", "secret", "messages", "list", "move"),
    ("main", "secret", "manifest", "file", "list", "move"),
    ("main", "secret", "draft", "editor"),
    ("main", "secret", "draft", "images"),
    ("confirm", "manifest", "list", "move"),
    ("form", "exclusions", "editor", "list", "move"),
    ("question", "move"),
    ("choices", "list", "move"),
    ("main", "secret", "hunks", "diff_view", "move"),
    ("diff", "secret", "hunks", "diff_view", "move"),
    ("history", "list", "move"),
    ("storage", "list", "move"),
)


def bindings(*names: str) -> list[BindingType]:
    """Bind the named groups. With priority, a key acts before the next is read, so typing ahead loses nothing."""
    actions = (action for name in names for action in GROUPS[name].actions)
    return [Binding(action.keys, action.id, id=action.id, priority=True) for action in actions]
