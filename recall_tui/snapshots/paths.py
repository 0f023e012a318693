"""How paths relate to each other."""

import os
from collections.abc import Collection, Container, Iterator
from typing import AnyStr


def canonical(folder: str) -> str:
    """One name for a folder, whatever links lead to it."""
    return os.path.realpath(folder)


def contains(outer: str, inner: str) -> bool:
    outer, inner = (os.path.join(os.path.normcase(canonical(folder)), "") for folder in (outer, inner))
    return inner.startswith(outer)


def overlap(one: str, other: str) -> bool:
    return contains(one, other) or contains(other, one)


def parent_of(path: AnyStr) -> AnyStr:
    """Takes a path in the workspace. The workspace itself is the empty path."""
    return path.rpartition("/" if isinstance(path, str) else b"/")[0]


def ancestors(path: AnyStr) -> Iterator[AnyStr]:
    """Yields the folders above a path, nearest first, without the workspace itself."""
    while path := parent_of(path):
        yield path


def with_ancestors(paths: Collection[AnyStr]) -> set[AnyStr]:
    found = set(paths)
    for folder in {parent_of(path) for path in found}:
        found.update([folder], ancestors(folder))
    return {path for path in found if path}


def within(path: str, places: Container[str]) -> bool:
    """Whether the workspace path is one of `places`, or lies in one."""
    return path in places or any(ancestor in places for ancestor in ancestors(path))


def name_some(paths: Collection[str], limit: int = 10) -> str:
    """Lists paths for a sentence, as in "a, b (+3)"."""
    return ", ".join(list(paths)[:limit]) + f" (+{len(paths) - limit:,})" * (len(paths) > limit)
