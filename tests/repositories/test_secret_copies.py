"""A guarded file's content stays masked under a name that git does not ignore."""

import json

import pytest

from recall_tui.dsh.model import Step
from recall_tui.recall import changes
from recall_tui.recall.secrets import may_show_secret
from tests.repositories.story import Story
from tests.support.shell import Shell

START = """
git init -q --template=; printf '.env*\\n!.env.example\\nspare/\\n' > .gitignore; mkdir spare
for n in 1 2 3 4; do echo KEY$n=hunter2; done > .env
echo KEY=example > .env.example; echo 'print("plain")' | tee app.py > spare/app.py; echo '{}' > spare/empty.json
"""


def printed(story, *words):
    code, out, err = Shell(story.project.home, story.root).run_here(*words)
    assert code == 0, err
    return out


@pytest.mark.parametrize(
    "scripts",
    [
        ["cp .env leak"],
        ["mv .env leak"],
        ["mv .env leak; echo MORE=1 >> leak"],
        ["cp .env same; cp .env other; echo A=1 >> other; mv .env leak; echo MORE=1 >> leak"],
        ["echo NEW=hunter2 > .env.new; cp .env.new leak"],
        ["cp .env leak; : > .gitignore"],
        ["cp .env first", "echo MORE=1 >> first; rm .env", "mv first leak", "echo LAST=1 >> leak"],
    ],
    ids=["copied", "moved", "moved and edited", "split", "new", "no longer ignored", "passed on"],
)
def test_a_copied_or_moved_secret_is_printed_only_if_it_is_named(scanned, scripts):
    story = Story(scanned, START)
    story.turn(*scripts, "echo 'print(2)' >> app.py")
    message = story.message.message
    for words in (["show", message], ["diff", message], ["diff", message, "--to", "now"], ["show", message, "--json"]):
        assert "hunter2" not in (out := printed(story, *words)), words
        assert "print(2)" in out
    assert "hunter2" in printed(story, "show", message, "leak")


@pytest.mark.parametrize("first", ["cp .env first", "mv .env first; echo A=1 >> first"])
@pytest.mark.parametrize("second", ["mv first leak", "mv first leak; echo B=1 >> leak"])
def test_a_secret_is_followed_from_name_to_name_over_several_turns(scanned, first, second):
    story = Story(scanned, START)
    for script in (first, second, "echo C=1 >> leak"):
        story.turn(f"{script}; echo 'print(2)' >> app.py")
        for words in (["show", story.message.message], ["diff", story.message.message]):
            assert "hunter2" not in (out := printed(story, *words)), (script, words)
            assert "print(2)" in out


def test_a_copy_is_masked_however_deep_and_among_how_many_its_secret_lies(scanned):
    folders = "for n in $(seq 150); do mkdir -p apps/$n/conf; echo KEY$n=hunter2 > apps/$n/conf/.env; done"
    story = Story(scanned, f"{START}{folders}")
    story.turn("for n in $(seq 150); do cp apps/$n/conf/.env leak$n; done; echo 'print(2)' >> app.py")

    assert "hunter2" not in (out := printed(story, "diff", story.message.message))
    assert "print(2)" in out


def test_json_says_which_files_its_patch_lacks(scanned):
    story = Story(scanned, START)
    story.turn("cp .env leak; echo MORE=1 >> .env; echo 'print(2)' >> app.py")
    message = story.message.message
    for words in (["show", message], ["diff", message], ["diff", message, "--to", "now"]):
        data = json.loads(printed(story, *words, "--json"))
        assert data["notices"] == ["These may hold secrets, and are shown only if you name them: .env, leak"]
        assert data["withheld"] == [".env", "leak"]
    data = json.loads(printed(story, "show", message, "leak", "--json"))
    assert (data["notices"], data["withheld"]) == ([], [])


def test_a_copy_that_no_snapshot_holds_yet_is_masked(scanned):
    story = Story(scanned, START)
    snapshot = scanned.snapshot()
    story.user("cp .env old; echo NEW=hunter2 | tee .env.new > new; echo 'print(2)' >> app.py")
    assert "hunter2" not in (out := printed(story, "diff", snapshot.id))
    assert "print(2)" in out


@pytest.mark.parametrize("is_captured", [False, True])
def test_a_key_that_was_written_after_its_file_became_guarded_is_masked(scanned, is_captured):
    story = Story(scanned, START + "echo KEY=todo > keys")
    story.turn("echo keys >> .gitignore; echo 'print(2)' >> app.py")
    story.user("echo KEY=hunter22 > keys")
    if is_captured:
        scanned.snapshot()
    message = story.message.message
    for words in (["diff", message], ["diff", message, "--to", "now"]):
        assert "hunter2" not in (out := printed(story, *words)), words
        assert "print(2)" in out
    assert "hunter2" in printed(story, "diff", message, "keys")


@pytest.mark.parametrize("lifting", [": > .gitignore", "git add -f .env"])
@pytest.mark.parametrize("origin", ["there from the start", "made later", "too large at first"])
def test_a_file_that_is_no_longer_guarded_stays_masked(scanned, lifting, origin):
    story = Story(
        scanned, START + {"made later": "rm .env", "too large at first": "truncate -s 17M .env"}.get(origin, "")
    )
    if origin != "there from the start":
        story.turn("echo KEY=hunter2 > .env")
    story.turn("echo 'print(1)' >> app.py")
    story.turn(lifting)
    for script in ("echo MORE=1 >> .env", "echo LAST=1 >> .env; cp .env leak", "rm .env"):
        story.turn(f"{script}; echo 'print(2)' >> app.py")
        for words in (["show", story.message.message], ["diff", story.message.message]):
            assert "hunter2" not in (out := printed(story, *words)), (script, words)
            assert "print(2)" in out


def test_deleting_a_file_that_is_no_longer_guarded_does_not_show_it(scanned):
    story = Story(scanned, START)
    story.turn(": > .gitignore")
    snapshot = scanned.snapshot()
    story.user("rm .env; echo 'print(2)' >> app.py")
    assert "hunter2" not in (out := printed(story, "diff", snapshot.id))
    assert "print(2)" in out


@pytest.mark.parametrize(
    "scripts",
    [
        ["mv .env leak"],
        ["mv .env leak; echo MORE=1 >> leak"],
        ["cp .env leak; echo MORE=1 >> .env"],
        ["echo MORE=1 >> .env", "mv .env leak; echo LAST=1 >> leak"],
        [": > .env", "echo NEW=hunter2 > .env"],
    ],
    ids=["moved", "moved and edited", "copied and edited", "edited and moved", "emptied"],
)
def test_a_secret_is_followed_after_its_file_has_lost_its_guard(scanned, scripts):
    story = Story(scanned, START)
    story.turn(": > .gitignore")
    for script in scripts:
        story.turn(f"{script}; echo 'print(2)' >> app.py")
        for words in (["show", story.message.message], ["diff", story.message.message]):
            assert "hunter2" not in (out := printed(story, *words)), (script, words)
            assert "print(2)" in out


def test_an_example_is_no_secret_after_it_was_copied_over_a_file_that_has_lost_its_guard(scanned):
    story = Story(scanned, START)
    story.turn(": > .gitignore", "cp .env.example .env")
    story.turn("echo KEY=hunter2 >> .env; echo B=2 >> .env.example")
    files = changes.work_of(scanned.context, story.message).files
    assert changes.masked(scanned.context, str(story.root), files) == {".env"}


def test_an_example_is_no_secret_after_its_copy_has_lost_its_guard(scanned):
    story = Story(scanned, START)
    story.turn("cp .env.example .env.local", ": > .gitignore")
    story.turn("echo KEY=hunter2 >> .env.local; echo B=2 >> .env.example")
    files = changes.work_of(scanned.context, story.message).files
    assert changes.masked(scanned.context, str(story.root), files) == {".env.local"}


def test_what_was_ordinary_first_is_no_secret(scanned):
    story = Story(scanned, START)
    story.turn(
        "cp .env.example .env.local; echo 'print(2)' >> app.py; echo '{}' > empty.json; echo 'a new draft' > draft",
        "echo B=2 >> .env.example; cp spare/app.py app.py; cp draft spare",
        "cp .env app.py",
        "cp spare/app.py app.py",
        "mv app.py main.py",
    )
    files = changes.work_of(scanned.context, story.message).files
    assert changes.masked(scanned.context, str(story.root), files) == {".env.local", "spare/draft"}


def test_the_output_of_a_step_that_names_a_copy_is_masked(scanned):
    story = Story(scanned, START)
    story.turn("cp .env leak")

    def is_masked(name):
        step = Step("id", "bash", "", f'{{"command": "cat {name}"}}', story.message.time)
        return may_show_secret(scanned.context, str(story.root), step, ())

    assert (is_masked("leak"), is_masked("app.py")) == (True, False)


@pytest.mark.parametrize("making", ["git init -q", "git init -q --separate-git-dir ../../../apart"])
def test_an_env_file_is_guarded_in_a_repository_that_only_the_workspace_ignores(scanned, making):
    nested = f"mkdir spare/lib; cd spare/lib; cp ../../.env.example ../app.py .; {making}; git add .; git commit -qm A"
    story = Story(scanned, f"{START}{nested}; echo OWN=hunter2 > .env")
    story.folders = (str(story.root / "spare/lib"),)
    before = story.look()
    story.turn(
        "cd spare/lib; cp .env leak; echo MORE=1 >> .env",
        "cd spare/lib; echo 'print(2)' >> app.py; echo 'print(3)' > new.py; echo B=2 >> .env.example",
    )
    for command in ("show", "diff"):
        assert "hunter2" not in (out := printed(story, command, story.message.message))
        assert all(text in out for text in ("print(2)", "print(3)", "B=2"))
    story.recall()
    assert story.look() == before
