"""A few screens are held as styled text. `UPDATE_PICTURES=1 pytest tests/ui/test_pictures.py` draws them anew."""

import os
import string
from pathlib import Path

from recall_tui import settings
from recall_tui.demo.script import bash
from tests.support.shell import put

PICTURES = Path(__file__).with_name("pictures")
COMMIT = (
    "git add -A; GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000'"
    " git -c user.name=A -c user.email=a@example.com commit -qm"
)


def picture(user, widget):
    """Returns the widget's text, then a letter for each cell's style, then what the letters stand for."""
    left, top, right, bottom = widget.region.corners
    strips = [strip.crop(left, right) for strip in user.app.screen._compositor.render_strips()[top:bottom]]
    letters = {}

    def cells(segment):
        style = segment.style
        looks = f"on {style.bgcolor.name}"
        if segment.text.strip():
            looks = f"{'bold ' * bool(style.bold)}{style.color.name} {looks}"
        return letters.setdefault(looks, string.ascii_letters[len(letters)]) * segment.cell_length

    styles = ["".join(cells(segment) for segment in strip if segment.text) for strip in strips]
    legend = [f"{letter} {looks}" for looks, letter in letters.items()]
    return "\n".join([*(strip.text for strip in strips), "", *styles, "", *legend, ""])


async def looks_like(user, widget, name):
    path = PICTURES / f"{name}.txt"
    if os.environ.get("UPDATE_PICTURES"):
        await user.pilot.pause(2)
        path.write_text(picture(user, widget), encoding="utf-8")
    expected = path.read_text(encoding="utf-8")
    await user.waits_for(lambda: picture(user, widget) == expected, f"for the screen to look like {path}")


async def test_a_crowded_manifest_and_a_confirmation_with_every_choice_keep_their_looks(dsh, workspace, tui):
    files = {f"lib/{name}.txt": f"{name}\n" * 9 for name in "abc"} | {f"docs/{n}.txt": f"{n}\n" for n in range(30)}
    put(workspace, files | {".gitignore": "dist/\n", "dist/app": "built"})
    session = dsh.session(workspace)
    dsh.turn(session, "Start", bash(f"git init -q -b main; {COMMIT} Start"))
    work = "rm -r dist; mv lib core; echo edit >> core/b.txt; for f in docs/*; do echo more >> $f; done"
    dsh.turn(session, "Reorganise", bash(f"{work}; {COMMIT} Reorganise"))
    put(workspace, {"mine.txt": "by hand\n"})
    try:
        for language, theme in (("en", "dark"), ("zh-CN", "light")):
            settings.save(dsh.home, {"language": language, "theme": theme})
            async with tui(dsh.home, (80, 24)) as user:
                await user.sees("core/ → lib/")
                await user.press("3", "down", "down", "down")
                await looks_like(user, user.app.main.panes.changes, f"manifest.{language}.{theme}")
                await user.press("r")
                await looks_like(user, user.app.screen.box, f"confirmation.{language}.{theme}")
                await user.pilot.resize_terminal(80, 20)  # The summary gives way and says so, and the choices stay.
                await user.sees("↓", "PgDn", "dist", "1 ●", "K ○", "b ●", "has moved" if language == "en" else "已从")
    finally:
        dsh.home.config.unlink()  # Other tests share this home.
