"""A swap of files that also carries out what the operation's journal says of the user's repositories."""

from collections.abc import Sequence
from pathlib import Path

from recall_tui.snapshots.git import let_go
from recall_tui.snapshots.model import Change, Progress
from recall_tui.snapshots.repositories.actions import read_journal
from recall_tui.snapshots.restore.git.editing import Editor
from recall_tui.snapshots.restore.git.exchanging import Exchanger
from recall_tui.snapshots.restore.swap import Swap
from recall_tui.snapshots.workspace import Workspace
from recall_tui.system.moving import remove_folder
from recall_tui.system.permissions import UNFINISHED_FOLDER


class SwapWithGit(Swap):
    """Repositories leave before the folders that hold them, and arrive after those."""

    def __init__(self, workspace: Workspace, operation: str, changes: Sequence[Change]) -> None:
        store, objects, name = workspace.store, workspace.objects, f".recall-tui-{operation}-git"
        super().__init__(store, operation, changes, objects)
        exchanges, edits = read_journal(store, operation)
        self._folders = {Path(exchange.anchor, name) for exchange in exchanges}
        self._exchangers = [
            Exchanger(store, objects, exchange, Path(exchange.anchor, name, str(number)))
            for number, exchange in enumerate(exchanges)
        ]
        self._editors = [Editor(store, objects, edit, name) for edit in edits]
        self._not_back: list[str] = []

    def stage(self, progress: Progress) -> None:
        super().stage(progress)
        for folder in self._folders:
            folder.mkdir(UNFINISHED_FOLDER)
        for exchanger in self._exchangers:
            exchanger.stage()
        for editor in self._editors:
            editor.stage()

    def commit(self) -> None:
        let_go()
        for exchanger in self._exchangers:
            exchanger.take_out()
        super().commit()
        for exchanger in self._exchangers:
            exchanger.put_in()
        for editor in self._editors:
            editor.commit()

    def roll_back(self) -> list[str]:
        let_go()
        self._not_back = [editor.key for editor in self._editors if not editor.roll_back()]
        for exchanger in reversed(self._exchangers):
            exchanger.withdraw()
        displaced = super().roll_back()
        self._not_back += [exchanger.key for exchanger in self._exchangers if not exchanger.bring_back()]
        displaced += [exchanger.key for exchanger in self._exchangers if exchanger.is_displaced()]
        return [*displaced, *(editor.key for editor in self._editors if editor.has_refused)]

    def finish(self, *, done: bool) -> list[str]:
        for editor in self._editors:
            editor.finish()
        for folder in filter(Path.is_dir, self._folders):
            remove_folder(folder)
        return super().finish(done=done)

    def changed_since(self, *, done: bool) -> list[str]:
        return [*super().changed_since(done=done), *self._not_back]
