"""What an ordinary user cannot read or write is listed and stays, and the rest works."""

from recall_tui.snapshots.model import SnapshotStatus
from tests.restore.children import as_ordinary_user
from tests.restore.disk import file, folder
from tests.restore.project import listed


def chmod(project, **modes):
    for name, mode in modes.items():
        (project.root / name).chmod(mode)


def test_what_was_unreadable_then_is_never_deleted(project):
    def case(project):
        project.put({"a": "a", "secret": "s", "vault/x": "x", "listable/y": "y"})
        original = project.read()
        chmod(project, secret=0, vault=0, listable=0o600)
        snapshot = project.snapshot()
        assert snapshot.status is SnapshotStatus.PARTIAL
        chmod(project, secret=0o644, vault=0o755, listable=0o755)
        project.put({"a": "edited"})
        assert listed(project.recall(snapshot).plan) == dict.fromkeys(["secret", "vault", "listable/y"], "unreadable")
        chmod(project, listable=0o755)
        assert project.read() == original
        assert project.snapshot().status is SnapshotStatus.EXACT

    as_ordinary_user(project, case)


def test_what_is_unreadable_now_is_never_replaced(project):
    def case(project):
        snapshot = project.snapshot({"a": "a", "secret": "s", "vault/x": "x"})
        project.put({"a": "edited", "secret": "edited", "vault/x": "edited", "new/closed": file("new", 0o600)})
        expected = project.read() | {"a": file("a")}
        chmod(project, **{"secret": 0, "vault": 0, "new/closed": 0})
        assert listed(project.recall(snapshot).plan) == dict.fromkeys(["secret", "vault", "new/closed"], "unreadable")
        chmod(project, **{"secret": 0o644, "vault": 0o755, "new/closed": 0o600})
        assert project.read() == expected

    as_ordinary_user(project, case)


def test_files_in_a_read_only_folder_are_listed_and_the_rest_goes_back(project):
    def case(project):
        snapshot = project.snapshot({"a": file("a", 0o644), "frozen/x": "x", "frozen": folder(0o555)})
        project.put({"a": file("edited", 0o444), "frozen/x": "edited", "cache/in/y": "y", "cache/in": folder(0o555)})
        plan = project.check_recall(snapshot, project.read() | {"a": file("a")})
        assert listed(plan) == dict.fromkeys(["frozen/x", "cache/in/y"], "read-only folder")

    as_ordinary_user(project, case)


def test_a_folder_made_read_only_since_is_opened_again(project):
    def case(project):
        project.put({"d/x": "x", "d/y": "y"})
        with project.round_trip():
            project.put({"d/x": "edited", "d/y": None, "d/z": "z", "d": folder(0o555)})

    as_ordinary_user(project, case)


def test_a_deleted_read_only_folder_comes_back_with_its_files(project):
    def case(project):
        snapshot = project.snapshot({"d/in/x": file("x", 0o400), "d/in": folder(0o500), "d": folder(0o555)})
        original = project.read()
        chmod(project, **{"d": 0o755, "d/in": 0o755})
        project.put({"d": None})
        project.recall(snapshot)
        assert project.read() == original

    as_ordinary_user(project, case)
