"""Quitting does not wait for a worker's read, so that worker's git may still be running as Python ends."""

import subprocess
import sys

LEAVES_GIT_RUNNING = """
import sys
from pathlib import Path
from recall_tui.snapshots.git import Git

process = Git(Path(sys.argv[1])).start("cat-file", "--batch")
process.input.write(b"absent\\n")
process.input.flush()
print(process.output.readline().decode(), end="")
"""


def test_a_git_that_is_still_running_does_not_abort_the_exit(tmp_path):
    subprocess.run(["git", "init", "-q", "--bare", tmp_path], check=True)
    ended = subprocess.run([sys.executable, "-c", LEAVES_GIT_RUNNING, tmp_path], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "absent missing\n", "")
