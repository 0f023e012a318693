"""The manifest: what changes, what is left alone, and why. It is never cut short."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from recall_tui.errors import Notice
from recall_tui.language import tr
from recall_tui.recall import git_moves, units
from recall_tui.snapshots.model import OVERRIDABLE, Change, GitMove, HunkChoice, LineCount, Lost, Skipped, SkipReason
from recall_tui.snapshots.paths import ancestors, is_elsewhere, parent_of, within
from recall_tui.snapshots.reasons import ELSEWHERE_HEADING, REASON_TEXT
from recall_tui.ui import wording
from recall_tui.ui.actions import bindings
from recall_tui.ui.background import LatestOnlyWorker, ignore
from recall_tui.ui.text import Line, padded, shortened, spread, width_of
from recall_tui.ui.widgets.lines import LineList


class CommitRow(NamedTuple):
    text: str


class FolderRow(NamedTuple):
    """It heads the changes in a folder, so that they can be taken out together."""

    path: str
    files: int


Row = Lost | GitMove | CommitRow | Change | FolderRow | Skipped | Notice


class Manifest(NamedTuple):
    workspace: str = ""
    changes: Sequence[Change] = ()
    rows: Sequence[Row] = ()
    row_indexes: dict[str, int] = {}  # noqa: RUF012  # It is never changed in place.
    fingerprint: str = ""  # It is the plan's. A manifest of what a turn did has none, and offers no choice.
    step_names: Mapping[str, str] = {}  # This has the number of each step in `Change.by`, as the message list shows it.

    @classmethod
    def of(
        cls,
        workspace: str,
        changes: Sequence[Change],
        remarks: Sequence[Skipped | Notice] = (),
        fingerprint: str = "",
        lost: Sequence[Lost] = (),
        git: Sequence[GitMove] = (),
    ) -> "Manifest":
        """This takes a while for many changes, so call it off the event loop."""
        direct = Counter(parent_of(change.path) for change in changes)
        held = Counter[str]()
        for parent, count in direct.items():
            held.update(dict.fromkeys([parent, *ancestors(parent)], count))
        passages = {parent_of(folder) for folder, count in held.items() if held[parent_of(folder)] == count}
        unlisted = {folder for folder, count in held.items() if count > 1 and fingerprint} - passages - {""}
        rows: list[Row] = [*lost]
        first_elsewhere = next((change for change in changes if is_elsewhere(change.path)), None)
        for change in changes:
            if change is first_elsewhere:
                rows.append(ELSEWHERE_HEADING)
            for folder in reversed([*ancestors(change.path)] if unlisted else []):
                if folder in unlisted:
                    unlisted.remove(folder)
                    rows.append(FolderRow(folder, held[folder]))
            rows.append(change)
        for move in git:
            rows.append(move)
            rows += map(CommitRow, git_moves.commits(move))
        rows += remarks
        row_indexes = {row.path: at for at, row in enumerate(rows) if isinstance(row, Change)}
        return cls(workspace, changes, rows, row_indexes, fingerprint)


class ManifestList(LineList[Row]):
    BINDINGS = bindings("manifest")

    class Toggled(LineList.Event):
        """The user has changed what is in and what is out."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id)
        self.manifest = Manifest()
        self.without: set[str] = set()
        self.also: set[str] = set()  # These guarded files would stay, but the user has ticked them.
        self.hunks: dict[str, HunkChoice] = {}  # Only some hunks of these paths are in.
        self.can_toggle = True
        self.step_names: Mapping[str, str] = {}
        self._counts: dict[Change, LineCount | None] = {}
        self._asked: list[Change] = []
        self._counting = LatestOnlyWorker(self)

    def show(self, manifest: Manifest) -> None:
        """The cursor stays on its file if that is still listed."""
        path = self.current.path if isinstance(self.current, Change) else ""
        if len(self._counts) > 10_000:
            self._counts.clear()
        self.manifest, self.step_names = manifest, manifest.step_names or self.step_names
        has_losses = bool(manifest.rows) and isinstance(manifest.rows[0], Lost)  # They must not start out of sight.
        first = 0 if has_losses else next(iter(manifest.row_indexes.values()), 0)
        self.set_rows(manifest.rows, manifest.row_indexes.get(path, first))

    def reset_choices(self) -> None:
        self.without, self.also, self.hunks = set(), set(), {}

    def action_toggle_path(self) -> None:
        row = self.current
        if isinstance(row, Skipped) and row.path in self.hunks and self.can_toggle:
            self.choose(row.path, is_in=True)
            return
        is_guarded = (isinstance(row, Skipped) and row.reason in OVERRIDABLE) or (
            isinstance(row, Change) and row.path in self.also
        )
        if is_guarded and isinstance(row, Skipped | Change) and self.manifest.fingerprint and self.can_toggle:
            self.also ^= {row.path}
            self.refresh()
            self.post_message(self.Toggled(self))
            return
        if not isinstance(row, Change | FolderRow) or not (self.manifest.fingerprint and self.can_toggle):
            self.app.warn(tr("Only files and folders that a recall would change can be taken out."))
            return
        self.choose(row.path, is_in=within(row.path, self.without))

    def choose(self, path: str, *, is_in: bool, hunks: HunkChoice | None = None) -> None:
        self.hunks = {other: choice for other, choice in self.hunks.items() if not within(other, (path,))}
        self.hunks |= {path: hunks} if hunks else {}
        if not is_in:
            self.without.add(path)
        else:
            # Putting back part of a folder leaves the rest of it out, file by file.
            covering = self.without & set(ancestors(path))
            rest = {change.path for change in self.manifest.changes if covering and within(change.path, covering)}
            self.without = {other for other in (self.without - covering) | rest if not within(other, (path,))}
        self.refresh()
        self.post_message(self.Toggled(self))

    def fetch_visible(self) -> None:
        rows = (self.rows[at] for at in self.visible_lines)
        # Counts come by path, and a turn can list a path twice. The other change is counted in the next round.
        unknown = [*{row.path: row for row in rows if isinstance(row, Change) and row not in self._counts}.values()]
        if not unknown or (unknown == self._asked and self._counting.busy):
            return
        self._asked = unknown
        context, workspace = self.app.context, self.manifest.workspace

        def count() -> dict[str, LineCount]:
            from recall_tui.recall.changes import line_counts

            return line_counts(context, workspace, unknown)

        def counted(counts: dict[str, LineCount]) -> None:
            self._counts.update({change: counts.get(change.path) for change in unknown})
            self.refresh()

        self._counting.run(count, counted, ignore, delay=0.02)

    def draw(self, row: Row, width: int) -> Line:
        if isinstance(row, Notice):
            return spread([("! ", "warn"), (wording.translate_notice(row), "warn")], [], width)
        if isinstance(row, GitMove):
            going = row.fate == "restore"
            fate = shortened(wording.translate_notice(git_moves.fate(row)), width // 2)
            lead = [("✓ " if going else "· ", "good" if going else "muted"), (padded("git", 8), "info")]
            text = wording.translate_notice(git_moves.sentence(row))
            return spread([*lead, (text, "")], [(f" {fate}", "good" if going else "warn")], width)
        if isinstance(row, CommitRow):
            return spread([(" " * 12 + row.text, "muted")], [], width)
        if isinstance(row, Lost):
            fate = shortened(tr("gone, not saved") if row.gone else tr("changed, not saved"), width // 2)
            return _row([("! " + padded(tr("LOST"), 8), "bad")], row.path, "bad", [(f" {fate}", "bad")], width)
        if isinstance(row, Skipped) and row.path in self.also and row.reason in OVERRIDABLE:
            word = tr("delete") if row.reason is SkipReason.GUARDED_NEW else tr("restore")
            return _row(
                [("✓ ", "good"), (padded(word, 8), "warn")], row.path, "", [(" " + tr("guarded"), "muted")], width
            )
        if isinstance(row, Skipped):
            reason = shortened(tr(REASON_TEXT[row.reason].template), width // 2)
            return _row([("! " + padded(tr("left"), 8), "warn")], row.path, "muted", [(f" {reason}", "warn")], width)
        out = within(row.path, self.without)
        tick = ("" if not self.manifest.fingerprint else "· " if out else "✓ ", "muted" if out else "good")
        if row.path in self.hunks and self.manifest.fingerprint:
            tick = ("◐ ", "warn")
        if isinstance(row, FolderRow):
            lead = [tick, (padded(tr("folder"), 8), "muted")]
            return _row(lead, row.path + "/", "muted", [(" " + wording.files(row.files), "muted")], width)
        word, tone = {
            "modify": (tr("modify"), "warn"),
            "restore": (tr("restore") if self.manifest.fingerprint else tr("add"), "good"),
            "delete": (tr("delete"), "bad"),
        }[row.action]
        lead = [tick, (padded(tr("skip"), 8), "muted") if out else (padded(word, 8), tone)]
        right = [(" " + tr("outside") if row.outside else "", "key"), *_amount(row, self._counts.get(row))]
        if row.guarded:
            right.insert(0, (" " + tr("guarded"), "muted"))
        if row.by:
            right.append((" " + tr("step {name}", name=self.step_names.get(row.by, row.by[:6])), "muted"))
        return _row(lead, row.path + "/" * row.is_folder, "muted" * out, right, width)


def _row(lead: Line, path: str, tone: str, right: Line, width: int) -> Line:
    above, slash, name = shortened(path, width - width_of(lead + right)).rpartition("/")
    return spread([*lead, (above + slash, "muted" if name else tone), (name, tone)], right, width)


def _amount(change: Change, count: LineCount | None) -> Line:
    if count and count.sizes:
        sizes = [units.size(size) for size, entry in zip(count.sizes, change[1:3], strict=True) if entry]
        return [(" " + " → ".join(sizes), "muted")]
    if count and (count.added or count.removed):
        return wording.lines_changed(count.added, count.removed)
    return [(f" {modes}" if (modes := mode_change(change)) else "", "muted")]


def mode_change(change: Change) -> str:
    before, after = change.before, change.after
    if before and after and before.kind == after.kind and before.mode != after.mode:
        return f"{before.mode:o} → {after.mode:o}"
    return ""
