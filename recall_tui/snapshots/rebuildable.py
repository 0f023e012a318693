"""What a build or an installer makes again, so that its loss costs only time."""

import os

_NAMES = {
    "__pycache__", ".cache", ".DS_Store", ".gradle", ".hypothesis", ".mypy_cache", ".next", ".nox", ".nuxt",
    ".parcel-cache", ".pytest_cache", ".ruff_cache", ".svelte-kit", ".tox", ".turbo", ".venv", ".coverage", "build",
    "coverage", "dist", "logs", "node_modules", "target", "Thumbs.db", "venv",
}  # fmt: skip
_SUFFIXES = (".class", ".egg-info", ".log", ".o", ".obj", ".pid", ".pyc", ".swp", ".tsbuildinfo")
_MARKERS = ("CACHEDIR.TAG", "pyvenv.cfg")


def is_rebuildable(place: str) -> bool:
    """`place` is the absolute path of something that a snapshot leaves out. It need not exist."""
    name = os.path.basename(place)
    if name in _NAMES or name.endswith(_SUFFIXES):
        return True
    return any(os.path.lexists(os.path.join(place, marker)) for marker in _MARKERS)
