"""How paths relate to each other."""

import os
from collections.abc import Container, Iterator


def canonical(folder: str) -> str:
    """One name for a folder, whatever links lead to it."""
    return os.path.realpath(folder)


def contains(outer: str, inner: str) -> bool:
    outer, inner = (os.path.join(os.path.normcase(canonical(folder)), "") for folder in (outer, inner))
    return inner.startswith(outer)


def overlap(one: str, other: str) -> bool:
    return contains(one, other) or contains(other, one)


def parent_of(path: str) -> str:
    """Of a workspace path; the workspace itself is ""."""
    return path.rpartition("/")[0]


def ancestors(path: str) -> Iterator[str]:
    """Nearest first, without the workspace itself."""
    while path := parent_of(path):
        yield path


def within(path: str, places: Container[str]) -> bool:
    """Whether the workspace path is one of `places`, or lies in one."""
    return path in places or any(ancestor in places for ancestor in ancestors(path))
