"""Text files made of numbered sections, and a three-way merge for them that owes nothing to git.

An edit replaces one section with lines that were never used before, so every sound line merge has the same result.
Blank lines keep the sections apart, so that each changed section is one hunk.
"""

import re

from tests.restore.disk import file

SECTIONS = 4


class Conflict(Exception):
    pass


def join(sections, mode=0o644):
    return file(b"".join(b"[%d]\n\n\n\n\n\n\n\n%s" % pair for pair in enumerate(sections)), mode)


def split(item):
    return re.split(rb"\[\d\]\n{8}", item.data)[1:]


def three_way(ours, base, theirs, combine=None):
    """The side that changed wins. If both did, `combine` looks closer."""
    if ours in (base, theirs):
        return theirs
    if theirs == base:
        return ours
    if combine is None or None in (ours, base, theirs):
        raise Conflict
    return combine(ours, base, theirs)


def merge(ours, base, theirs):
    """Each version is an `Item`, or None for no file."""
    return three_way(ours, base, theirs, _merge_files)


def _merge_files(*versions):
    data = three_way(*(item.data for item in versions), lambda *_: _merge_sections(versions))
    return file(data, three_way(*(item.mode for item in versions)))


def _merge_sections(versions):
    if any(b"\0" in item.data for item in versions):
        raise Conflict
    return join([three_way(*section) for section in zip(*map(split, versions), strict=True)]).data
