"""An installed DSH release, and what a scratch home needs before that release works in it."""

import json
import mmap
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from recall_tui.dsh import starting
from recall_tui.errors import RecallError

WHEEL = "deepseek-harness-runtime-bin"

PatchRow = dict[str, object]


class Runtime(NamedTuple):
    version: str  # It is empty for a DSH that is run just as it comes.
    executable: Path


def bundled_runtime() -> Runtime:
    """Return the DSH that the `demo` extra installs."""
    try:
        from deepseek_harness_runtime import bundled_runtime_path  # type: ignore

        return Runtime(metadata.version(WHEEL), bundled_runtime_path())
    except (ImportError, FileNotFoundError) as error:
        raise RecallError(
            "The demo needs a DSH of its own, and none is installed.",
            "In the recall-tui folder, run: pip install '.[demo]'",
        ) from error


def own_runtime() -> tuple[str, Runtime]:
    """Return the user's `dsh`, and how to run it. It gets no repairs, unless it could not hold a session without."""
    if (program := starting.executable()) is None:
        raise RecallError("There is no `dsh` on the PATH.", "Install DSH, or start it yourself.")
    launcher = Path(program).absolute()
    folders = [str(path) for path in launcher.resolve().parent.parent.glob("lib/python*/site-packages")]
    for wheel in metadata.distributions(name=WHEEL, path=folders):
        files = [Path(str(wheel.locate_file(file))).resolve() for file in wheel.files or ()]
        if wheel.version == "0.1.5rc1" and launcher.resolve() in files:
            runtimes = [path for path in files if path.name.startswith("deepseek-harness-sdk-runtime-")]
            return program, Runtime(wheel.version, min(runtimes, key=lambda path: len(path.name)))
    return program, Runtime("", launcher)


def prepare_home(runtime: Runtime, home: Path) -> list[PatchRow]:
    """Make up for packages that the wheels lack, and return the rows to start DSH with. Use only a scratch home."""
    if not runtime.version:
        return []
    if runtime.version == "0.2.1rc2":
        # In the wheel the workspace controller cannot resolve a dependency; from the profile it can.
        package = "node_modules/@deepseek-ai/dsh-api-workspace-controller/"
        unpack(runtime.executable, package, home / "profiles" / "web" / package)
        return []
    # No stock model of the older releases takes images.
    names = ("deepseek-flash", "deepseek-v4-flash", "deepseek-v4-pro")
    models = [{"id": name, "inputModalities": ["text", "image"]} for name in names]
    rows: list[PatchRow] = [{"id": "llm-deepseek", "config": {"models": models}}]
    if runtime.version == "0.1.5rc1":
        # It cannot list presets inside its own executable, and its title plugin lacks a package.
        unpack(runtime.executable, "node_modules/@deepseek-ai/dsh-agent-presets/presets/", home / "presets")
        roots = [{"path": str(home / "presets"), "trust": "system"}]
        rows += [
            {"id": "agent-presets", "config": {"default": "standard", "includeShippedRoot": False, "roots": roots}},
            {"id": "session-title-llm", "disabled": True},
        ]
    return rows


def archive_index(image: mmap.mmap) -> dict[str, list[int]]:
    """Returns the offset and size of each file that a single-file executable carries."""
    manifest = _asset(image, b"__pkg_manifest__")
    return dict(json.loads(image[manifest.start : manifest.stop])["offsets"])


def unpack(executable: Path, folder: str, destination: Path) -> None:
    """Copy a folder out of the archive that the single-file executable carries."""
    if destination.exists():
        return
    with executable.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as image:
        archive = _asset(image, b"__pkg_archive__")
        for name, (offset, size) in archive_index(image).items():
            if relative := name.replace("\\", "/").partition(folder)[2]:
                target = destination / relative
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(image[archive.start + offset : archive.start + offset + size])


def _asset(image: mmap.mmap, name: bytes) -> range:
    """Node stores an asset as its name and then its content, each after a 64-bit length."""
    label = len(name).to_bytes(8, "little") + name
    start = image.find(label, 0) + len(label) + 8
    return range(start, start + int.from_bytes(image[start - 8 : start], "little"))
