"""What the bridge's tests set up around DSH."""

import json
import sys
from contextlib import contextmanager, suppress

import psutil

from recall_tui.dsh.install import package_folder
from tests.support.waiting import until

PATCH_FILES = {
    "plain": "# mine\n- id: one  # why\n  disabled: true\n",
    "header": "# header\n\n# about one\n- id: one\n",
    "bom": "\ufeff- id: one\n",
    "bom and comment": "\ufeff# 我的\n- id: one\n  config: {a: 🙂}\n",
    "crlf": "# mine\r\n- id: one\r\n  disabled: true\r\n",
    "no final newline": "- id: one\n  config:\n    text: |\n      last",
    "empty": "",
    "only a bom": "\ufeff",
    "only comments": "# nothing yet\n# - id: one",
    "empty list": "# nothing yet\n[]\n",
    "flow": "[ {id: one}, {id: two} ]  # all\n",
    "json": '[\n\t{\n\t\t"id": "one"\n\t}\n]\n',
    "indented": "  # mine\n  - id: one\n  - id: two\n",
    "document markers": "%YAML 1.2\n---\n- id: one\n...\n",
    "marker and flow": "--- []\n",
    "only a marker": "---",
    "tags and anchors": "- id: one\n  disabled: !!js process.platform === 'win32'\n  config: &c {a: b}\n- id: two\n"
    "  config: *c\n",
    "mentions the bridge": "# recall-tui-bridge goes here\n- id: one\n",
}

SIDE_TASK = "\nSide work\n"  # 0.1.5 joins it to other text, and the model looks for whole lines

TAP = """
import subprocess, sys
with subprocess.Popen([sys.executable, *sys.argv[1:]], stdin=subprocess.PIPE, bufsize=0) as recorder:
    for line in sys.stdin.buffer:
        with open(LOG, "ab") as log:
            log.write(line)
        recorder.stdin.write(line)
"""


def change_settings(home, **changes):
    path = package_folder(home) / "settings.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), **changes}))


def recorder_of(rig):
    """The recorder process that this DSH has started, once there is one."""

    def find():
        try:
            return next((p for p in psutil.Process(rig.process.pid).children() if p.cmdline()[-1:] == ["record"]), None)
        except psutil.NoSuchProcess:
            return None

    return until(find)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def use_python(home, folder, code):
    """Make the bridge run `code` in place of Python."""
    path = folder / "python"
    path.write_text(f"#!{sys.executable}\n{code}")
    path.chmod(0o755)
    change_settings(home, python=str(path))


def tap_requests(home, folder):
    """Put a tap before the real recorder. Returns a function that lists the requests it has passed on."""
    log = folder / "requests.jsonl"
    log.touch()
    use_python(home, folder, f"LOG = {str(log)!r}\n{TAP}")

    def requests(*events):
        passed = [json.loads(line) for line in log.read_text().split("\n")[:-1]]
        return [request for request in passed if (request["event"] in events if events else request["event"] != "ping")]

    return requests


@contextmanager
def stalled(process):
    """Freeze it, as a slow disk would."""
    process.suspend()
    try:
        until(lambda: process.status() == psutil.STATUS_STOPPED)  # It stops only once it is next scheduled.
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            process.resume()


def tool_is_due(rig, session):
    """Wait until the model has asked for a tool in the session's last message."""
    until(
        lambda: any(output.kind == "tool" for m in rig.client.transcript(session).messages[-1:] for output in m.outputs)
    )
