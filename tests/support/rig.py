"""A real DSH with a scripted model, and short ways to drive it."""

import uuid
from functools import cached_property

from recall_tui.demo.launcher import ScratchDsh
from recall_tui.demo.scripted_model import ScriptedModel
from recall_tui.dsh.connect import connect
from recall_tui.dsh.install import install
from recall_tui.recall import journal
from tests.support.programs import dsh_runtime
from tests.support.waiting import until


class Rig:
    """Sessions begin with full access, so that the shell works on a machine with no sandbox program."""

    def __init__(self, version, folder, *, bridge=True, model=None, **launch_options):
        """Nothing runs until `start`. `launch_options` are `patch` and `environment`, as for `ScratchDsh`."""
        runtime = dsh_runtime(version)
        self.version = version
        self.model = model or ScriptedModel()
        self.process = ScratchDsh(runtime, folder, self.model.url, **launch_options)
        self.home = self.process.home
        self._owns_model = model is None
        if bridge:
            install(self.home)

    @property
    def url(self):
        """The login URL."""
        return self.process.url

    @cached_property
    def client(self):
        """The product's client. A restart replaces it."""
        return connect(self.home, self.url)

    def start(self):
        self.process.start()
        return self

    def stop(self, *, force=False):
        """With `force`, as in a crash."""
        self.process.stop(force=force)
        if client := self.__dict__.pop("client", None):
            client.close()

    def restart(self, *, force=False):
        """On the same home and port, with a new token."""
        self.stop(force=force)
        self.start()

    def close(self):
        self.stop(force=True)
        if self._owns_model:
            self.model.close()

    def session(self, folder, permission=None):
        """A new session's id. For approvals to be asked, pass the permission mode "workspace-write"."""
        session = self.client.create(str(folder))
        if permission:
            self.command(session, f"/permission {permission}")
        return session

    def command(self, session, line):
        """Run a slash command, such as "/compact"."""
        self.client.dialect_for(session).run_command(session, line)

    def send(self, session, text, *script, images=(), steer=False):
        """Send a message that the model answers with `script`. Returns its request id at once."""
        self.model.on(text, *script)
        request = str(uuid.uuid4())
        self.client.send(session, [*images, text], request, steer=steer)
        return request

    def message(self, session, request):
        """Wait until the message sent as `request` has entered the conversation."""
        return until(lambda: next((m for m in self.client.transcript(session).messages if m.request == request), None))

    def idle(self, session):
        """Wait for the running turn to end, and return the transcript."""
        until(lambda: not self.client.transcript(session).running and not self.listed(session).running)
        return self.client.transcript(session)

    def turn(self, session, text, *script, images=()):
        """Play a whole turn, and return its message."""
        request = self.send(session, text, *script, images=images)
        self.message(session, request)
        self.idle(session)
        return self.message(session, request)

    def texts(self, session):
        return [message.text for message in self.client.transcript(session).messages]

    def unsettled(self, session):
        """Its operations that are still in the journal. Other tests may have left theirs on a shared DSH."""
        return [entry for entry in journal.open_entries(self.home) if entry.session == session]

    def listed(self, session):
        """The session's row in the list."""
        return next(row for row in self.client.sessions() if row.id == session)
