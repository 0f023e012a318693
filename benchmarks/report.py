"""The results as Markdown."""

import platform
import re
import statistics
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import psutil

from benchmarks import races
from benchmarks.peers import GIT, PLUGIN
from benchmarks.product import OURS
from benchmarks.programs import run
from benchmarks.results import Figure, Race, Results, Unit


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in (header, ["---"] * len(header), *rows))


def amount(value: float | None, unit: Unit) -> str:
    if value is None:
        return ""
    if unit == "seconds":
        return f"{value:.2f} s" if value >= 1 else f"{value * 1000:.3g} ms"
    return f"{value / 1e6:.1f} MB" if unit == "bytes" else f"{value:,.0f}"


def hardware(folder: Path) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    file_system = run("df", "--output=fstype", folder).split()[-1].decode()
    return (
        f"{psutil.cpu_count()} cores of {model[1] if model else platform.machine()}, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {file_system}, Linux {platform.release()}, "
        f"Python {platform.python_version()}, {run('git', '--version').decode().strip()}"
    )


def paragraphs(results: Results) -> Iterator[str]:
    for tree, description in results.trees.items():
        rows = [row for race in races.ALL if (row := _race_row(results, tree, race))]
        if rows:
            yield f"### {tree}: {description}"
            yield table(["", OURS, GIT, PLUGIN, "git / ours", "plugin / ours", "target for git / ours"], rows)
    if results.figures:
        yield "### Other figures"
        yield table(["", "measured", "baseline", "ratio", "target"], map(_figure_row, results.figures))
    for failure in results.failures:
        yield f"**FAILED** {failure}"


def _race_row(results: Results, tree: str, race: Race) -> list[str]:
    ours, git, plugin = medians = [results.median(tree, race, name) for name in (OURS, GIT, PLUGIN)]
    if ours is None:
        return []
    target = race.targets.get(tree)
    verdict = _verdict(f"≥ {target:.2g}x", git / ours >= target) if target and git else ""
    ratios = [f"{peer / ours:,.2f}x" if peer else "" for peer in (git, plugin)]
    return [race.title, *(amount(median, race.unit) for median in medians), *ratios, verdict]


def _figure_row(figure: Figure) -> list[str]:
    value, limit = statistics.median(figure.samples), figure.limit
    start = [figure.title, amount(value, figure.unit)]
    if not figure.baseline:
        return [*start, "", "", "" if limit is None else _verdict(f"≤ {amount(limit, figure.unit)}", value <= limit)]
    baseline = statistics.median(figure.baseline)
    verdict = "" if limit is None else _verdict(f"≤ {limit:g}x", value / baseline <= limit)
    return [*start, amount(baseline, figure.unit), f"{value / baseline:.2f}x", verdict]


def _verdict(target: str, met: bool) -> str:
    return f"{target} {'met' if met else '**missed**'}"
