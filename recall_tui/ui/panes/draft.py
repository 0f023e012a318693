"""The session's unsent message: a recalled one, or an ordinary follow-up."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from textual import on
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.events import DescendantBlur, DescendantFocus
from textual.message import Message
from textual.timer import Timer

from recall_tui.dsh.model import Message as Queued
from recall_tui.dsh.model import Session
from recall_tui.errors import RecallError
from recall_tui.language import tr
from recall_tui.recall import drafts
from recall_tui.recall.drafts import Draft
from recall_tui.ui import wording
from recall_tui.ui.actions import GROUPS, bindings
from recall_tui.ui.background import ignore
from recall_tui.ui.base_app import BaseApp
from recall_tui.ui.keymap import key_for
from recall_tui.ui.panes.attachments import Attachments
from recall_tui.ui.panes.completions import DraftEditor
from recall_tui.ui.panes.draft_settings import DraftSettings
from recall_tui.ui.screens.dialogs import Prompt
from recall_tui.ui.widgets.lines import set_border_title
from recall_tui.ui.widgets.subtitle import Subtitle

T = TypeVar("T")

SAVE_SECONDS = 0.3
_ON_ATTACHMENTS = {action.id for action in GROUPS["images"].actions}


class DraftPane(Vertical, inherit_bindings=False):
    """Each change starts from the draft on disk, in one queue, so none works on an outdated one."""

    BINDINGS = bindings("draft", "images")
    app: BaseApp

    class Sent(Message):
        pass

    def __init__(self) -> None:
        super().__init__(id="draft", classes="pane")
        self.editor, self.attachments, self.settings = DraftEditor(), Attachments(), DraftSettings()
        self._session = ""
        self._stored: str | None = ""  # This is the editor's text when it last matched the disk.
        self._unsaved: dict[str, str] = {}  # It holds each session's text that could not be saved.
        self._timer: Timer | None = None
        self._sending = self._loading = False
        self.subtitle = Subtitle(self, self.retitle)

    def compose(self) -> ComposeResult:
        yield from (self.editor, self.editor.completions, self.attachments, self.settings)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in _ON_ATTACHMENTS or self.screen.focused is self.attachments

    @on(DescendantFocus)
    @on(DescendantBlur)
    def retitle(self) -> None:
        set_border_title(self, tr("Sending…") if self._sending else tr("Draft"), self.subtitle.text)
        if self.editor.has_focus:
            self.editor.placeholder = tr("Your next message. {send} sends it.", send=key_for("send"))
        else:
            self.editor.placeholder = tr("{write} to write", write=key_for("write"))
        self.editor.read_only = self._sending or self._loading or not self._session
        focused = self.screen.focused
        self.settings.follow(self._session if focused in (self.editor, self.attachments) else "")
        self.editor.completions.follow(self._session if focused is self.editor else "")

    def open(self, session: str, draft: Draft | None = None) -> None:
        if session != self._session:
            self.save()
            self._session, self._sending = session, False
            self._loading = draft is None  # While it loads, typing would replace a draft that the user has not seen.
            self._show(draft or Draft(session))
            if session in self._unsaved:
                self.editor.load_text(self._unsaved.pop(session))
            self.subtitle.clear()
            self.reload()

    def reload(self) -> None:
        """Read the draft again, since it may have been sent from the browser or the command line."""
        session, context = self._session, self.app.context
        before = self.editor.text

        def loaded(draft: Draft) -> None:
            if session == self._session:
                self._show(draft, keep_text=not self.editor.text == before == self._stored)
                self._loading = False
                self.retitle()

        if session:
            self.app.draft_writes.run(self, lambda: drafts.load(context, session), loaded, self.app.report)

    def save(self) -> None:
        def saved(draft: Draft) -> None:
            if draft.text != self._stored:  # A queued message has been added.
                self.reload()

        if self._session and self.editor.text != self._stored:
            self._change(lambda draft: draft, saved)

    def take_back(self, session: Session, message: Queued, done: Callable[[], object]) -> None:
        """Move a queued message here. What is typed meanwhile stays, since the next save merges the two."""
        from recall_tui.recall.unsend import Unsent, unsend

        def returned(result: Unsent) -> None:
            self.reload()
            self.subtitle.flash(tr("Taken out of the queue"))
            for remark in result.notices:
                self.app.warn(wording.translate_notice(remark))
            done()

        context = self.app.context
        self._change(lambda _: unsend(context, session, message), returned)

    def on_text_area_changed(self) -> None:
        self.editor.completions.update()
        if self._timer:
            self._timer.stop()
        self._timer = self.set_timer(SAVE_SECONDS, self.save)

    def on_unmount(self) -> None:
        self.save()
        context, unsaved = self.app.context, self._unsaved

        def save_again(session: str) -> None:
            drafts.set_text(context, drafts.load(context, session), unsaved[session])

        for session in unsaved:
            self.app.draft_writes.run(self, partial(save_again, session), ignore, self.app.report)

    def action_send(self, steer: bool = False) -> None:
        self.editor.call_later(self._send, steer)  # The editor first takes the keys that were typed before this one.

    def action_steer(self) -> None:
        self.action_send(steer=True)

    def action_copy_draft(self) -> None:
        self.app.copy(self.editor.text)

    def action_choose_model(self) -> None:
        if self._has_session():
            self.settings.pick_model(self._session)

    def action_choose_permission(self) -> None:
        if self._has_session():
            self.settings.pick_permission(self._session)

    async def action_attach(self) -> None:
        def attach(path: str | None) -> None:
            if path:
                self._change(lambda draft: drafts.attach(self.app.context, draft, _typed(path)), self._show_attachments)

        await self.app.push_screen(
            Prompt(tr("Attach a file"), tr("The path of an image or of any other file:")), attach
        )

    def action_previous_image(self) -> None:
        self.attachments.move_by(-1)

    def action_next_image(self) -> None:
        self.attachments.move_by(1)

    def action_remove_image(self) -> None:
        context, index, shown = self.app.context, self.attachments.cursor, self.attachments.items
        self._change(
            lambda draft: drafts.detach(context, draft, index) if draft.attachments == shown else draft,
            self._show_attachments,
        )

    async def action_save_image(self) -> None:
        attachment = self.attachments.items[self.attachments.cursor]

        def saved(path: Path) -> None:
            self.app.inform(tr("Saved {path}", path=str(path.absolute())))

        def export(path: str | None) -> None:
            if path:
                self.app.draft_writes.run(self, lambda: drafts.export(attachment, _typed(path)), saved, self.app.report)

        await self.app.push_screen(
            Prompt(tr("Save the attachment"), tr("To a new file, or into a folder:"), "~/"), export
        )

    def _send(self, steer: bool) -> None:
        if self._sending:
            self.app.warn(tr("The draft is on its way."))
            return
        self._sending, context = True, self.app.context
        self.retitle()

        def sent(outcome: drafts.Sent) -> None:
            self._sending = False
            self.subtitle.clear()
            self._show(Draft(self._session))
            self.reload()
            if outcome.remark:
                self.app.inform(
                    wording.translate_notice(outcome.remark), "information" if outcome.command else "warning"
                )
            self.settings.read()  # A command may have changed them.
            self.post_message(self.Sent())

        def send(draft: Draft) -> drafts.Sent:
            check_settings()
            return drafts.send(context, draft, steer=steer)

        check_settings = self.settings.check_before_sending()
        self._change(send, sent)

    def _has_session(self) -> bool:
        if not self._session:
            self.app.warn(tr("There is no session yet. {key} starts one.", key=key_for("new_session")))
        return bool(self._session)

    def _change(self, change: Callable[[Draft], T], done: Callable[[T], object]) -> None:
        """Store the editor's text if it was edited, then apply `change`."""
        session, context, text = self._session, self.app.context, self.editor.text
        if not self._has_session():
            self._sending = False
            self.retitle()
            return
        base, unsaved, self._stored = self._stored, text != self._stored, text

        def work() -> T:
            nonlocal unsaved
            draft = drafts.load(context, session)
            if unsaved:
                draft = drafts.set_text(
                    context, draft, text if base is None else drafts.with_additions(draft, base, text)
                )
                unsaved = False
            return change(draft)

        def failed(error: RecallError) -> None:
            self.app.report(error)
            if session == self._session:
                self._stored, self._sending = None if unsaved else self._stored, False
                self.retitle()
            elif unsaved:
                self._unsaved[session] = text

        self.app.draft_writes.run(self, work, lambda result: session == self._session and done(result), failed)

    def _show_attachments(self, draft: Draft) -> None:
        self._show(draft, keep_text=True)

    def _show(self, draft: Draft, *, keep_text: bool = False) -> None:
        if not draft.attachments and self.screen.focused is self.attachments:
            self.screen.set_focus(self.editor)
        self.attachments.show(draft.attachments)
        if not keep_text:
            if draft.text != self.editor.text:
                self.editor.load_text(draft.text)
                self.editor.move_cursor(self.editor.document.end)
            self._stored = self.editor.text


def _typed(path: str) -> Path:
    """Terminals put quotes around a file that is dropped on them."""
    return Path(path.strip().strip("'\""))
