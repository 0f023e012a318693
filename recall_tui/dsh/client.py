"""The one interface to every DSH version. Calls block, are safe from any thread and raise only `DshError`."""

from collections.abc import Callable, Sequence
from typing import Protocol

from recall_tui.dsh.model import (
    Activity,
    Answer,
    Approval,
    Cut,
    Event,
    Image,
    ImageLimits,
    ImageRef,
    Questions,
    Session,
    Transcript,
)
from recall_tui.errors import Notice


class Subscription(Protocol):
    def close(self) -> None:
        """Stop the callbacks, without waiting."""


class Client(Protocol):
    @property
    def version(self) -> str:
        """For display only: the release if DSH tells it, else its range, such as "0.1.x"."""

    @property
    def address(self) -> str:
        """Scheme, host and port, with no token."""

    @property
    def can_stop_activity(self) -> bool:
        """Whether `archive(stop=True)` ends a session's jobs and subagents, and `unarchive` takes it back."""

    def sessions(self) -> list[Session]:
        """All of them, archived ones and subagents too, newest first."""

    def transcript(self, session: str) -> Transcript:
        """The whole conversation. Asking again costs only what is new."""

    def image(self, session: str, ref: ImageRef) -> Image: ...

    def image_limits(self, session: str) -> ImageLimits | None: ...

    def activity(self) -> list[Activity]:
        """Running turns, subagents and background jobs, of every session."""

    def cut_before(self, session: str, message: str) -> Cut:
        """Find the cut without changing anything."""

    def fork(self, cut: Cut) -> tuple[str, list[Notice]]:
        """A new session that ends at the cut, checked to lack the message, with an empty inbox, and with the
        original's present title, model and permission mode. On failure the unused fork is archived."""

    def archive(self, session: str, *, stop: bool = False) -> None:
        """Raises if DSH has no archive, or would remove a worktree along with the session. `stop` needs
        `can_stop_activity`: it returns once the session's activity has ended, or raises with the session unarchived."""

    def unarchive(self, session: str) -> str:
        """Bring a session back and return its id: a whole fork's, where DSH cannot unarchive."""

    def create(self, folder: str) -> str: ...

    def rename(self, session: str, title: str) -> None: ...

    def send(self, session: str, blocks: Sequence[str | Image], request: str, *, steer: bool = False) -> None:
        """Sending the same `request` id again does nothing, unless DSH has dropped that message unread."""

    def cancel(self, session: str) -> None:
        """Stop the running turn, and its subagents' turns where DSH allows. An idle session is no error."""

    def approve(self, approval: Approval, allow: bool) -> None: ...

    def answer(self, questions: Questions, answers: Sequence[Answer]) -> None: ...

    def watch(self, listener: Callable[[Event], None]) -> Subscription:
        """Call `listener` from a background thread; pending approvals and questions come first."""

    def follow(self, session: str, listener: Callable[[Transcript], None]) -> Subscription:
        """Call `listener` from a background thread with the transcript, now and after each change. A long one
        first comes as its newest page, with `complete` false."""

    def close(self) -> None: ...
