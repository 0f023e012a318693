"""Puts the bridge into DSH and takes it out.

The bridge is a package in `$DSH_HOME/node_modules`, named by one row in the patch file that every profile reads.
Only there do all DSH versions find its browser half, and DSH still boots when our own folder is deleted.
"""

import contextlib
import hashlib
import json
import sys
from pathlib import Path
from typing import Literal

from recall_tui.dsh import tools
from recall_tui.dsh.patchfile import PACKAGE, PatchFile
from recall_tui.dsh.presence import bridges
from recall_tui.errors import RecallError, explained
from recall_tui.files import write_atomically
from recall_tui.locations import Home
from recall_tui.system import moving
from recall_tui.system.permissions import make_own_folder

FORMAT = 1
SOURCES = Path(__file__).with_name("bridge")
SETTINGS = "settings.json"
_DECLINED = "bridge-declined"

State = Literal["missing", "current", "outdated", "broken"]


def package_folder(home: Home) -> Path:
    return home.dsh / "node_modules" / PACKAGE


def patch_path(home: Home) -> Path:
    return home.dsh / "cordis.patch.yml"


def decline(home: Home) -> None:
    """Remember that the user does not want to be asked again."""
    with explained():
        (home.make(home.root) / _DECLINED).touch()


def is_declined(home: Home) -> bool:
    return (home.root / _DECLINED).exists()


def install(home: Home) -> bool:
    """Return whether anything changed. The package is written first, since DSH cannot boot with a dangling row."""
    with explained(_cannot_change):
        found = PatchFile.read(patch_path(home))
        wanted = found.with_bridge()
        if wanted == found:
            return _write_package(home)
        try:
            make_own_folder(home.dsh, parents=True)
            _write_package(home)
            _save(wanted)
        except OSError:
            if PatchFile.read(found.path) == found:
                _remove_package(home)
            raise
        return True


def uninstall(home: Home) -> bool:
    """Return whether anything changed. Snapshots, drafts and settings stay."""
    with explained(_cannot_change):
        found = PatchFile.read(patch_path(home))
        wanted = found.without_bridge()
        if wanted != found:
            _save(wanted)
        return _remove_package(home) or wanted != found


def state(home: Home) -> State:
    """A broken bridge cannot take snapshots. An outdated one is another release's, or runs another Python."""
    try:
        if not PatchFile.read(patch_path(home)).has_bridge():
            return "missing"
        installed = _read_package(package_folder(home))
        settings = json.loads(installed[SETTINGS])
        if settings["format"] != FORMAT:
            return "outdated"
        if settings["version"] != _version(installed) or not Path(settings["python"]).is_file():
            return "broken"
    except (RecallError, OSError, ValueError, KeyError, TypeError):
        return "broken"
    return "current" if installed == _package() else "outdated"


def needs_restart(home: Home) -> bool:
    """Say whether a running DSH has other bridge code than ours. Node never loads a module twice."""
    version = _version(_sources())
    return any(bridge.version != version for bridge in bridges(home))


def _read_package(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in sorted(folder.glob("*.js*")) if path.suffix in (".js", ".json")}


def _sources() -> dict[str, bytes]:
    """DSH loads the browser half as one plain script, so the files in `page/` are joined inside one function."""
    start = f"window.__ModuleLoader__.load({{ id: '{PACKAGE}', factory(require) {{".encode()
    parts = [start, *_read_package(SOURCES / "page").values(), b"return plugin } })\n"]
    return {**_read_package(SOURCES), "client.js": b"\n".join(parts)}


def _version(files: dict[str, bytes]) -> str:
    code = b"\0".join(content for name, content in sorted(files.items()) if name != SETTINGS)
    return hashlib.sha256(code).hexdigest()[:12]


def _package() -> dict[str, bytes]:
    sources = _sources()
    kinds = {"readOnly": tools.READ_ONLY, "oneFile": tools.ONE_FILE, "delegating": tools.DELEGATING}
    settings = {"format": FORMAT, "version": _version(sources), "python": sys.executable, "tools": kinds}
    return {**sources, SETTINGS: json.dumps(settings, indent=2).encode() + b"\n"}


def _write_package(home: Home) -> bool:
    folder = package_folder(home)
    installed, wanted = _read_package(folder), _package()
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in wanted.items():
        if installed.get(name) != content:
            write_atomically(folder / name, content)
    for name in installed.keys() - wanted.keys():
        moving.remove_file(folder / name)
    return installed != wanted


def _remove_package(home: Home) -> bool:
    folder = package_folder(home)
    if not folder.is_dir():
        return False
    moving.remove_folder(folder)
    with contextlib.suppress(OSError):  # The folder stays if it holds other packages.
        folder.parent.rmdir()
    return True


def _save(patches: PatchFile) -> None:
    if patches.text is None:
        moving.remove_file(patches.path.resolve())
    else:
        write_atomically(patches.path, patches.text.encode())


def _cannot_change(path: str, cause: str) -> RecallError:
    return RecallError(
        "Cannot change DSH's set-up at {path}: {cause}.",
        "Check its permissions and the free space, or set DSH_HOME to the folder that DSH uses.",
        path=path,
        cause=cause,
    )
