"""Markdown and patches as rows of text: whatever the width, nothing is lost."""

import random
import re

import pytest

from recall_tui.ui import syntax
from recall_tui.ui.diffs.colours import Colours
from recall_tui.ui.diffs.rows import Rows
from recall_tui.ui.diffs.words import changed_words, partners
from recall_tui.ui.patch import Patch
from recall_tui.ui.prose.pieces import LONGEST_PIECE
from recall_tui.ui.prose.splitting import Splitter
from recall_tui.ui.text import text_of, width_of

MIXED = "# w1 字\n\n3. w2 *w3*\n   - w4 `w5`\n\n> w6\n\n| w7 | w8 |\n|-|-|\n| w9 | 字 字 字 字 字 w10 |\n\n"
MIXED += "```py\nw11 = 1\n```\n\n"


def drawn(text, width=60):
    return [line for piece in Splitter().split(text) for line in piece.lay_out(width)]


@pytest.mark.parametrize("width", [12, 23, 60])
@pytest.mark.parametrize("text", [MIXED, "> " * 30 + "w1", "*" * 3000 + "w1" + "*" * 3000, "```\nw1\rw2\x1b"], ids=len)
def test_markdown_keeps_every_word_within_the_width(text, width):
    lines = drawn(text, width)
    shown = " ".join(map(text_of, lines))
    assert set(re.findall(r"w\d+|字", shown)) == set(re.findall(r"w\d+|字", text)) and shown.isprintable()
    assert max(width_of([(text_of(line).rstrip(), "")]) for line in lines) <= width


@pytest.mark.parametrize(
    ("head", "row", "shape"),
    [
        ("```python\n", "# *w{}*\n\n", r"│ # \*w(\d+)\*"),
        ("|a|b|\n|-|-|\n", "|w{}|b|\n", r"w(\d+) *│ b"),
        ("", "- **w{}**\n", r"• w(\d+)"),
    ],
)
def test_a_block_that_is_cut_into_pieces_goes_on_as_it_began(head, row, shape):
    text = head + "".join(map(row.format, range(3000)))
    assert len(Splitter().split(text)) > 1
    found = [re.fullmatch(shape, text_of(line)) for line in drawn(text)]
    assert [int(match[1]) for match in found if match] == list(range(3000))


def test_a_streaming_answer_is_cut_as_the_whole_one_is():
    text, stream = MIXED * 500 + "x" * 100_000, Splitter()
    for stop in range(0, len(text), 777):
        stream.split(text[:stop])
    assert stream.split(text) == Splitter().split(text)
    assert max(len(piece.text) for piece in stream.split(text)) <= LONGEST_PIECE
    assert [piece.text for piece in stream.split("Again")] == ["Again"]


@pytest.mark.parametrize("split", [False, True])
def test_wrapped_rows_hold_all_of_each_side(split):
    chance = random.Random(1)
    for _ in range(60):
        signs = "".join(" " + "-" * chance.randrange(3) + "+" * chance.randrange(3) for _ in range(3))
        lines = [sign + "".join(chance.choices("ab字 \t🙂", k=chance.randrange(40))) for sign in signs]
        patch, width = Patch("\n@@ -1 +1 @@\n" + "\n".join(lines) + "\n"), chance.randrange(30, 60)
        colours = Colours(patch)
        colours.work_out(range(len(patch)))
        rows = Rows(patch, width, wrap=True, split=split)
        assert max(width_of(rows.line(row, colours.known)) for row in range(len(rows))) <= width
        halves = [text_of(rows.line(row, colours.known)).split("│") for row in range(1, len(rows))]
        for side, kept in enumerate((" -", " +") if split else (" -+",)):
            shown = re.findall("[ab字🙂]", "".join(half[side] for half in halves))
            assert shown == re.findall("[ab字🙂]", "".join(line for line in lines if line[0] in kept))


def test_a_line_wraps_between_words_where_that_costs_no_row():
    patch = Patch("\n@@ -0,0 +1 @@\n+return first_value + second_value\n")
    rows = Rows(patch, 30, wrap=True, split=False)
    assert [text_of(rows.line(row, {})) for row in (1, 2)] == [" 1 +return first_value + ", " ↪  second_value"]


def test_only_words_that_changed_are_marked_and_only_in_lines_that_are_alike():
    assert changed_words("total = price * 2", "total = cost * 2 + tax") == ([(8, 13)], [(8, 12), (16, 22)])
    assert changed_words("价格含税", "价格不含税") == ([], [(2, 3)])
    assert changed_words("import os", "return None") == ([], [])
    assert partners(["b = f(x)"], ["# A comment.", "b = f(y)"]) == {0: 1}


def test_a_change_of_only_spaces_shows_without_colour():
    colours = Colours(Patch("\n@@ -1 +1 @@\n-a = 1\n+a = 1  \n"))
    colours.work_out([2])
    assert colours.known[2] == [("a = 1", ""), ("  ", "added word+underlined")]


def test_a_last_line_without_a_line_break_is_paired_with_its_new_version():
    patch = Patch("\n@@ -1 +1 @@\n-a b\n\\ No newline at end of file\n+a c\n\\ No newline at end of file\n")
    assert patch.pairs == ([0, 1, 2], [0, 3, 4])
    assert patch.run_around(3) == patch.run_around(1) == (range(1, 2), range(3, 4))


def test_a_huge_line_is_not_lexed_and_the_next_one_is():
    huge, after = syntax.highlighted(syntax.lexer_named("js"), ["let a;" * 200_000, "let b"])
    assert len(huge) == 1 and after[0] == ("let ", "keyword")
