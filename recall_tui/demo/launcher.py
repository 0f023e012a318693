"""A real DSH process that sees only a scratch folder and a model on loopback."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from recall_tui.demo import watchdog
from recall_tui.demo.runtime import PatchRow, Runtime, prepare_home
from recall_tui.dsh.starting import await_url
from recall_tui.errors import RecallError
from recall_tui.locations import Home
from recall_tui.system.processes import detached

INHERITED_VARIABLES = ("PATH", "LANG", "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "PROGRAMFILES", "COMSPEC", "PATHEXT")


class ScratchDsh:
    """Two of these with one `folder` are two processes on one home."""

    def __init__(
        self,
        runtime: Runtime,
        folder: Path,
        model_url: str,
        *,
        patch: Sequence[PatchRow] = (),
        environment: Mapping[str, str] | None = None,
        disposable: bool = False,
    ) -> None:
        """A `disposable` folder is removed if this program is killed before it can do that itself."""
        self._disposable = disposable
        self.runtime = runtime
        self.folder = folder
        self.home = Home(folder / "dsh")
        self.url = ""  # It holds the login token, which is new at each start.
        self.port = 0  # The port is chosen at the first start, and then kept.
        self.pid = 0
        name = f"process-{os.urandom(4).hex()}"
        self.log = folder / f"{name}.log"
        self._patch_file = folder / f"{name}.yml"
        self._running = ExitStack()
        self._force = False
        for path in (self.home.dsh, folder / "home", folder / "tmp"):
            path.mkdir(parents=True, exist_ok=True)
        self.patch = [*prepare_home(runtime, self.home.dsh), *patch]
        self.environment = {
            **{name: os.environ[name] for name in INHERITED_VARIABLES if name in os.environ},
            **dict.fromkeys(("HOME", "USERPROFILE"), str(folder / "home")),
            **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(folder / "tmp")),
            **dict.fromkeys(("DEEPSEEK_BASE_URL", "DEEPSEEK_SEARCH_BASE_URL"), model_url),
            "DEEPSEEK_API_KEY": "scripted",
            "DSH_HOME": str(self.home.dsh),
            "DSH_TELEMETRY_DISABLED": "1",
            # In any other mode the shell needs a sandbox program. Only scripts choose the commands.
            "DSH_PERMISSION_MODE": "danger-full-access",
            **(environment or {}),
        }

    def start(self) -> None:
        """Return when DSH serves."""
        try:
            self.url = self._await_url(self._spawn())
        except BaseException:
            self.stop(force=True)
            raise
        self.port = urlsplit(self.url).port or 0

    def stop(self, *, force: bool = False) -> None:
        """End DSH and its descendants; with `force`, as a crash would. Stopping twice does nothing."""
        self._force = force
        self._running.close()

    def _spawn(self) -> subprocess.Popen[bytes]:
        self._patch_file.write_text(json.dumps(self.patch), encoding="utf-8")  # JSON is valid YAML.
        options = ["--patch", str(self._patch_file), "--host", "127.0.0.1", "--port", str(self.port), "--no-open"]
        with self.log.open("wb") as log:
            # Sessions of their own keep the terminal's signals away from both: `stop` decides the order.
            dsh = subprocess.Popen(
                [self.runtime.executable, "--profile", "web", *options],
                cwd=self.folder / "home",
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **detached(),
            )
            self.pid = dsh.pid
            process = psutil.Process(dsh.pid)
            self._running.enter_context(dsh)
            self._running.callback(lambda: watchdog.end_tree(process, force=self._force))
            guard = subprocess.Popen(
                [sys.executable, "-P", watchdog.__file__, str(dsh.pid), *([self.folder] if self._disposable else [])],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                **detached(),
            )
        self._running.enter_context(guard)
        self._running.callback(guard.kill)
        return dsh

    def _await_url(self, dsh: subprocess.Popen[bytes]) -> str:
        if url := await_url(dsh, self.log):
            return url
        raise RecallError(
            "The scratch DSH did not start. Its last words: {output}",
            "Check that this machine has 1 GB of memory free, and try again.",
            output=self.log.read_text(encoding="utf-8", errors="replace")[-2000:].strip(),
        )
