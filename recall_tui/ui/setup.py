"""Checks the bridge and DSH, and puts an interrupted restore right, when the app starts."""

from recall_tui.errors import Notice
from recall_tui.language import tr
from recall_tui.recall.recovery import recover, replace_other_recorders
from recall_tui.ui import wording
from recall_tui.ui.background import LatestOnlyWorker, ignore
from recall_tui.ui.base_app import BaseApp
from recall_tui.ui.keymap import key_for
from recall_tui.ui.screens.dialogs import Note, YesOrNo
from recall_tui.ui.text import paragraph


def check(app: BaseApp) -> None:
    def bridge_state() -> str:
        from recall_tui.dsh import install

        state = install.state(app.context.home)
        return "declined" if state == "missing" and install.is_declined(app.context.home) else state

    def found(state: str) -> None:
        if state == "outdated":
            install_bridge(app)
        elif state in ("current", "declined"):
            offer_dsh(app)
        else:
            offer_bridge(app, broken=state == "broken")

    LatestOnlyWorker(app).run(bridge_state, found, app.report)
    app.operations.run(
        app, lambda: recover(app.context), lambda notices: show_notices(app, tr("Since last time"), notices), app.report
    )


def show_notices(app: BaseApp, title: str, notices: list[Notice] | tuple[Notice, ...]) -> None:
    """They go in a dialog, since a toast may pass unread. Closing it marks the stored ones as seen."""

    def closed(_: object) -> None:
        app.operations.run(app, lambda: app.context.inbox.mark_seen(notices), ignore, app.report)

    if notices:
        lines = [paragraph(wording.translate_notice(notice), lead=("! ", "warn")) for notice in notices]
        app.push_screen(Note(title, lines), closed)


def offer_bridge(app: BaseApp, *, broken: bool = False) -> None:
    def answered(agreed: bool | None) -> None:
        if agreed:
            install_bridge(app)
            return
        app.warn(tr("No snapshots are taken without the bridge. {key} installs it.", key=key_for("install")))
        app.operations.run(app, decline, lambda _: offer_dsh(app), app.report)

    def decline() -> None:
        from recall_tui.dsh import install

        install.decline(app.context.home)

    why = tr("A small plugin in DSH, the bridge, takes a snapshot at every message, also while this app is closed.")
    what = tr(
        "It goes into {folder}, and `recall-tui uninstall` takes it out.",
        folder=wording.folder(str(app.context.home.dsh)),
    )
    title = tr("Repair the bridge?") if broken else tr("Install the bridge?")
    app.push_screen(YesOrNo(title, [paragraph(why), [], paragraph(what, "muted")]), answered)


def install_bridge(app: BaseApp) -> None:
    def work() -> bool:
        from recall_tui.dsh import install

        install.install(app.context.home)
        return bool(replace_other_recorders(app.context)) or install.needs_restart(app.context.home)

    def done(restart: bool) -> None:
        if restart:
            app.warn(tr("The bridge is up to date. Restart DSH to load it."))
        else:
            app.inform(tr("The bridge is installed. If “recording” does not appear at the top, start or restart DSH."))
        offer_dsh(app)

    app.operations.run(app, work, done, app.report)


def offer_dsh(app: BaseApp, *, asked_for: bool = False) -> None:
    """Unless the user has asked, it says nothing where DSH cannot or need not be started."""
    context = app.context

    def look() -> str | None:
        from recall_tui.dsh import starting

        return None if context.url or starting.running_pid(context.home) else starting.executable()

    def found(program: str | None) -> None:
        if program:
            what = tr(
                "This runs `{program} web`, which listens on this machine only and goes on after you quit.",
                program=program,
            )
            app.push_screen(YesOrNo(tr("DSH is not running. Start it?"), [paragraph(what)]), answered)
        elif asked_for:
            app.warn(tr("DSH is running already, --url names another, or there is no `dsh` on the PATH."))

    def answered(agreed: bool | None) -> None:
        if agreed:
            app.inform(tr("Starting DSH…"))
            LatestOnlyWorker(app).run(start, started, app.report)

    def start() -> int:
        from recall_tui.dsh import install, starting

        pid, url = starting.start(context.home, app.folder)
        if install.state(context.home) == "missing":  # No bridge will publish the address.
            context.url = url
        return pid

    def started(pid: int) -> None:
        app.inform(tr("DSH is running as process {pid}. `kill {pid}` stops it.", pid=pid))

    LatestOnlyWorker(app).run(look, found, app.report)
