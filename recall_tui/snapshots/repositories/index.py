"""git's index as a list of entries. Its bytes also hold file times, which every `git status` may rewrite."""

import hashlib
import re
import struct
from binascii import hexlify
from collections.abc import Iterable, Iterator
from pathlib import Path

from recall_tui.snapshots.git import Git

# An entry is `FLAG MODE ID STAGE`. The flag is as `git ls-files -v` has it, or `I` for a file added with `git add -N`.
_ENTRY = re.compile(rb"([^\t]+)\t([^\0]*)\0")
_BOUNDARY = re.compile(rb"\0. \d{6} 00")  # One id in 256 starts so, wherever in the list it stands.
_EMPTY = re.compile(rb"(?<![^\0])H( \d{6} (e69de29bb2d1d643|473a0f4c3be8a936)[0-9a-f]+ 0\t([^\0]*))")
_PLAIN = struct.Struct(">24xI12x20sH")  # An entry begins with its mode, its id and its flags among file times.
_MOST_PLAIN = 3000  # Beyond this many entries, git makes up for the time that it takes to start.
_NO_HOOKS = {"core.hooksPath": "/dev/null/none", "core.sparseCheckout": "false", "core.splitIndex": "false"}


def users_git(git_dir: Path, work_tree: Path | None = None, **variables: str) -> Git:
    """It runs no hook, and fetches nothing that a partial clone lacks."""
    settings = {"GIT_CONFIG_COUNT": str(len(_NO_HOOKS)), "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
    for number, (key, value) in enumerate(_NO_HOOKS.items()):
        settings |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return Git(git_dir, work_tree or git_dir, env=settings | variables)


def list_plain(data: bytes) -> bytes | None:
    """Lists a small index as `list_entries` would, but with no process. The format is in gitformat-index(5).

    It returns None unless the index is sound, of version 2 and SHA-1, and has no conflict, flag or split part.
    """
    count = int.from_bytes(data[8:12])
    if not data.startswith(b"DIRC\0\0\0\2") or count > _MOST_PLAIN:
        return None
    if hashlib.sha1(data[:-20], usedforsecurity=False).digest() != data[-20:]:
        return None
    rows, at, end = [], 12, len(data) - 20
    for _ in range(count):
        if at + _PLAIN.size > end:
            return None
        mode, oid, length = _PLAIN.unpack_from(data, at)
        if length >= 0xFFF:  # The upper bits are flags, and this value itself stands for any longer path.
            return None
        rows.append(b"H %06o %s 0\t%s\0" % (mode, hexlify(oid), data[at + _PLAIN.size : at + _PLAIN.size + length]))
        at += (_PLAIN.size + length + 8) & ~7
    while at < end and data[at : at + 1].isupper():  # Such an extension is optional, and says nothing of the entries.
        at += 8 + int.from_bytes(data[at + 4 : at + 8])
    return b"".join(rows) if at == end else None


def list_entries(git_dir: Path, header: bytes) -> bytes:
    """`header` is the start of the index file. It raises `GitError` if git cannot read that."""
    git = users_git(git_dir)
    listing = git.run("ls-files", "--stage", "-v", "-z")
    # Version 2 has no room for the flag of `git add -N`, and such an entry has the id of the empty file.
    if header[4:8] == b"\0\0\0\2" or not (empty := _EMPTY.search(listing)):
        return listing
    nothing = hashlib.new("sha1" if empty[2].startswith(b"e6") else "sha256", b"tree 0\0", usedforsecurity=False)
    options = ("--cached", "--ita-invisible-in-index", "--name-only", "-z")
    added = set(git.run("diff-index", *options, nothing.hexdigest()).split(b"\0"))
    return _EMPTY.sub(lambda match: match[0] if match[3] in added else b"I" + match[1], listing)


def chunks(listing: bytes) -> Iterator[bytes]:
    """Cuts the list where its content says, so that staging one file changes only one or two small pieces."""
    start = 0
    for boundary in _BOUNDARY.finditer(listing):
        yield listing[start : (start := boundary.start() + 1)]
    if listing:
        yield listing[start:]


def parse(pieces: Iterable[bytes]) -> dict[bytes, list[bytes]]:
    """Returns each path's entries. A path has several while it is in conflict."""
    entries: dict[bytes, list[bytes]] = {}
    for piece in pieces:
        for entry, path in _ENTRY.findall(piece):
            entries.setdefault(path, []).append(entry)
    return entries
