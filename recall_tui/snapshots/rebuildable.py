"""What a build or an installer makes again, so that its loss costs only time."""

import os

from recall_tui.system.status import lexists

_NAMES = frozenset(b"""
    __pycache__ _build .angular .cache .coverage .dart_tool .DS_Store .eggs .gradle .hypothesis .mypy_cache .next .nox
    .nuxt .parcel-cache .pnpm-store .pytest_cache .ruff_cache .svelte-kit .terraform .tox .turbo .venv bower_components
    build CMakeFiles coverage DerivedData dist htmlcov logs node_modules obj Pods target Thumbs.db venv
""".split())  # fmt: skip
_SUFFIXES = tuple(b"""
    .a .class .dylib .egg-info .gch .ko .lo .log .o .o.cmd .o.d .obj .pid .pyc .pyo .so .swp .tsbuildinfo
""".split())  # fmt: skip
MARKERS = frozenset((b"CACHEDIR.TAG", b"CMakeCache.txt", b"pyvenv.cfg"))  # Each makes its folder rebuildable.


def has_rebuildable_name(name: bytes) -> bool:
    """A numbered log, such as LevelDB's `000003.log`, is a database's data."""
    return name in _NAMES or (name.endswith(_SUFFIXES) and not name.removesuffix(b".log").isdigit())


def has_marker(folder: bytes) -> bool:
    return any(lexists(os.path.join(folder, marker)) for marker in MARKERS)


def is_rebuildable(place: str | bytes) -> bool:
    """`place` is the absolute path of something that git ignores. It need not exist."""
    return has_rebuildable_name(os.path.basename(location := os.fsencode(place))) or has_marker(location)
