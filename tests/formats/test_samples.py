"""What each release stored still opens, whole."""

import subprocess
from contextlib import closing
from pathlib import Path

import PIL.Image
import pytest

from recall_tui import settings
from recall_tui.ids import step_id
from recall_tui.recall import drafts
from recall_tui.recall.context import Context
from recall_tui.snapshots.storage.locator import StoreLocator
from tests.formats.write_sample import AFTER, BEFORE, CALL, SECRET, SETTINGS
from tests.restore.project import git
from tests.support.shell import put, texts

SAMPLES = sorted(Path(__file__).parent.glob("*.tar.gz"))


def unpack(sample, home, workspace):
    subprocess.run(["tar", "--extract", "--no-same-owner", "--file", sample], cwd=home.dsh.parent, check=True)
    [store] = home.stores.iterdir()  # Its workspace was elsewhere.
    (store / "workspace").write_text(str(workspace))
    store.rename(StoreLocator(home).both(str(workspace))[0].folder)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_a_home_from_a_release_opens(offline, workspace, sample):
    unpack(sample, offline.home, workspace)
    put(workspace, {"run.log": "ignored\n"})

    offline.run("recall", "the-message", "--yes", "--scope", "files", "--outside", "revert")
    assert texts(workspace) == BEFORE
    assert (workspace / "目录/private").stat().st_mode & 0o777 == 0o600
    assert (workspace / "empty").is_dir()

    offline.run("undo", offline.json("history")["operations"][-1]["operation"], "--yes")
    assert texts(workspace) == AFTER
    assert offline.json("store", "verify")["ok"]
    assert offline.json("exclude", "list")["workspace"] == ["*.tmp"]
    assert settings.load(offline.home) == SETTINGS
    with closing(Context(offline.home)) as context:
        draft = drafts.load(context, "s")
    with PIL.Image.open(draft.images[0].path) as image:
        assert (draft.text, draft.images[0].name, image.size) == ("草稿", "red.png", (8, 8))


@pytest.mark.parametrize("sample", SAMPLES[1:], ids=lambda path: path.name)
def test_steps_guarded_files_and_repositories_come_back_from_version_2_on(offline, workspace, sample):
    unpack(sample, offline.home, workspace)

    assert offline.actions("show", step_id(CALL["message"], CALL["call"])).keys() == {"a.txt", "new.txt"}

    offline.run("recall", "with git", "--yes")
    assert texts(workspace) == SECRET
    assert git(workspace, "log", "--format=%s", "unpushed") == b"First\n"
    git(workspace, "fsck", "--strict")
