"""A patch's lines and their numbers."""

from recall_tui.ui.patch import WIDEST, Patch

HEAD = "diff --git a/f b/f\nindex 1..2\n--- a/f\n+++ b/f\n"


def lines_of(patch):
    return [(line.number, line.text) for line in map(patch.line, range(len(patch)))]


def test_removed_lines_have_the_old_number_and_the_others_the_new():
    patch = Patch(
        HEAD + "@@ -1,2 +1,3 @@\n a\n--- b\n+@@ c\n+diff --git d\n@@ -99,2 +100 @@ def f\n-e\n f\n\\ No end\n"
    )
    assert [number for number, _ in lines_of(patch)] == [0, 1, 2, 2, 3, 0, 99, 100, 0]
    assert patch.highest_number == 100


def test_a_file_that_becomes_a_link_shows_both_parts_without_their_headers():
    patch = Patch(HEAD + "@@ -1 +0,0 @@\n-text\n" + HEAD + "@@ -0,0 +1 @@\n+target\n")
    assert lines_of(patch) == [(0, "@@ -1 +0,0 @@"), (1, "-text"), (0, "@@ -0,0 +1 @@"), (1, "+target")]


def test_a_binary_file_has_no_lines():
    assert not Patch("diff --git a/f b/f\nBinary files a/f and b/f differ\n")


def test_width_is_in_cells_and_a_huge_line_is_cut():
    assert Patch(HEAD + "@@ -0,0 +1 @@\n+\t" + "字" * 20 + "\n").widest == 45
    huge = Patch(HEAD + "@@ -0,0 +1 @@\n+" + "x" * 1_000_000 + "\n")
    assert huge.widest == len(huge.line(1).text) == WIDEST + 1
