"""Play the demo, and save the step that deleted `.env` in each language to docs/images/."""

import asyncio
import html
import os
import re
from pathlib import Path

from rich.cells import cell_len

from recall_tui import settings
from recall_tui.demo.playback import Demo, running_demo
from recall_tui.recall.context import Context
from recall_tui.ui.app import RecallApp

IMAGES = Path(__file__).parent.parent / "docs" / "images"
PICTURES = {"en": "main.svg", "zh-CN": "main.zh-CN.svg"}
SIZE = (150, 36)
STEPS_TO_THE_REGRET = 4
CELL = 12.2  # A cell is this many pixels wide in Rich's export.
FONTS = '"DejaVu Sans Mono", Menlo, Consolas, "Noto Sans Mono CJK SC", "PingFang SC", "Microsoft YaHei", monospace'


def picture(app: RecallApp) -> str:
    """Return Textual's SVG, changed to use the reader's own fonts and to keep wide characters on their cells."""
    svg = re.sub(r"@font-face \{.*?\}", "", app.export_screenshot(), flags=re.DOTALL)
    svg = re.sub(r"<!--.*?-->", "", svg).replace("Fira Code, monospace", FONTS)
    svg = svg.replace("font-size: 20px", "font-size: 20.26px").replace("font-variant-east-asian: full-width;", "")
    return re.sub(
        r'<text (class="[^"]+") x="([\d.]+)" (y="[\d.]+") textLength="[\d.]+" [^>]*>(.*?)</text>', _placed, svg
    )


def _placed(element: re.Match[str]) -> str:
    style, x, y, runs = element[1], float(element[2]), element[3], []
    for run in re.findall(r"[!-~][!-~\xa0]*|─+|.", html.unescape(element[4])):
        width = cell_len(run) * CELL
        if run.strip():
            runs.append(f'<text {style} x="{x:.1f}" {y} textLength="{width:.1f}">{html.escape(run)}</text>')
        x += width
    return "".join(runs)


async def at_rest(app: RecallApp) -> str:
    before = ""
    while (now := picture(app)) != before:
        before = now
        await asyncio.sleep(2)
    return before


async def photograph(demo: Demo) -> str:
    context = Context(demo.home, long_lived=True)
    app = RecallApp(context, str(demo.workspace))
    async with app.run_test(size=SIZE) as pilot, asyncio.timeout(120):
        while not app.main.panes.changes.list.rows:
            await asyncio.sleep(0.1)
        await pilot.press("space")
        await at_rest(app)
        await pilot.press(*"J" * STEPS_TO_THE_REGRET)
        await at_rest(app)
        await pilot.press("3", "end", "up", "up", "2")  # The first file is a secret, whose diff is masked.
        shown = await at_rest(app)
    app.finish()
    context.close()
    return shown


def main() -> None:
    IMAGES.mkdir(parents=True, exist_ok=True)
    with running_demo(print) as demo:
        # The workspace then shows as ~/shop.
        os.environ["HOME"] = os.environ["USERPROFILE"] = str(demo.workspace.parent)
        os.environ.pop("NO_COLOR", None)
        with (demo.workspace / "README.md").open("a", encoding="utf-8") as readme:
            readme.write("\nWe are closed on Sundays.\n")  # The picture then has an outside change too.
        for language, name in PICTURES.items():
            settings.save(demo.home, {"language": language})
            (IMAGES / name).write_text(asyncio.run(photograph(demo)), encoding="utf-8")
            print(IMAGES / name)


if __name__ == "__main__":
    main()
