"""The real trees and the web plugin, fetched once into a cache folder."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from benchmarks.programs import run

PLUGIN = "dsh-recall-restore-plugin@1.0.0"
LINUX = "linux-source-6.1"


class Tree(NamedTuple):
    source: str
    fetch: Callable[[Path], Path]  # given an empty folder, returns the unpacked tree
    slow_repeats: int  # of first snapshots, and of all that the web plugin does


def _unpack(archive: Path, folder: Path) -> Path:
    (unpacked := folder / "unpacked").mkdir()
    run("tar", "-xf", archive, "--no-same-owner", "--no-same-permissions", "--strip-components=1", "-C", unpacked)
    return unpacked


def _source_release(name: str, version: str, folder: Path) -> Path:
    pip = [sys.executable, "-m", "pip"] if find_spec("pip") else ["pip3"]
    run(*pip, "download", "--no-deps", "--no-binary", name, "-d", folder, f"{name}=={version}", env=os.environ)
    return _unpack(next(folder.glob("*.tar.gz")), folder)


def _linux(folder: Path) -> Path:
    archive = Path(f"/usr/src/{LINUX}.tar.xz")
    if not archive.exists():
        run("apt-get", "download", LINUX, cwd=folder, env=os.environ)
        run("dpkg-deb", "--extract", next(folder.glob("*.deb")), folder)
        archive = folder / archive.relative_to("/")
    tree = _unpack(archive, folder)
    rules = tree / ".gitignore"  # Debian appends a rule that ignores everything
    rules.write_text("".join(line for line in rules.read_text().splitlines(keepends=True) if line.strip() != "/*"))
    return tree


TREES = {
    "small": Tree("Flask-3.0.3", partial(_source_release, "flask", "3.0.3"), 5),
    "mid": Tree("Django-5.2.1", partial(_source_release, "django", "5.2.1"), 3),
    "large": Tree(LINUX, _linux, 1),
}


def commit_all(folder: Path) -> None:
    # With the lowest threshold git packs the files, as in a clone. The trees stay loose, as in a repository in use.
    git = ("git", "-c", "user.name=benchmark", "-c", "user.email=", "-c", "gc.auto=0", "-c", "core.bigFileThreshold=1")
    run(*git, "init", "--quiet", cwd=folder)
    run(*git, "add", "-A", cwd=folder)
    run(*git, "commit", "--quiet", "-m", "Import", cwd=folder)


def repository(tree: Tree, cache: Path) -> Path:
    """The tree with its files committed. Work on a copy."""

    def make(folder: Path) -> Path:
        commit_all(made := tree.fetch(folder))
        return made

    return _cached(cache / tree.source, make)


def plugin(cache: Path) -> Path:
    def make(folder: Path) -> Path:
        run("npm", "pack", "--ignore-scripts", PLUGIN, cwd=folder, env=os.environ)
        return _unpack(next(folder.glob("*.tgz")), folder)

    return _cached(cache / PLUGIN, make)


def _cached(place: Path, make: Callable[[Path], Path]) -> Path:
    if not place.exists():
        print(f"Fetching {place.name}", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=place.parent) as folder:
            shutil.move(make(Path(folder)), place)
    return place
