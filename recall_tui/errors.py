"""What the program says when something goes wrong.

Sentences stay apart from their values, so the TUI can translate them: always pass literal templates.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple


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

    def __init__(self, problem: str, hint: str = "", /, **values: object) -> None:
        super().__init__(problem, hint)
        self.problem = Notice(problem, values)
        self.hint = Notice(hint, values)

    def __str__(self) -> str:
        return f"{self.problem} {self.hint}".rstrip()

    def dump(self) -> list[Any]:
        """As JSON's types, still ready to be translated."""
        values = {
            name: value if isinstance(value, int | float) else str(value) for name, value in self.hint.values.items()
        }
        return [self.problem.template, self.hint.template, values]

    @staticmethod
    def load(dump: list[Any]) -> "RecallError":
        return RecallError(dump[0], dump[1], **dump[2])

    @staticmethod
    def of(error: Exception) -> "RecallError":
        if isinstance(error, RecallError):
            return error
        return RecallError("The recorder failed: {cause}", "Please report this.", cause=repr(error))


class UsageError(RecallError):
    """The request itself is wrong."""

    exit_code = 2


class Refused(RecallError):
    """It would not be safe to go on. Nothing has changed."""

    exit_code = 3


@contextmanager
def explained() -> Iterator[None]:
    """Turn an `OSError` into a `RecallError` that says what to do next."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        path = error.filename2 or error.filename
        if path is None and isinstance(error, FileNotFoundError):  # from `getcwd`; a recall may have removed it
            raise RecallError("The current folder has been deleted.", "Change to one that exists.") from error
        raise RecallError(
            "A file operation failed: {cause}.",
            "Check permissions and free disk space, then try again.",
            cause=f"{error.strerror}: {os.fsdecode(path)}"
            if isinstance(path, str | bytes)
            else error.strerror or str(error),
        ) from error
