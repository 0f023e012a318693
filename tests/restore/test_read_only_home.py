"""A home that already has a store, and then cannot be written."""

import os
import subprocess

import pytest

from recall_tui.recall import maintenance
from recall_tui.snapshots.model import NotFound
from tests.restore.children import as_ordinary_user
from tests.support.shell import texts


def test_a_read_only_store_at_home_stops_nothing_else_and_its_exclusions_hold(scanned):
    def case(project):
        old = project.snapshot({"a": "1"})
        project.store.exclusions.write_text("secret\n")
        project.close()
        subprocess.run(["chmod", "-R", "a-w", project.home.dsh], check=True)
        folder = str(project.root)

        assert project.context.queries.message_snapshots(folder, ["any"]) == {}
        with pytest.raises(NotFound, match="cannot be written"):
            project.context.queries.find(old.id)
        new = project.snapshot({"a": "2", "secret": "key"})
        assert project.context.engine.left_out(new) == [("secret", "excluded")]
        os.chdir(folder)
        assert [row.in_workspace for row in maintenance.usage(project.context)] == [True]
        assert maintenance.verify(project.context) == ([], [])

        subprocess.run(["chmod", "-R", "u+w", project.home.dsh], check=True)
        project.recall(old)
        assert texts(project.root) == {"a": "1", "secret": "key"}

    scanned.exclude("# none")  # loads the codec while that is still possible
    as_ordinary_user(scanned, case)
