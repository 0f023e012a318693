"""Reading an answer, a step and a diff, by keys on a real DSH."""

from rich.cells import cell_len

from recall_tui.demo.script import Call, Hold, Say, bash, read, write
from recall_tui.ui import syntax
from recall_tui.ui.prose import markdown

ANSWER = """## The plan

It is **bold**, see [the docs](http://example.invalid/a) <b>now</b> [red]x[/red] \x1b[2J in __init__.py.

| File | Lines |
|---|--:|
| 购物车.py | 7 |

```python
def total(): return 1
```
"""
OLD = 'def f():\n    """Start.\n\n' + "    filler\n" * 6 + '    if this is old prose\n    """\n    return None\n'


def style_of(user, text):
    strips = user.app.screen._compositor.render_strips()
    return next((segment.style for strip in strips for segment in strip if segment.text.strip() == text), None)


async def sees_in_tone(user, text, tone):
    wanted = user.app.tones[tone].color
    await user.waits_for(lambda: (style := style_of(user, text)) and style.color == wanted, f"for {text} as {tone}")


async def test_an_answer_is_markdown_and_a_command_is_whole(dsh, workspace, tui):
    command = "true first\n" + "true " + "word " * 80 + "\ntrue the-very-end"
    dsh.turn(dsh.session(workspace), "Plan it", bash(command), Say(ANSWER))
    async with tui(dsh.home, size=(80, 45)) as user:
        await user.sees("Plan it")
        await user.press("4")
        await user.sees("› bash true first │", "↪ word", "│ true the-very-end", "It is bold,", "购物车.py │ 7")
        await user.sees("[the docs](http://example.invalid/a)", "<b>now</b>", "[red]x[/red]", "␛[2J", "__init__.py")
        await sees_in_tone(user, "def", "keyword")
        assert style_of(user, "bold").bold
        assert not any(s.style.link for strip in user.app.screen._compositor.render_strips() for s in strip if s.style)


async def test_of_a_long_answer_only_what_is_near_the_view_is_parsed(dsh, workspace, tui, monkeypatch):
    parsed, parse, hold = [], markdown.markdown_lines, Hold()
    monkeypatch.setattr(markdown, "markdown_lines", lambda text, width: parsed.append(text) or parse(text, width))
    answer = "".join(f"Part **{number}** is{'.' * 3000}\n\n" for number in range(200)) + "The end."
    dsh.send(dsh.session(workspace), "Talk", Say(answer), hold)
    async with tui(dsh.home) as user:
        await user.sees("The end.", "Working…")
        await user.press("4", "home")
        await user.sees("Part 0 ")
        hold.release.set()
        await user.waits_for(lambda: not user.app.main.panes.messages.transcript.running)
        await user.press(*["pagedown"] * 3, "home")
        await user.sees("Part 0 ")
        await user.press("end")
        await user.sees("The end.")
    assert sum(map(len, set(parsed))) < len(answer) / 5


async def test_the_output_of_a_step_that_may_show_a_secret_is_masked(dsh, workspace, tui, tmp_path):
    (workspace / ".gitignore").write_text(".env\n")
    (workspace / ".env").write_text("KEY=hunter2\n")
    (workspace / "open.txt").write_text("harmless\n")
    (workspace / "sub").mkdir()
    (tmp_path / "token").write_text("hunter2\n")
    commands = ["cd sub && cat ../.e*", f"cat {tmp_path / 'token'}", "grep -r KEY ."]
    secret = [read(".env"), *map(bash, commands), write(".env", "KEY=hunter2 again\n")]
    secret.append(Call("str_replace_editor", {"command": "create", "path": ".env", "file_text": "KEY=hunter2"}))
    dsh.turn(dsh.session(workspace), "Look", *secret, bash("/bin/cat open.txt 2>/dev/null"))
    async with tui(dsh.home) as user:
        await user.sees("Done.")
        await user.press("space")
        for number in range(1, len(secret) + 1):
            await user.press("2", "down")
            await user.sees(f"Step 1.{number}", "▌ It may hold secrets. v shows")
            assert "hunter2" not in user.screen
            await user.press("v")
            await user.sees("hunter2")
        await user.press("2", "down")
        await user.sees("▌ harmless")


async def test_a_diff_is_coloured_marked_wrapped_and_split(dsh, workspace, tui, monkeypatch):
    (workspace / "a.py").write_text(OLD)
    new = OLD.replace("old", "new") + f"x = '{'字' * 100}' # tail\n"
    dsh.turn(dsh.session(workspace), "Edit", read("a.py"), write("a.py", new), bash("seq -f 'x = 7%.0f' 50000 > b.py"))
    lexed, highlighted = [], syntax.highlighted
    monkeypatch.setattr(syntax, "highlighted", lambda *given: (lexed.append(1) or x for x in highlighted(*given)))
    async with tui(dsh.home) as user:
        await user.sees("a.py", "if this is")
        await user.press("d")
        await user.sees("10 - if this is new prose │ 10 + if this is old prose", "' # tail")
        await sees_in_tone(user, "filler", "string")  # The hunk begins inside the string.
        await sees_in_tone(user, "return", "keyword")
        assert style_of(user, "new").bold and style_of(user, "old").bold
        assert user.screen.count("字") == 100
        assert len({cell_len(line[: line.index("│", 1)]) for line in user.lines if line.count("│") == 3}) == 1
        await user.press("vertical_line")
        await user.sees("10 - if this is new prose │\n", "' # tail")
        await user.press("backslash")
        await user.no_longer_sees("# tail")
        await user.press("n")
        await user.sees("-x = 79")
        await user.press("end")
        await sees_in_tone(user, "749999", "number")
    assert len(lexed) < 1000
