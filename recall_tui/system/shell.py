"""The user's shell and editor, and what they type there."""

import os
import re
import shlex
import sys

SHELL = "pwsh" if sys.platform == "win32" else "bash"  # DSH names its shell tool after it.
DEFAULT_EDITOR = "notepad" if sys.platform == "win32" else "vi"


def find_program(name: str) -> str | None:
    """Windows would look in the current folder first, where an agent may have left a file of that name."""
    if sys.platform == "win32":
        endings = [ending for ending in os.environ.get("PATHEXT", ".EXE").lower().split(";") if ending]
        names = [name] if name.lower().endswith(tuple(endings)) else [name + ending for ending in endings]
        folders = [""] if os.path.dirname(name) else filter(os.path.isabs, os.get_exec_path())
        return next(filter(os.path.isfile, (os.path.join(folder, file) for folder in folders for file in names)), None)
    import shutil  # It is slow to import, and most commands never get here.

    return shutil.which(name)


def command_line(words: list[str]) -> str:
    """Returns a command for the user to paste into `SHELL`, in which each word stays one word of text."""
    if sys.platform == "win32":  # PowerShell also takes curly quotes for quotes.
        quoted = (
            w if re.fullmatch(r"[\w:.\\/-]+", w) else "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", w) + "'" for w in words
        )
        return " ".join(quoted)
    return shlex.join(words)


def split_command(command: str) -> list[str]:
    """Raises `ValueError` for an open quote, and may raise `OSError` for an unknown program."""
    if sys.platform == "win32":
        # A backslash escapes nothing, a path with spaces often comes bare, and `code` is really `code.cmd`.
        words = shlex.shlex(command, posix=True)
        words.whitespace_split, words.commenters, words.escape = True, "", ""
        words.quotes = "\"'" if command.startswith("'") else '"'  # Git's own instructions use single ones.
        program, *arguments = [command] if find_program(command) else list(words) or [""]
        if (found := find_program(program)) is None:
            raise FileNotFoundError(program)
        return [found, *arguments]
    return shlex.split(command)


def pattern_from(typed: str, at_top: bool) -> str:
    r"""Windows' users, and their Tab key, write `.\sub\*.log`. A backslash stays where git needs it as an escape."""
    if sys.platform == "win32":
        slashed = re.sub(r"(?!^\\[#!])\\(?![\[\]]| $)", "/", typed)
        # In a subfolder, the top's file of the same name is not the one that was meant.
        return re.sub(r"^(!?)\./", r"\1/", slashed) if at_top else slashed
    return typed
