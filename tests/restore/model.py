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


def visible(reading):
    hidden = ignored(reading)
    return {path: item for path, item in reading.items() if path not in hidden}


def recalled(now, then, chosen):
    """What was ignored then stays, and so does what is ignored now unless the snapshot holds it."""
    held = visible(then)
    stays = ignored(then) | (ignored(now) - held.keys())
    return settled(now, {path: held.get(path) for path in now | held if not within(path, stays)}, chosen)


def undone(now, before, after):
    return settled(now, {path: before.get(path) for path in before | after if before.get(path) != after.get(path)})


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
