"""`exclude.txt` in an editor, with what each pattern takes out beside it."""

import re
from functools import partial

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.containers import Container

from recall_tui.errors import RecallError
from recall_tui.language import tr
from recall_tui.recall import exclusions, units
from recall_tui.recall.exclusions import ChangedMeanwhile, Effect, ExclusionFile, ExclusionPreview, Ignored
from recall_tui.ui import wording
from recall_tui.ui.actions import bindings
from recall_tui.ui.background import LatestOnlyWorker
from recall_tui.ui.keymap import key_for
from recall_tui.ui.screens.dialogs import YesOrNo
from recall_tui.ui.screens.view import Page
from recall_tui.ui.text import Line, padded, paragraph, spread
from recall_tui.ui.widgets.fields import Editor
from recall_tui.ui.widgets.lines import LineList, LineView, set_border_title

_SYNTAX = re.compile(r"(?P<muted>^#.*)|(?P<good>^!)|(?P<warn>\\.)|(?P<key>\*+|\?|\[[^]]+\])|(?P<info>/)")


class PatternEditor(Editor):
    FILE_NAME = "exclude.gitignore"

    def get_line(self, line_index: int) -> Text:
        line = super().get_line(line_index)
        for found in _SYNTAX.finditer(line.plain):
            line.stylize(self.app.tones[found.lastgroup or ""], *found.span())
        return line


class EffectsColumn(LineView):
    """It shows each pattern's effect beside that pattern's line in the editor."""

    def __init__(self, editor: Editor) -> None:
        super().__init__("effects", "")
        self.can_focus = False
        self.effects: dict[int, Effect] = {}
        self._editor = editor

    def on_mount(self) -> None:
        self.watch(self._editor, "scroll_y", lambda: self.show(self.effects))

    def show(self, effects: dict[int, Effect]) -> None:
        self.effects = effects
        self.set_extent(self._editor.document.line_count)

    def line(self, index: int, width: int) -> Line:
        index += self._editor.scroll_offset.y
        if index not in self.effects or index >= self._editor.document.line_count:
            return []
        effect, brings_in = self.effects[index], self._editor.document.get_line(index).startswith("!")
        if not effect.files:
            return spread([], [(tr("matches nothing") + " ", "muted")], width)
        return spread([], _amount(effect, *(("+", "good") if brings_in else ("−", "warn"))), width)


class ExclusionsScreen(Page[None]):
    BINDINGS = bindings("form", "exclusions")

    def __init__(self, workspace: str) -> None:
        super().__init__()
        self.editor = PatternEditor(soft_wrap=False)
        self.effects = EffectsColumn(self.editor)
        self.suggestions: LineList[tuple[str, Effect]] = LineList(
            "suggestions", draw=lambda row, width: spread([(f" {row[0]}/", "")], _amount(row[1], "", "muted"), width)
        )
        self.ignored: LineList[Ignored] = LineList("ignored", draw=_draw_ignored)
        self._frame = Container(self.editor, self.effects, id="patterns", classes="pane")
        self._workspace = workspace
        self._everywhere = True
        self._opened: ExclusionFile | None = None
        self._stored = ""
        self._preview: ExclusionPreview | None = None
        self._reading, self._previewing, self._measuring = (
            LatestOnlyWorker(self),
            LatestOnlyWorker(self),
            LatestOnlyWorker(self),
        )

    def content(self) -> ComposeResult:
        yield from (self._frame, self.suggestions, self.ignored)

    def on_mount(self) -> None:
        set_border_title(self.suggestions, tr("Largest folders now captured"))
        self.suggestions.set_placeholder(tr("Measuring the workspace…"))
        set_border_title(self.ignored, tr("Ignored by git"), tr("{key} protects it", key=key_for("choose")))
        self.editor.read_only = True
        self._retitle()
        which = partial(exclusions.own_list_is_newer, self.app.context, self._workspace)
        self._reading.run(which, lambda own: self._open(everywhere=not own), self.app.report)
        self._previewing.run(
            partial(exclusions.survey, self.app.context, self._workspace), self._preview_loaded, self._unmeasured
        )

    @property
    def unsaved(self) -> bool:
        return self._opened is not None and self.editor.text != self._stored

    def _open(self, *, everywhere: bool) -> None:
        self._everywhere, self._opened, self.editor.read_only = everywhere, None, True
        self.editor.load_text("")
        self._retitle()

        def opened(file: ExclusionFile) -> None:
            self.editor.placeholder = tr("One pattern a line, as in .gitignore. !name brings a file in.")
            self.editor.read_only = False
            self.editor.load_text(file.text)
            self.editor.move_cursor(self.editor.document.end)
            self._opened, self._stored = file, self.editor.text
            self._retitle()

        def unreadable(error: RecallError) -> None:
            self.editor.placeholder = tr("This file cannot be edited here.")
            self.app.report(error)

        folder = None if everywhere else self._workspace
        self._reading.run(partial(exclusions.read, self.app.context, folder), opened, unreadable)

    def _retitle(self) -> None:
        self.show_title(tr("Exclusions"), wording.folder(str(self._opened.path)) if self._opened else "")
        title = (
            tr("For all workspaces") if self._everywhere else tr("For {folder}", folder=wording.folder(self._workspace))
        )
        set_border_title(self._frame, title, tr("not saved") if self.unsaved else "")

    def _preview_loaded(self, preview: ExclusionPreview) -> None:
        self._preview = preview
        self.on_text_area_changed()

    def _unmeasured(self, error: RecallError) -> None:
        self.suggestions.set_placeholder(wording.explain(error), "bad")

    def on_text_area_changed(self) -> None:
        self._retitle()
        preview, text = self._preview, self.editor.text

        def measured(found: tuple[dict[int, Effect], list[tuple[str, Effect]], list[Ignored]]) -> None:
            self.ignored.set_placeholder(tr("Nothing else is ignored."))
            self.ignored.set_rows(found[2])
            self.effects.show(found[0])
            self.suggestions.set_placeholder(tr("No folders are captured."))
            self.suggestions.set_rows(found[1])

        if preview is not None:
            self._measuring.run(
                lambda: (preview.effects(text), preview.largest_folders(text), preview.ignored(text)),
                measured,
                self._unmeasured,
            )

    @on(LineList.Chosen)
    def _take_suggestion(self) -> None:
        if self.ignored.has_focus:
            self._protect()
        elif row := self.suggestions.current:
            self._append(exclusions.pattern_for(row[0], "file") + "/")

    def _append(self, pattern: str) -> None:
        if self._opened:
            gap = "\n" if self.editor.document.end[1] else ""
            self.editor.insert(f"{gap}{pattern}\n", self.editor.document.end)

    def _protect(self) -> None:
        """The pattern is for this workspace alone, so its list is opened to show it."""
        if (row := self.ignored.current) is None:
            return
        if row.state == "guarded":
            self.app.inform(tr("{path} is guarded already.", path=row.path))
        elif self.unsaved:
            self.app.warn(tr("The patterns are not saved."))
        else:
            add = partial(exclusions.add, self.app.context, self._workspace, [exclusions.protecting_pattern(row.path)])
            self.app.requests.run(self, add, lambda _: self._open(everywhere=False), self.app.report)

    def action_save(self) -> None:
        self.editor.call_later(self._save)  # The editor first takes the keys that were typed before this one.

    def _save(self) -> None:
        opened, text = self._opened, self.editor.text
        if opened is None:
            self.app.warn(tr("This file cannot be edited here."))
            return

        def saved(file: ExclusionFile) -> None:
            if self._opened is opened:
                self._opened, self._stored = file, text
                self._retitle()
            self.app.inform(tr("Saved. It counts from the next snapshot."))

        def failed(error: RecallError) -> None:
            if not isinstance(error, ChangedMeanwhile):
                self.app.report(error)
                return
            lines = [
                paragraph(wording.translate_notice(error.problem)),
                [],
                paragraph(tr("Your text goes to the clipboard.")),
            ]
            self.app.push_screen(YesOrNo(tr("Load the file as it is now?"), lines), reload)

        def reload(agreed: bool | None) -> None:
            if agreed:
                self.app.copy(self.editor.text)
                self._open(everywhere=self._everywhere)

        self.app.requests.run(self, partial(exclusions.save, self.app.context, opened, text), saved, failed)

    async def action_switch_file(self) -> None:
        await self._leave(partial(self._open, everywhere=not self._everywhere))

    def action_back(self) -> None:
        self.call_later(self._leave, partial(self.close, None))

    async def _leave(self, go: "partial[None]") -> None:
        if self.unsaved:
            question = YesOrNo(tr("Discard your changes?"), [paragraph(tr("The patterns are not saved."))])
            await self.app.push_screen(question, lambda agreed: go() if agreed else None)
        else:
            go()


def _draw_ignored(row: Ignored, width: int) -> Line:
    word, tone = {
        "unprotected": (tr("not protected"), "bad"),
        "guarded": (tr("guarded"), "good"),
        "rebuildable": (tr("rebuildable"), "muted"),
    }[row.state]
    name = [(" " + padded(word, 15), tone), (row.path + "/" * row.is_folder, "")]
    return spread(name, _amount(row.effect, "", "muted"), width)


def _amount(effect: Effect, sign: str, tone: str) -> Line:
    return [(sign + wording.files(effect.files), tone), (f" {units.size(effect.size):>9} ", "muted")]
