"""An argument parser whose help and errors follow the language."""

import argparse
from typing import Any, NoReturn

from recall_tui.language import look_up

# These are argparse's own templates, as far as our options can bring them up.
ARGPARSE_TEMPLATES = (
    "usage: ",
    "options",
    "positional arguments",
    "show this help message and exit",
    "show program's version number and exit",
    "%(prog)s: error: %(message)s\n",
    "argument %(argument_name)s: %(message)s",
    "the following arguments are required: %s",
    "unrecognized arguments: %s",
    "invalid choice: %(value)r (choose from %(choices)s)",
    "ambiguous option: %(option)s could match %(matches)s",
    "ignored explicit argument %r",
    "not allowed with argument %s",
    "expected one argument",
    "expected at least one argument",
)


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        vars(argparse)["_"] = look_up  # It would ask gettext, which goes by the locale alone and has no catalogue.
        super().__init__(formatter_class=_Formatter, **options)

    def error(self, message: str) -> NoReturn:
        """argparse repeats a misplaced word, which may be the login URL."""
        from recall_tui.log import without_tokens

        super().error(without_tokens(message))


class _Formatter(argparse.HelpFormatter):
    def _get_help_string(self, action: argparse.Action) -> str:
        return look_up(action.help or "")

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        return "\n".join(indent + line for line in self._split_lines(look_up(text), width))

    def _split_lines(self, text: str, width: int) -> list[str]:
        """argparse counts characters, but a Chinese one takes two columns."""
        if text.isascii():
            return super()._split_lines(text, width)
        from recall_tui.ui.text import wrapped

        return [line[1][0].rstrip() for line in wrapped([[("", ""), (text, "")]], width)]
