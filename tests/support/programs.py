"""The outside programs that some tests need. Asking for a missing one skips the test."""

import os
import shutil
from pathlib import Path

import pytest

from recall_tui.demo.runtime import Runtime, bundled_runtime

OLDEST, MIDDLE, NEWEST = VERSIONS = ("0.1.0-rc.8", "0.1.5rc1", "0.2.1rc2")
CACHE = Path(os.environ.get("RECALL_TUI_TEST_CACHE") or Path.home() / ".cache" / "recall-tui-tests")


def dsh_runtime(version):
    if version == NEWEST:
        return bundled_runtime()
    folder = CACHE / version
    if not (folder / "complete").exists():
        pytest.skip(f"DSH {version} is not installed: run .ci/install-dsh")
    if version == OLDEST:
        if not (folder / "bin" / "node").exists():
            pytest.skip(f"DSH {version} needs Node 22.19 or later")
        return Runtime(version, folder / "bin" / "dsh")
    executables = folder.glob("lib/*/site-packages/deepseek_harness_runtime/runtime/deepseek-harness-sdk-runtime-*")
    return Runtime(version, min(executables, key=lambda path: len(path.name)))  # the others are its helpers


def web_plugin():
    """The folder of dsh-recall-restore-plugin 1.0.0."""
    if not (CACHE / "web-plugin" / "complete").exists():
        pytest.skip("the web plugin is not installed: run .ci/install-dsh")
    return CACHE / "web-plugin"


def program(*names):
    """The path of the first of these programs that is installed."""
    search_path = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])  # sshd is not on an ordinary user's PATH
    for name in names:
        if path := shutil.which(name, path=search_path):
            return path
    pytest.skip(f"{names[0]} is not installed")
