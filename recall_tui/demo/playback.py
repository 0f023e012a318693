"""The demo: a scratch DSH with the bridge installed, in which the scenario has already been played."""

import signal
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple, NoReturn

from recall_tui import signals
from recall_tui.demo import scenario
from recall_tui.demo.launcher import ScratchDsh
from recall_tui.demo.mockups import mockups
from recall_tui.demo.runtime import bundled_runtime
from recall_tui.demo.scripted_model import ScriptedModel
from recall_tui.dsh.client import Client
from recall_tui.dsh.connect import connect
from recall_tui.dsh.install import install
from recall_tui.dsh.model import Image, Message
from recall_tui.errors import RecallError
from recall_tui.language import tr
from recall_tui.locations import Home

TURN_SECONDS = 120


class Demo(NamedTuple):
    home: Home
    workspace: Path


@contextmanager
def running_demo(progress: Callable[[str], None]) -> Iterator[Demo]:
    """Leaving the block stops DSH and removes every file. SIGTERM and SIGHUP leave it through `SystemExit`."""
    runtime = bundled_runtime()
    with ExitStack() as stack:
        stack.enter_context(exiting_on_signals())
        scratch = scratch_folder(stack, "recall-tui-demo-")
        model = stack.enter_context(closing(ScriptedModel()))
        progress(tr("Starting a scratch DSH"))
        dsh = ScratchDsh(runtime, scratch, model.url, disposable=True)
        install(dsh.home)
        stack.callback(dsh.stop, force=True)  # It holds nothing worth saving.
        dsh.start()
        with closing(connect(dsh.home, dsh.url)) as client:
            for demo_session in (scenario.BLOG, scenario.SHOP):
                progress(tr("Playing a session in the project {folder}", folder=demo_session.folder))
                _play(demo_session, scratch / demo_session.folder, client, model)
        model.reset()
        model.default = scenario.ANY_OTHER_MESSAGE
        yield Demo(dsh.home, scratch / scenario.SHOP.folder)


def scratch_folder(stack: ExitStack, prefix: str) -> Path:
    """On Windows a virus scanner may keep a file from being removed, which is no reason to fail."""
    return Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True))).resolve()


def _play(demo_session: scenario.DemoSession, folder: Path, client: Client, model: ScriptedModel) -> None:
    for name, content in demo_session.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode())
    session = client.create(str(folder))
    client.rename(session, demo_session.title)
    for turn in demo_session.turns:
        model.on(turn.text, *turn.script)
        play_turn(client, session, [turn.text, *(mockups() if turn.with_mockups else ())])


def play_turn(client: Client, session: str, blocks: Sequence[str | Image]) -> Message:
    """Sends a message, and returns it once its turn has ended."""
    count, deadline = len(client.transcript(session).messages), time.monotonic() + TURN_SECONDS
    client.send(session, blocks, str(uuid.uuid4()))
    while (transcript := client.transcript(session)).running or len(transcript.messages) <= count:
        if time.monotonic() > deadline:
            raise RecallError("The scripted agent does not finish its turn.", "Run the command again.")
        time.sleep(0.03)
    return transcript.messages[-1]


@contextmanager
def exiting_on_signals() -> Iterator[None]:
    def leave(number: int) -> NoReturn:
        for ending in signals.TERMINATING:  # A closing terminal sends several, and none may cut the clean-up short.
            signal.signal(ending, signal.SIG_IGN)
        raise SystemExit(128 + number)

    with signals.handled(signals.TERMINATING, leave):
        yield
