"""Runs a short shell script. Windows has no shell for it, so there a few commands are played by Python."""

import glob
import os
import shlex
import shutil
import subprocess
from pathlib import Path
from string import Template

from tests.restore import disk
from tests.support.skips import ON_WINDOWS


def run_script(folder, script, *, check=True, environment=None):
    """Returns its output. With `check`, it stops at the first failure, and fails the test."""
    if ON_WINDOWS:
        return _Player(Path(folder), environment or os.environ).play(script, check)
    done = subprocess.run(["bash", "-ec" if check else "-c", script], cwd=folder, env=environment, capture_output=True)
    assert not (check and done.returncode), done.stdout + done.stderr
    return os.fsdecode(done.stdout)


class _Player:
    """It knows `;`, `&&`, `!`, `>`, `>>`, `2>&1`, `*` and variables, and fails the test at anything else."""

    def __init__(self, folder, environment):
        self._folder, self._environment = folder, environment

    def play(self, script, check):
        output, failed = b"", False
        for is_conditional, words in self._commands(script):
            if is_conditional and failed:
                continue
            is_negated, target = words[0] == "!", words[-2:] if words[-2:-1] in ([">"], [">>"]) else []
            code, said, complaints = self._run(*words[is_negated : len(words) - len(target)])
            failed = bool(code) != is_negated
            assert not (check and failed), (words, said, complaints)
            if target:
                with open(self._folder / target[1], "wb" if target[0] == ">" else "ab") as file:
                    file.write(said)
            else:
                output += said
        return os.fsdecode(output)

    def _commands(self, script):
        values = {"INIT_OPTIONS": "", **self._environment, "PWD": self._folder.as_posix()}
        text = Template(script).substitute(values).replace("2>&1", "2+1").replace("\n", " ; ")
        words = shlex.shlex(text, posix=True, punctuation_chars=True)
        words.whitespace_split, words.commenters = True, ""
        is_conditional, command = False, []
        for word in [*words, ";"]:
            assert word not in ("|", "||", "&", "(", ")", "<"), f"cannot play {script}"
            if word in (";", "&&"):
                if command:
                    yield is_conditional, command
                is_conditional, command = word == "&&", []
            else:
                command.append(word)

    def _run(self, name, *words):
        if name != "git":
            options = [word for word in words if word.startswith("-")]
            try:
                return 0, getattr(self, f"_{name}")(*(word for word in words if word not in options)) or b"", b""
            except OSError as error:
                return 1, b"", error
        errors = subprocess.STDOUT if "2+1" in words else subprocess.PIPE
        command = [name, *(word for word in words if word != "2+1")]
        pipes = {"stdout": subprocess.PIPE, "stderr": errors}
        done = subprocess.run(command, cwd=self._folder, env=self._environment, input=b"", **pipes)
        return done.returncode, done.stdout, done.stderr

    def _places(self, patterns):
        return [self._folder / name for pattern in patterns for name in glob.glob(pattern, root_dir=self._folder)]

    def _echo(self, *words):
        return " ".join(words).encode() + b"\n"

    def _cat(self, *names):
        return b"".join((self._folder / name).read_bytes() for name in names)

    def _ls(self):
        return "".join(f"{place.name}\n" for place in sorted(self._places(["*"]))).encode()

    def _cd(self, name):
        self._folder /= name

    def _touch(self, *names):
        for name in names:
            (self._folder / name).touch()

    def _mkdir(self, *names):
        for name in names:
            if not name.isdecimal():  # A number is the mode after `-m`.
                (self._folder / name).mkdir(parents=True, exist_ok=True)

    def _rm(self, *patterns):
        for place in self._places(patterns):
            disk.remove(place)

    def _mv(self, *names):
        for source, destination in self._pairs(names):
            source.replace(destination)

    def _cp(self, *names):
        for source, destination in self._pairs(names):
            (shutil.copytree if source.is_dir() else shutil.copyfile)(source, destination)

    def _pairs(self, names):
        last = self._folder / names[-1]
        return [(place, last / place.name if last.is_dir() else last) for place in self._places(names[:-1])]
