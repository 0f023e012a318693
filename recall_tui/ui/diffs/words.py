"""Finds the words that differ between a removed line and the added line that took its place."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate

Marks = list[tuple[int, int]]  # Each is the start and the stop of some changed characters.

ALIKE = 0.5  # Lines with less in common are not versions of each other, and marks would only be noise.
MOST_WORDS = 200  # Comparing takes quadratic time, so a longer difference is marked as one.
_WORD = re.compile(r"[\u2e80-\ud7ff]|[^\W\u2e80-\ud7ff]+| +|.")


def partners(removed: Sequence[str], added: Sequence[str]) -> dict[int, int]:
    """Pair removed lines with added ones, the most alike first, so that no two pairs cross."""
    old, new = ([set(_WORD.findall(line.strip())) - {" "} for line in side] for side in (removed, added))
    scores = [
        (-_size(one & other) / max(_size(one | other), 1), abs(left - right), left, right)
        for left, one in enumerate(old)
        for right, other in enumerate(new)
    ]
    pairs: dict[int, int] = {}
    for *_, left, right in sorted(scores):
        if all((left - known) * (right - its) > 0 for known, its in pairs.items()):
            pairs[left] = right
    return pairs


def changed_words(old: str, new: str) -> tuple[Marks, Marks]:
    before, after = _WORD.findall(old), _WORD.findall(new)
    head = _shared(before, after)
    tail = _shared(before[head:][::-1], after[head:][::-1])
    middles = before[head : len(before) - tail], after[head : len(after) - tail]
    edits = [("replace", 0, len(middles[0]), 0, len(middles[1]))]
    if max(map(len, middles)) <= MOST_WORDS:
        edits = [*SequenceMatcher(None, *middles, autojunk=False).get_opcodes()]
    marks = (
        _marks(before, [(head + start, head + stop) for kind, start, stop, _, _ in edits if kind != "equal"]),
        _marks(after, [(head + start, head + stop) for kind, _, _, start, stop in edits if kind != "equal"]),
    )
    kept = len(old.strip()) - sum(len(old[start:stop].strip()) for start, stop in marks[0])
    return marks if kept >= ALIKE * min(len(old.strip()), len(new.strip())) else ([], [])


def _size(words: set[str]) -> int:
    return sum(map(len, words))


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (left, right) in pairs if left != right), min(len(one), len(other)))


def _marks(words: Sequence[str], changed: Marks) -> Marks:
    """Turn ranges of words into ranges of characters. Those with only a space between them are joined."""
    offsets = [0, *accumulate(map(len, words))]
    joined: Marks = []
    for start, stop in changed:
        if start < stop:
            follows = joined and words[joined[-1][1] : start] == [" "]
            joined.append((joined.pop()[0] if follows else start, stop))
    return [(offsets[start], offsets[stop]) for start, stop in joined]
