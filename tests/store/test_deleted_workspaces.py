"""The stores of workspaces that are not there."""

import json
import shutil

from recall_tui.snapshots.storage.locator import home_folder
from tests.restore.mounting import mounting
from tests.support.shell import put


def run(shell, *words, code=0):
    returned, out, err = shell.run_here(*map(str, words))
    assert code in (returned, None), out + err
    return out + err


def states(shell):
    return {row["folder"]: row["state"] for row in json.loads(run(shell, "store", "usage", "--json"))["workspaces"]}


def test_only_the_stores_of_deleted_workspaces_go_and_only_after_asking(offline, tmp_path):
    names = ("present", "deleted", "above/deleted", "damaged", "moved", "of an older release")
    folders = {name: tmp_path.resolve() / name for name in names}
    stores = {name: home_folder(offline.home, str(folder)) for name, folder in folders.items()}
    for folder in folders.values():
        put(folder, {"a": "text"})
        run(offline, "snapshot", folder)
    put(stores["deleted"], {"exclude.txt": "secret\n"})
    (stores["damaged"] / "catalog.sqlite").unlink()
    (stores["damaged"] / "catalog.sqlite").mkdir()
    (stores["of an older release"] / "volume").unlink()
    folders["moved"].rename(tmp_path / "elsewhere")
    for name in ("deleted", "above", "damaged", "of an older release"):
        shutil.rmtree(tmp_path / name)

    assert [states(offline)[str(folder)] for folder in folders.values()] == [
        "present", "deleted", "deleted", "deleted", "moved", "unreachable",
    ]  # fmt: skip
    assert "store delete --gone" in run(offline, "doctor", code=None)
    assert "last copy" in offline.run("store", "delete", "--gone", code=3).err
    assert len(states(offline)) == 6

    run(offline, "store", "delete", "--gone", "--yes")

    assert sorted(states(offline).values()) == ["moved", "present", "unreachable"]
    assert not stores["above/deleted"].exists() and not stores["damaged"].exists()
    assert [path.name for path in stores["deleted"].iterdir()] == ["exclude.txt"]
    put(folders["deleted"], {"a": "again", "secret": "text"})
    taken = json.loads(run(offline, "snapshot", folders["deleted"], "--json"))
    assert (taken["status"], taken["skipped"]) == ("exact", [{"path": "secret", "reason": "excluded"}])


def test_a_workspace_on_an_unmounted_volume_is_not_deleted(offline, tmp_path):
    kept_point, removed_point, reused_point = (tmp_path.resolve() / name for name in ("kept", "removed", "reused"))
    with mounting(tmp_path) as mounts:
        for point in (kept_point, removed_point, reused_point):
            mounts.tmpfs(point)
            put(point / "project", {"a": "text"})
            run(offline, "snapshot", point / "project")
        shutil.rmtree(reused_point / "project")
        assert states(offline)[str(reused_point / "project")] == "deleted"
        mounts.unmount_all()
        removed_point.rmdir()
        mounts.disk(reused_point)

        assert list(states(offline).values()) == ["unreachable"] * 3
        run(offline, "store", "delete", "--gone", "--yes")
        assert len(states(offline)) == 3
