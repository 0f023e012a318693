"""One-line bars: the title at the top, the keys at the bottom, progress in between."""

from collections.abc import Callable

from textual import events
from textual.strip import Strip

from recall_tui.language import tr
from recall_tui.snapshots.model import Progress
from recall_tui.ui.actions import ACTIONS
from recall_tui.ui.background import CoalescedCallback
from recall_tui.ui.base_app import BaseApp
from recall_tui.ui.keymap import shown
from recall_tui.ui.text import Line, paragraph, spread, width_of
from recall_tui.ui.widgets.lines import Prose, painted
from recall_tui.ui.widgets.viewport import Canvas


class Bar(Canvas):
    app: BaseApp
    left: Line = []  # noqa: RUF012  # Both are replaced, and never changed in place.
    right: Line = []  # noqa: RUF012

    def show(self, left: Line, right: Line | None = None) -> None:
        if (left, right or []) != (self.left, self.right):
            self.left, self.right = left, right or []
            self.refresh()

    def show_progress(self, doing: str, done: int = 0, total: int = 0) -> None:
        filled = 20 * min(done, total) // total if total else 0
        gauge = [("━" * filled, "info"), ("┄" * (20 - filled), "muted"), (f" {done:,}/{total:,} ", "")]
        self.show([(f" {doing}", "info")], gauge if total else [])

    def track(self, doing: str) -> Progress:
        """Return a callback for a worker's progress. The bar shows it until `stop_tracking` is called."""
        self._reports = reports = CoalescedCallback[tuple[int, int]](
            self, lambda counts: self.show_progress(doing, *counts)
        )
        reports((0, 0))  # It is drawn a frame later, so that drawing does not slow quick work.
        return lambda done, total: reports((done, total))

    def stop_tracking(self, text: str = "") -> None:
        self._reports.close()
        self.show([(f" {text}", "strong")])

    def render_line(self, y: int) -> Strip:
        return painted(spread(self.left, self.right, self.size.width), self.app.tones, self.rich_style)


class KeyBar(Bar):
    """It shows as many of the present focus's keys as fit. A click presses one."""

    _targets: tuple[tuple[int, str], ...] = ()  # Each has the column at which a key's text ends, and that key.

    def __init__(self, live_keys: Callable[[], dict[str, str]], advertises: Callable[[str], bool]) -> None:
        super().__init__()
        self._live_keys, self._advertises = live_keys, advertises

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self._fill())

    def on_resize(self) -> None:
        self._fill()

    def _fill(self) -> None:
        keys = self._live_keys()
        items = {
            name: [(f" {shown(keys[name])}", "key"), (f" {tr(action.label)} ", "")]
            for name, action in ACTIONS.items()
            if name in keys and action.label and self._advertises(name)
        }
        last = {name: items.pop(name) for name in ("back", "help", "quit") if name in items}
        right = [span for item in last.values() for span in item]
        left: Line = []
        targets = []
        for name, item in items.items():
            if width_of(left + item + right) > self.size.width:
                break
            left += item
            targets.append((width_of(left), keys[name]))
        targets.append((self.size.width - width_of(right), ""))
        for name, item in last.items():
            targets.append((targets[-1][0] + width_of(item), keys[name]))
        self._targets = tuple(targets)
        self.show(left, right)

    def on_click(self, event: events.Click) -> None:
        if key := next((key for end, key in self._targets if event.x < end), ""):
            self.app.simulate_key(key)


class Banner(Prose):
    """It shows lasting problems above the panes, where a toast would pass."""

    def __init__(self) -> None:
        super().__init__("banner", "fitted", can_focus=False)
        self.display = False

    def show_problems(self, problems: list[str]) -> None:
        self.display = bool(problems)
        self.show([paragraph(problem, "warn", (" ! ", "warn")) for problem in problems])
