"""What a recall and an undo should do, worked out on readings of a folder."""

import hashlib
from fnmatch import fnmatchcase

from tests.restore.disk import folder


def blob_ids(reading):
    """As `git ls-tree -r` would list them."""
    contents = {path: item.data for path, item in reading.items() if item.kind != "folder"}
    return {path: hashlib.sha1(b"blob %d\0%s" % (len(data), data)).hexdigest() for path, data in contents.items()}


def lineage(path):
    """The path and the folders above it, outermost first."""
    names = path.split("/")
    return ["/".join(names[:depth]) for depth in range(1, len(names) + 1)]


def within(path, places):
    return any(place in places for place in lineage(path))


def is_folder(item):
    return item is not None and item.kind == "folder"


def ignored(reading):
    """Knows only patterns for names, with or without a slash at the end."""

    def matches(path):
        name = path.rpartition("/")[2]
        for base in ["", *(f"{above}/" for above in lineage(path)[:-1])]:
            rules = reading.get(f"{base}.gitignore")
            for rule in rules.data.decode().split() if rules else ():
                if fnmatchcase(name, rule.rstrip("/")) and (is_folder(reading[path]) or not rule.endswith("/")):
                    return True
        return False

    matched = set(filter(matches, reading))
    return {path for path in reading if within(path, matched)}


def unsaved(reading):
    """Of the names in use, only a log's is rebuildable."""
    return {path for path in ignored(reading) if any(name.endswith(".log") for name in path.split("/"))}


def visible(reading):
    hidden = unsaved(reading)
    return {path: item for path, item in reading.items() if path not in hidden}


def guarded(now, then):
    """The snapshot decides the class of what it holds, and of what has been added to its guarded folders."""
    held = visible(then)
    was, is_now = ignored(then) & held.keys(), ignored(now) - unsaved(now)

    def nearest(path):
        return next((above for above in reversed(lineage(path)) if above in held), None)

    return was | {p for p in now if p not in held and (p in is_now or (nearest(p) in was))}


def recalled(now, then, chosen, picked=lambda path: False):
    """What was not saved then stays, and so does what would not be now, unless the snapshot holds it. A guarded path
    comes back if it is missing, and otherwise stays unless it is picked."""
    held = visible(then)
    stays = unsaved(then) | (unsaved(now) - held.keys())
    kept = {path for path in guarded(now, then) if path in now and not picked(path)}
    wanted = {path: held.get(path) for path in now | held if not within(path, stays) and path not in kept}
    return settled(now, wanted, chosen)


def undone(now, before, after, guarded):
    """A guarded path that has changed since stays."""
    moved = [path for path in before | after if before.get(path) != after.get(path)]
    return settled(now, {p: before.get(p) for p in moved if p not in guarded or now.get(p) == after.get(p)})


def settled(now, wanted, chosen=lambda path: True):
    """Each chosen path becomes what is wanted, unless something that stays is in the way."""
    result, moving = dict(now), sorted(path for path in wanted if chosen(path) and wanted[path] != now.get(path))
    for path in reversed(moving):
        if not any(other.startswith(f"{path}/") for other in result):
            result.pop(path, None)
    for path in moving:
        above = lineage(path)[:-1]
        if wanted[path] is None or any(place in result and not is_folder(result[place]) for place in above):
            continue
        if path not in result or is_folder(wanted[path]):
            result |= {place: wanted.get(place) or folder(0o700) for place in above if place not in result}
            result[path] = wanted[path]
    return result
