"""Real mounts, for the tests that need them."""

import subprocess
from contextlib import contextmanager

import pytest


@contextmanager
def mounted(folder, *words):
    """`words` are the options and the source for `mount`. The test is skipped where that is not allowed."""
    folder.mkdir(parents=True, exist_ok=True)
    done = subprocess.run(["mount", *map(str, words), str(folder)], capture_output=True, text=True)
    if done.returncode:
        pytest.skip(f"Mounting needs root: {done.stderr.strip()}")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", str(folder)], check=True)
