"""What each release stored still opens, whole."""

import subprocess
from contextlib import closing
from pathlib import Path

import PIL.Image
import pytest

from recall_tui import settings
from recall_tui.recall import drafts
from recall_tui.recall.context import Context
from recall_tui.snapshots.storage.locator import StoreLocator
from tests.formats.write_sample import AFTER, BEFORE, SETTINGS
from tests.support.shell import put, texts


@pytest.mark.parametrize("sample", sorted(Path(__file__).parent.glob("*.tar.gz")), ids=lambda path: path.name)
def test_a_home_from_a_release_opens(offline, workspace, tmp_path, sample):
    subprocess.run(["tar", "--extract", "--no-same-owner", "--file", sample], cwd=tmp_path, check=True)
    [store] = offline.home.stores.iterdir()  # its workspace was elsewhere
    (store / "workspace").write_text(str(workspace))
    store.rename(StoreLocator(offline.home).both(str(workspace))[0].folder)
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
