"""Tab, in real shells."""

import shlex

import pytest

from tests.support.programs import program
from tests.support.shell import COMMAND, put

SET_UP = {
    "bash": (["--norc", "--noprofile"], 'eval "$(recall-tui completion bash)"'),
    "zsh": (["-f"], 'autoload -U compinit; compinit -D; eval "$(recall-tui completion zsh)"'),
    "fish": (["--no-config"], "set -g fish_autosuggestion_enabled 0; recall-tui completion fish | source"),
}
NAME = "safe $(touch ran) point"


@pytest.mark.parametrize("shell", SET_UP)
def test_tab_completes_commands_options_paths_and_names(offline, tmux, tmp_path, shell):
    put(offline.folder, {"notes.txt": "one"})
    offline.run("snapshot", "--name", NAME)
    put(offline.folder, {"notes.txt": "two"})
    put(tmp_path, {"bin/recall-tui": f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n'})
    (tmp_path / "bin/recall-tui").chmod(0o755)
    variables = {name: offline.env[name] for name in ("DSH_HOME", "HOME")}
    variables["PATH"] = f"{tmp_path / 'bin'}:{offline.env['PATH']}"
    options, set_up = SET_UP[shell]
    tmux.open(["env", "-C", str(offline.folder), *map("=".join, variables.items()), program(shell), *options])
    tmux("resize-window", "-x", "200")
    tmux.press(f"{set_up}; clear; expr 1200 + 34", "Enter")
    tmux.sees("1234")

    for typed, completed in [
        ("recall-tui prev", "recall-tui preview"),
        ("saf", "point"),
        ("--outs", "--outside"),
        ("ke", "--outside keep"),
        ("--pa", "--path"),
        ("not", "notes.txt"),
    ]:
        tmux.press("-l", "--", typed)
        tmux.press("Tab")
        tmux.sees(completed)
    tmux.press("Enter")

    tmux.sees("modify notes.txt")
    assert not (offline.folder / "ran").exists()


def test_messages_sessions_and_operations_are_offered(offline, tmp_path):
    def offered(line):
        asking = {"_ARGCOMPLETE": "1", "_ARGCOMPLETE_IFS": "\n", "COMP_LINE": line, "COMP_POINT": str(len(line))}
        offline.run(env=offline.env | asking | {"_ARGCOMPLETE_STDOUT_FILENAME": str(tmp_path / "answer")})
        return (tmp_path / "answer").read_text().split()

    assert offered("recall-tui recall ") == []
    with offline.recorder() as recorder:
        recorder.ask("message", message="first-message")
    put(offline.folder, {"notes.txt": "one"})
    operation = offline.json("recall", "first-message", "--yes", "--scope", "files", "--outside", "revert")["operation"]

    assert offered("recall-tui recall ") == ["first-message"]
    assert offered("recall-tui log ") == ["s"]
    assert offered("recall-tui undo ") == [operation]
