"""The ways in which a reply from DSH can be unusable."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from recall_tui.dsh.model import DshError
from recall_tui.errors import RecallError

Json = Any

UNKNOWN_METHOD = "gateway-invocation-unavailable"
NO_SUCH_SESSION = "session-not-found"


class CallRejected(DshError):
    """DSH understood the call and said no."""

    def __init__(self, method: str, error: Json) -> None:
        self.code = string(error["code"]).replace("/", "-")  # the dialects differ in just this separator
        self.reason = string(error.get("message", self.code))
        self.details = error.get("details") or {}
        values = {"method": method, "reason": self.reason.rstrip(".")}
        if self.code == NO_SUCH_SESSION:
            super().__init__("DSH does not have that session.", "Run `recall-tui sessions` to list them.")
        elif self.code == UNKNOWN_METHOD:
            super().__init__(
                "This DSH does not offer {method}.", "Check its start-up log for failed plugins.", **values
            )
        elif "already owned" in self.reason:
            super().__init__(
                "Another DSH process has that session open.",
                "Pass that process's address with --url, or stop it.",
            )
        else:
            super().__init__("DSH refused {method}: {reason}.", "Put that right, then try again.", **values)


def unknown_behaviour(detail: str) -> DshError:
    return DshError(
        "DSH answered in a way that recall-tui does not know ({detail}).",
        "Upgrade recall-tui. Files can still be restored with `--scope files`.",
        detail=detail,
    )


@contextmanager
def as_dsh_error() -> Iterator[None]:
    """Code inside may index DSH's JSON freely: a reply of another shape becomes a `DshError`. Also a decorator."""
    try:
        yield
    except DshError:
        raise
    except RecallError as error:
        raise DshError(error.problem.template, error.hint.template, **error.problem.values) from error
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError) as error:
        raise unknown_behaviour(f"{type(error).__name__}: {error!s:.100}") from error


def string(value: Json) -> str:
    if not isinstance(value, str):
        raise TypeError(f"expected text, got {type(value).__name__}")
    return value


def array(value: Json) -> list[Json]:
    if not isinstance(value, list):
        raise TypeError(f"expected a list, got {type(value).__name__}")
    return value
