"""`doctor`: check the set-up."""

import argparse

from recall_tui.cli.output import Result
from recall_tui.recall.context import Context
from recall_tui.recall.doctor import examine


def run(context: Context, arguments: argparse.Namespace) -> Result:
    findings = examine(context)
    healthy = all(finding.verdict != "problem" for finding in findings)
    return Result(
        {"ok": healthy, "checks": [finding._asdict() for finding in findings]},
        (f"{finding.verdict:9}{finding.check:11}{finding.text}" for finding in findings),
        0 if healthy else 1,
    )
