"""`doctor`: check the set-up."""

import argparse

from recall_tui import settings
from recall_tui.cli.output import Result
from recall_tui.recall.context import Context
from recall_tui.recall.doctor import Verdict, examine

REPORTS_MISTAKES = True


def run(context: Context, arguments: argparse.Namespace) -> Result:
    findings = examine(context, screen=_screen)
    healthy = all(finding.verdict != "problem" for finding in findings)
    return Result(
        {"ok": healthy, "checks": [finding._asdict() for finding in findings]},
        (f"{finding.verdict:9}{finding.check:11}{finding.text}" for finding in findings),
        0 if healthy else 1,
    )


def _screen(context: Context) -> tuple[Verdict, str]:
    from recall_tui.ui import keymap, themes

    chosen = settings.load(context.home)
    themes.load(context.home, chosen.theme)
    keymap.checked(chosen.keymap)
    return "ok", "The theme and the keys can be used"
