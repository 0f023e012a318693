"""A session's model and permission mode, and the commands that it takes.

DSH 0.1 loads the session in order to answer any of these, so ask only for one that the user is about to write to.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from recall_tui.dsh import presence
from recall_tui.dsh.errors import UNKNOWN_METHOD, CallRejected, Json, array, as_dsh_error, string
from recall_tui.dsh.model import DshError

if TYPE_CHECKING:
    from recall_tui.dsh.api.dialect import Dialect
    from recall_tui.dsh.client import Client


class Model(NamedTuple):
    provider: str
    name: str
    effort: str = ""  # It is empty if DSH states no reasoning effort.


class SessionSettings(NamedTuple):
    model: Model
    permission: str  # It is empty if this DSH has no permission modes.


class Command(NamedTuple):
    name: str
    hint: str  # This sums up its arguments.
    description: str


class SettingsClient:
    """Every value that it returns was read from DSH, also after a change."""

    def __init__(self, client: "Client", session: str) -> None:
        self._client, self._session = client, session

    def read(self) -> SessionSettings:
        with self._asking() as dialect:
            permissions = dialect.projections(self._session).get("permissions") or {}
            chosen = dialect.model(self._session)
            model = Model(string(chosen["provider"]), string(chosen["model"]), chosen.get("reasoningEffort") or "")
            return SessionSettings(model, string(permissions.get("currentValue", "")))

    def models(self) -> list[Model]:
        """A model that can reason is listed once for each effort, with its default first."""
        with self._asking() as dialect:
            catalog = _catalog(dialect, "session/modelCatalog") or dialect.request(
                "session/models", sessionId=self._session
            )
            return [
                Model(string(group["id"]), string(model["id"]), effort)
                for group in array(catalog["groups"])
                for model in array(group["models"])
                for effort in _efforts(model.get("reasoning") or {})
            ]

    def permission_modes(self) -> list[str]:
        with self._asking() as dialect:
            catalog = _catalog(dialect, "permissionPresets/catalog")
            catalog = catalog or dialect.projections(self._session).get("permissions") or {}
            modes = [string(option["value"]) for option in array(catalog.get("options", []))]
            return [mode for mode in modes if mode != "custom"]  # This one describes a state, and cannot be chosen.

    def commands(self) -> list[Command]:
        with self._asking() as dialect:
            rows = array(dialect.transport.call("commands/list", {"args": {"agentId": self._session}}))
            return [
                Command(string(row["name"]), string((row.get("input") or {}).get("hint", "")), row["description"])
                for row in rows
            ]

    def choose_model(self, model: Model) -> SessionSettings:
        """DSH also makes it the default for new sessions."""
        with self._asking() as dialect:
            effort = {"reasoningEffort": model.effort} if model.effort else {}
            dialect.request(
                "session/selectModel", sessionId=self._session, provider=model.provider, model=model.name, **effort
            )
        if (now := self.read()).model != model:
            raise _not_taken(f"{model.name} {model.effort}".strip())
        return now

    def choose_permission(self, mode: str) -> SessionSettings:
        with self._asking() as dialect:
            dialect.run_command(self._session, f"/permission {mode}")
        if (now := self.read()).permission != mode:
            raise _not_taken(mode)
        return now

    @contextmanager
    def _asking(self) -> Iterator["Dialect"]:
        """A headless DSH may be writing the session's log, which a second process must then not load."""
        with as_dsh_error(self._client.home):
            writers = [bridge for bridge in presence.bridges(self._client.home) if self._session in bridge.sessions]
            if writers and not any(bridge.url for bridge in writers):
                raise DshError("A DSH without a web page has that session open.", "Wait until it has ended.")
            yield self._client.dialect_for(self._session)


def _catalog(dialect: "Dialect", method: str) -> Json:
    """Returns None if this release keeps the list with each session."""
    try:
        return dialect.transport.call(method, {"args": {}})
    except CallRejected as refusal:
        if refusal.code != UNKNOWN_METHOD:
            raise
        return None


def _efforts(reasoning: Json) -> list[str]:
    efforts = [string(effort["id"]) for effort in array(reasoning.get("efforts", []))]
    return sorted(efforts, key=lambda effort: effort != reasoning.get("defaultEffort")) or [""]


def _not_taken(choice: str) -> DshError:
    return DshError("DSH did not confirm the change to {choice}.", "Look at the session in DSH's page.", choice=choice)
