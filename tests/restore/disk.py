"""Reads and lays out folders with nothing of the product's, so that tests have a truth of their own."""

import os
import shutil
import stat
from typing import NamedTuple

from tests.support.skips import ON_WINDOWS, ON_WINE


class Item(NamedTuple):
    kind: str
    mode: int = 0
    data: bytes = b""


def file(data, mode=0o644):
    return Item("file", _kept(mode, 0o666), data.encode() if isinstance(data, str) else data)


def folder(mode=0o755):
    return Item("folder", _kept(mode, 0o777))


def link(target):
    return Item("link", 0, os.fsencode(target))


def link_or_file(target):
    """For a test that is not about links, and so also runs under Wine, which has none."""
    return file(f"no link to {target}") if ON_WINE else link(target)


def _kept(mode, writable):
    """Windows keeps only whether something is read-only."""
    return (writable if mode & 0o200 else writable & 0o555) if ON_WINDOWS else mode


def literal(*parts):
    """In this form Windows takes a path of any length, and any name that NTFS can hold."""
    path = os.path.join(*parts)
    return "\\\\?\\" + os.path.normpath(path) if ON_WINDOWS and path[1:2] == ":" else path


def read(root, prefix=""):
    """Every path below `root`, with its type, permission bits and bytes."""
    found = {}
    for name in os.listdir(literal(root)):
        place = literal(root, name)
        status = os.lstat(place)
        mode = stat.S_IMODE(status.st_mode)
        if stat.S_ISLNK(status.st_mode):
            found[prefix + name] = link(os.readlink(place))
        elif stat.S_ISDIR(status.st_mode):
            found[prefix + name] = folder(mode)
            found |= read(place, f"{prefix}{name}/")
        elif stat.S_ISREG(status.st_mode):
            with open(place, "rb") as stream:
                found[prefix + name] = file(stream.read(), mode)
        else:
            found[prefix + name] = Item("special", mode)
    return found


def put(root, items):
    """An item is an `Item`, a file's text, or None for nothing. A file is edited in place; other things make way."""
    for path, item in items.items():
        place = literal(root, path)
        item = file(item) if isinstance(item, str | bytes) else item
        if item is None or item.kind == "link" or kind_at(place) != item.kind:
            remove(place)
        if item is None:
            continue
        os.makedirs(os.path.dirname(place), exist_ok=True)
        if item.kind == "link":
            os.symlink(item.data, place)
            continue
        if item.kind == "folder":
            os.makedirs(place, exist_ok=True)
        else:
            with open(place, "wb") as stream:
                stream.write(item.data)
        os.chmod(place, item.mode)


def lay_out(root, items):
    """Make `root` hold these items and nothing else."""
    put(root, dict.fromkeys(os.listdir(root)))
    put(root, items)


def kind_at(place):
    if not os.path.lexists(place):
        return None
    return "link" if os.path.islink(place) else "folder" if os.path.isdir(place) else "file"


def remove(place):
    if ON_WINDOWS and kind_at(place) in ("file", "folder"):  # It will not remove what is read-only.
        os.chmod(place, 0o700)
        for top, folders, files in os.walk(place):
            for name in folders + files:
                if not os.path.islink(inside := os.path.join(top, name)):
                    os.chmod(inside, 0o700)
    if kind_at(place) == "folder":
        shutil.rmtree(place)
    elif kind_at(place):
        os.unlink(place)


def identities(root):
    """What changes when a file is written or replaced, even with the same bytes."""
    statuses = {path: os.lstat(literal(root, path)) for path in read(root)}
    return {path: (status.st_ino, status.st_mtime_ns, status.st_ctime_ns) for path, status in statuses.items()}
