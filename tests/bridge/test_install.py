"""The installer, on files alone. test_loading.py has what DSH makes of them."""

import json
import sys

import pytest
import yaml

from recall_tui.dsh import install as installer
from recall_tui.dsh.install import install, package_folder, patch_path, state, uninstall
from recall_tui.errors import RecallError, Refused
from recall_tui.locations import Home
from tests.bridge.setups import PATCH_FILES, change_settings

BRIDGE = {"insert": [{"id": "recall-tui-bridge", "name": "recall-tui-bridge"}]}


@pytest.fixture
def home(tmp_path):
    (tmp_path / "dsh").mkdir()
    return Home(tmp_path / "dsh")


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def patches(home):
    return yaml.load(patch_path(home).read_bytes().replace(b"\t", b" "), yaml.BaseLoader)


def test_install_works_before_dsh_has_a_home_and_is_repeatable(tmp_path):
    home = Home(tmp_path / "new" / "dsh")
    assert (state(home), uninstall(home), home.dsh.exists()) == ("missing", False, False)
    assert (install(home), state(home), install(home)) == (True, "current", False)
    assert patches(home) == [BRIDGE]
    assert (uninstall(home), state(home), contents(home.dsh)) == (True, "missing", {})


@pytest.mark.parametrize("text", PATCH_FILES.values(), ids=PATCH_FILES)
def test_the_patch_file_keeps_its_meaning_and_comes_back_byte_for_byte(home, text):
    patch_path(home).write_bytes(text.encode())
    found, meaning = contents(home.dsh), patches(home) or []

    install(home)
    assert patches(home) == [BRIDGE, *meaning]
    installed = patch_path(home).read_bytes().decode()
    characters = iter(installed)
    assert all(character in characters for character in text)
    if "\r\n" in text:
        assert installed.count("\n") == installed.count("\r\n")
    assert not install(home)

    uninstall(home)
    assert contents(home.dsh) == found


@pytest.mark.parametrize(
    "content",
    [b"- id: [", b"id: x\n", b"null\n", b"- id: a\n---\n- id: b\n", "- id: x\n".encode("utf-16"), b"-\x00 \x00"],
)
def test_a_file_that_dsh_could_not_read_is_refused_unchanged(home, content):
    patch_path(home).write_bytes(content)
    with pytest.raises(Refused, match=r"cordis\.patch\.yml"):
        install(home)
    assert contents(home.dsh) == {patch_path(home): content}


def test_a_linked_patch_file_stays_a_link_and_keeps_its_mode(home, tmp_path):
    target = tmp_path / "dotfiles.yml"
    target.write_text("- id: mine\n")
    target.chmod(0o640)
    mode = target.stat().st_mode
    patch_path(home).symlink_to(target)
    install(home)
    assert patch_path(home).is_symlink() and "recall-tui-bridge" in target.read_text()
    uninstall(home)
    assert (patch_path(home).is_symlink(), target.read_text(), target.stat().st_mode) == (True, "- id: mine\n", mode)


def test_a_patch_file_that_cannot_be_written_leaves_no_package(home, tmp_path):
    patch_path(home).symlink_to(tmp_path / "unmounted" / "patch.yml")
    with pytest.raises(RecallError, match="Cannot change"):
        install(home)
    assert list(home.dsh.iterdir()) == [patch_path(home)]


@pytest.mark.parametrize(
    ("found", "edit", "left"),
    [
        (None, lambda text: text + "- id: new  # mine\n", "- id: new  # mine\n"),
        (None, lambda text: "- id: new\n" + text, "- id: new\n"),
        (None, lambda text: text + "# a note\n", "[]\n# a note\n"),
        (None, lambda text: text + text, None),
        ("- id: old\n", lambda text: text.replace("- id: old\n", ""), "[]\n"),
        ("[]", lambda text: '[{"id": "new"}, ' + text[1:], '[{"id": "new"}]'),
        ("- id: old\n", lambda text: yaml.safe_dump(yaml.safe_load(text)), "- id: old\n"),
    ],
    ids=["below", "above", "comment", "row doubled", "own rows removed", "flow", "reformatted"],
)
def test_uninstall_keeps_later_edits_and_leaves_a_file_that_dsh_boots_with(home, found, edit, left):
    if found:
        patch_path(home).write_text(found)
    install(home)
    patch_path(home).write_text(edit(patch_path(home).read_text()))
    uninstall(home)
    assert (patch_path(home).read_text() if patch_path(home).exists() else None) == left


def test_uninstall_refuses_when_another_plugin_shares_the_entry(home):
    install(home)
    patch_path(home).write_text(json.dumps([{"insert": [*BRIDGE["insert"], {"id": "other", "name": "other"}]}]))
    found = contents(home.dsh)
    with pytest.raises(Refused, match="Remove the row"):
        uninstall(home)
    assert contents(home.dsh) == found


def test_snapshots_and_the_web_plugin_are_left_alone(home):
    for path in (home.stores / "one" / "HEAD", home.dsh / "node_modules" / "dsh-recall-plugin" / "index.js"):
        path.parent.mkdir(parents=True)
        path.write_text("kept")
    patch_path(home).write_text("- insert:\n    - id: recall\n      name: dsh-recall-plugin\n")
    found = contents(home.dsh)
    install(home)
    uninstall(home)
    assert contents(home.dsh) == found


def test_installing_again_follows_a_package_upgrade(home, tmp_path, monkeypatch):
    older = tmp_path / "older"
    older.mkdir()
    (older / "index.js").write_text("export function apply() {}")
    (older / "retired.js").write_text("")
    with monkeypatch.context() as patched:
        patched.setattr(installer, "SOURCES", older)
        install(home)
    assert (state(home), install(home), state(home)) == ("outdated", True, "current")
    assert not (package_folder(home) / "retired.js").exists()


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        (lambda home: change_settings(home, python=str(home.dsh / "gone")), "broken"),
        (lambda home: change_settings(home, python=__file__), "outdated"),
        (lambda home: (package_folder(home) / "gate.js").unlink(), "broken"),
        (lambda home: (package_folder(home) / "settings.json").write_text("{"), "broken"),
        (lambda home: package_folder(home).rename(home.dsh / "elsewhere"), "broken"),
    ],
    ids=["python gone", "another python", "file gone", "settings torn", "package gone"],
)
def test_installing_again_repairs(home, damage, expected):
    install(home)
    damage(home)
    assert (state(home), install(home), state(home)) == (expected, True, "current")
    assert json.loads((package_folder(home) / "settings.json").read_text())["python"] == sys.executable
