"""What the recorder has stored."""

import subprocess
from contextlib import closing

from recall_tui.snapshots.api.queries import SnapshotQueries
from tests.support.waiting import until


def snapshot_of(rig, folder, message):
    """The message's snapshot, once it is recorded."""
    with closing(SnapshotQueries(rig.home)) as library:
        return until(lambda: library.message_snapshots(str(folder), [message.id]).get(message.id))


def files_in(rig, snapshot):
    """Read with plain git."""
    for store in rig.home.stores.glob("*/git"):
        command = ["git", "--git-dir", store, "ls-tree", "-r", "--name-only", snapshot.id]
        if (listed := subprocess.run(command, capture_output=True, text=True)).returncode == 0:
            return set(listed.stdout.splitlines())
    raise AssertionError(f"no store holds {snapshot.id}")
