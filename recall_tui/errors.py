"""What the program says when something goes wrong.

Sentences stay apart from their values, so the TUI can translate them: always pass literal templates.
A next step names no key and no flag of a recall. Each front end words those itself, by the error's code.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from recall_tui.system.failures import is_in_use, may_be_in_use
from recall_tui.system.names import usual


class Notice(NamedTuple):
    """A sentence for the user that is not a failure."""

    template: str
    values: dict[str, object]

    def __str__(self) -> str:
        return self.template.format_map(self.values)


def notice(template: str, /, **values: object) -> Notice:
    return Notice(template, values)


class RecallError(Exception):
    """A failure with a next step: `RecallError("Cannot read {path}.", "Check its permissions.", path=path)`."""

    exit_code = 1
    code = "failed"  # Programs rely on it, so a subclass that is renamed must state its old code.

    def __init_subclass__(cls) -> None:
        """A subclass's code is its name in lower case with hyphens, such as `plan-changed`."""
        if "code" not in vars(cls):
            cls.code = re.sub("(?<!^)(?=[A-Z])", "-", cls.__name__).lower()

    def __init__(self, problem: str, hint: str = "", /, **values: object) -> None:
        super().__init__(problem, hint)
        self.problem = Notice(problem, values)
        self.hint = Notice(hint, values)

    def __str__(self) -> str:
        return f"{self.problem} {self.hint}".rstrip()

    def dump(self) -> list[Any]:
        """The stored form has only JSON's types, and can still be translated."""
        values = {
            name: value if isinstance(value, int | float) else str(value) for name, value in self.hint.values.items()
        }
        return [self.problem.template, self.hint.template, values]

    @staticmethod
    def load(dump: list[Any]) -> "RecallError":
        return RecallError(dump[0], dump[1], **dump[2])

    @staticmethod
    def of(error: BaseException) -> "RecallError":
        """Any other exception is our bug. Only its type is named, since its message can quote the user's data."""
        if isinstance(error, RecallError):
            return error
        return RecallError(
            "A bug in recall-tui stopped this ({kind}).",
            "Please report this, with the output of `recall-tui doctor --report`.",
            kind=type(error).__name__,
        )


class UsageError(RecallError):
    """The request itself is wrong."""

    exit_code = 2


class Refused(RecallError):
    """It would not be safe to go on. Nothing has changed."""

    exit_code = 3


class NewerFormat(RecallError):
    """A newer recall-tui wrote this file."""


def check_format(found: int, known: int, path: object) -> None:
    """Every stored format has a version, and one that we do not know yet is refused."""
    if found > known:
        raise NewerFormat("{path} was written by a newer recall-tui.", "Upgrade recall-tui.", path=str(path))


def _file_operation_failed(path: str, cause: str) -> RecallError:
    return RecallError(
        "A file operation failed: {cause}.",
        "Check permissions and free disk space, then try again.",
        cause=f"{cause}: {path}" if path else cause,
    )


@contextmanager
def explained(word: Callable[[str, str], RecallError] = _file_operation_failed) -> Iterator[None]:
    """Turns an `OSError` into a `RecallError`. `word` gets its path, which may be empty, and its cause."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        path = error.filename2 or error.filename
        if path is None and isinstance(error, FileNotFoundError):  # Only `getcwd` fails without a path.
            raise RecallError("The current folder has been deleted.", "Change to one that exists.") from error
        name = usual(os.fsdecode(path)) if isinstance(path, str | bytes | os.PathLike) else ""
        if name and is_in_use(error):
            raise RecallError(
                "{path} is open in another program.", "Close it there, then try again.", path=name
            ) from error
        if name and may_be_in_use(error):
            raise RecallError(
                "Access to {path} is denied.",
                "Close the programs that use it or anything in it, or check its permissions. Then try again.",
                path=name,
            ) from error
        raise word(name, error.strerror or str(error)) from error
