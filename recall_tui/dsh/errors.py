"""The ways in which a reply from DSH can be unusable."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from recall_tui import log
from recall_tui.dsh.model import DshError
from recall_tui.errors import RecallError
from recall_tui.locations import Home

Json = Any

UNKNOWN_METHOD = "gateway-invocation-unavailable"
NO_SUCH_SESSION = "session-not-found"


class CallRejected(DshError):
    """DSH understood the call and said no."""

    def __init__(self, method: str, error: Json) -> None:
        self.code = string(error["code"]).replace("/", "-")  # The two APIs differ in just this separator.
        self.reason = string(error.get("message", self.code))
        self.details = error.get("details") or {}
        values = {"method": method, "reason": self.reason.rstrip(".")}
        if self.code == NO_SUCH_SESSION:
            super().__init__("DSH does not have that session.", "Run `recall-tui sessions` to list them.")
        elif self.code == UNKNOWN_METHOD:
            super().__init__(
                "This DSH does not offer {method}.", "Check its start-up log for failed plugins.", **values
            )
        elif self.code == "session-writer-held" or "already owned" in self.reason:
            super().__init__(
                "Another DSH process has that session open.",
                "Pass that process's address with --url, or stop it.",
            )
        else:
            super().__init__("DSH refused {method}: {reason}.", "Put that right, then try again.", **values)


class UnknownBehaviour(DshError):
    """DSH answered in a way that we do not know."""


def unknown_behaviour(detail: str) -> DshError:
    return UnknownBehaviour(
        "DSH answered in a way that recall-tui does not know ({detail}).",
        "Upgrade recall-tui.",
        detail=detail,
    )


@contextmanager
def as_dsh_error(home: Home) -> Iterator[None]:
    """Code inside may index DSH's JSON freely, since every failure becomes a `DshError`. The unexpected are logged."""
    try:
        yield
    except DshError:
        raise
    except RecallError as error:
        raise DshError(error.problem.template, error.hint.template, **error.problem.values) from error
    except Exception as error:
        log.failure(home, "a call to DSH", error)
        raise _blame(error) from error


def _blame(error: Exception) -> DshError:
    if isinstance(error, UnknownShape):
        return unknown_behaviour(str(error))
    if _may_come_from_a_reply(error):
        return DshError(
            "Cannot use DSH's answer ({kind}). Either DSH has changed, or recall-tui has a fault.",
            "Please report this, with the output of `recall-tui doctor --report`.",
            kind=type(error).__name__,
        )
    return DshError(
        "A fault in recall-tui ({kind}) stopped a call to DSH.",
        "Please report this, with the output of `recall-tui doctor --report`.",
        kind=type(error).__name__,
    )


def _may_come_from_a_reply(error: Exception) -> bool:
    """A value of the wrong type in a reply fails in the same ways as one of our own would."""
    if isinstance(error, AttributeError):
        return type(error.obj) in (_Fields, list, str, int, float, bool, type(None))
    return isinstance(error, LookupError | TypeError | ValueError | ArithmeticError | RecursionError)


class UnknownShape(ValueError):
    """A reply is certainly not what we know. The message quotes nothing from the reply."""


class _Fields(dict[str, Json]):
    """This is a JSON object from DSH. A field that it lacks is DSH's change, and not a `KeyError` of ours."""

    def __missing__(self, name: str) -> Json:
        raise UnknownShape(f"no field “{name}”")


def parse(reply: str | bytes) -> Json:
    try:
        return json.loads(reply, object_hook=_Fields)
    except ValueError as error:
        raise UnknownShape("not JSON") from error


def string(value: Json) -> str:
    if not isinstance(value, str):
        raise UnknownShape("expected text")
    return value


def array(value: Json) -> list[Json]:
    if not isinstance(value, list):
        raise UnknownShape("expected a list")
    return value
