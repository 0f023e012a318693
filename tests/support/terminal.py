"""A real terminal."""

import os
import subprocess

import psutil
import pytest

from tests.support.programs import program
from tests.support.waiting import until


class Tmux:
    """A server of its own, with one 80x24 pane."""

    def __init__(self, folder):
        self._command = [program("tmux"), "-u", "-f", os.devnull, "-S", str(folder / "tmux")]

    def __call__(self, *arguments):
        return subprocess.run([*self._command, *arguments], capture_output=True, text=True, check=False).stdout

    def open(self, command):
        self("new-session", "-d", "-x", "80", "-y", "24", "--", *command)
        self("set", "-g", "set-clipboard", "on")
        return psutil.Process(int(self("display", "-p", "#{pane_pid}")))

    def press(self, *keys):
        self("send-keys", *keys)

    def sees(self, *texts):
        def screen():
            return " ".join(self("capture-pane", "-p").split())

        try:
            until(lambda: all(text in screen() for text in texts))
        except AssertionError:
            pytest.fail(f"no {texts} in\n{self('capture-pane', '-p')}")


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
