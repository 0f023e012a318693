"""Whatever a session does to a repository, `--git restore` takes back and an undo brings again."""

import pytest

from recall_tui.errors import RecallError
from recall_tui.recall.perform import OpenInGit
from recall_tui.snapshots.git import version
from recall_tui.snapshots.repositories import probe
from recall_tui.snapshots.restore.git.exchanging import Exchanger
from tests.repositories.story import WORK_IN_PROGRESS, Story, moves, sh
from tests.restore import disk
from tests.restore.project import lost

SUBMODULE = "git init -q ../lib; git -C ../lib commit -q --allow-empty -m L; git submodule -q add ../lib lib"
FLAGS = "echo n > n; git add -N n; git update-index --skip-worktree c"
DISASTERS = {
    "amended": ("", "git commit -q --amend -m Other", "branch main was reset"),
    "branch and tag deleted": ("git pack-refs --all", "git branch -D side; git tag -d v1", "deleted tag v1"),
    "branch in the way": ("", "git branch -m side side/x", "new branch side/x"),
    "detached": ("", "git checkout -qf side~1", "HEAD has moved"),
    "stashes cleared": ("", "git stash clear; git stash -q; git gc -q --prune=now", "dropped stash: On main: idea 1"),
    "reflogs expired": ("", "git reflog expire --expire=now --all", "reflog entries were erased: HEAD, main, side"),
    "cherry-pick": ("", "git checkout -qf; git cherry-pick side", "a git cherry-pick is left open"),
    "merge aborted": ("git checkout -qf; ! git merge side", "git merge --abort", "the open git merge was ended"),
    "index deleted": (FLAGS, "rm .git/index", "staged: a, b, c"),
    "split index": ("git update-index --split-index --index-version 4", "git add b", "staged: b"),
    "index spoiled": ("", "echo junk > .git/index", "the repository is broken"),
    "config spoiled": ("", "echo [ > .git/config", "the repository is broken"),
    "objects deleted": ("", "rm -rf .git/objects", "the repository is broken"),
    "pack deleted": ("git gc -q; git commit -qm Third", "rm -f .git/objects/pack/*", "objects were pruned or deleted"),
    "hook and remote": ("", "mkdir .git/hooks; echo x > .git/hooks/x; git remote add o x", "changed .git/config"),
    "cloned": ("", "mkdir -m 750 deep; git clone -q . deep/copy", "the repository is new"),
    "worktree added": ("", "git worktree add -q tree", "new branch tree"),
    "worktree deleted": ("git worktree add -q tree", "git worktree remove tree", "the repository was deleted"),
    "submodule deleted": (SUBMODULE, "git rm -qf lib; rm -rf .git/modules", "the repository was deleted"),
    "all with a submodule": (SUBMODULE, "rm -rf .git *", "the repository was deleted"),
    "nested one moved": ("git clone -q --depth 1 file://$PWD in", "mv in out", "the repository is new"),
    "borrowed objects": ("git clone -q --shared . in", "rm -rf in", "the repository was deleted"),
}  # fmt: skip


def round_trip(story, script):
    before = story.look()
    story.turn(script)
    after, outcome = story.look(), story.recall(git="restore")
    assert after != before
    assert story.look() == before
    assert not outcome.plan.lost
    story.project.undo(outcome)
    return outcome.plan, after


@pytest.mark.parametrize("name", DISASTERS)
def test_git_goes_back_and_forth(watched, name):
    prepare, script, said = DISASTERS[name]
    story = Story(watched, WORK_IN_PROGRESS + prepare)
    plan, after = round_trip(story, script)
    assert moves(plan)[said] == "restore"
    # An undo does not take objects out again, nor leave a stash ref without its list.
    assert story.look() == after or name in ("pack deleted", "reflogs expired")


# A git before 2.45 can neither make nor use a reftable, so with it there is no such case.
@pytest.mark.parametrize("options", ["--object-format=sha256", *["--ref-format=reftable"] * (version() >= (2, 45))])
def test_other_formats_go_back(scanned, monkeypatch, options):
    monkeypatch.setenv("INIT_OPTIONS", options)
    story = Story(scanned)
    script = "git stash drop -q stash@{1}; git checkout -qb new; git commit -qam New; git cherry-pick side"
    assert round_trip(story, script)[1] == story.look()
    assert round_trip(story, "rm -rf .git")[1] == story.look()


def test_by_default_a_repository_is_only_described(project):
    story = Story(project, WORK_IN_PROGRESS + "git init -q --bare ../remote; git remote add origin ../remote")
    story.turn("git commit -qam 'Add it'; git push -q origin main; git commit -q --allow-empty -m More; git rm -q c")
    repository = disk.read(story.root / ".git")
    plan = story.recall().plan
    assert disk.read(story.root / ".git") == repository
    assert moves(plan) == {
        "branch main has moved": "keep",
        "new refs/remotes/origin/main": "leave",
        "no longer staged: b": "keep",
        "staged: c": "keep",
    }
    assert [line[10:] for line in plan.git[0].details] == ["More", "Add it"]
    assert list(map(str, plan.notices)) == ["A remote already has 1 of the commits on main, and keeps them."]
    story.recall(git="restore")
    assert story.user("git log -1 --format=%s main; git log -1 --format=%s origin/main") == "Second\nAdd it\n"


@pytest.mark.parametrize("few", [100, 2, 0], ids=["by name", "by top folder", "all"])
def test_what_is_staged_is_told_however_the_commits_are_listed(scanned, monkeypatch, few):
    monkeypatch.setattr(probe, "_FEW_PATHS", few)
    story = Story(scanned, WORK_IN_PROGRESS + "mkdir -p d/e")
    story.turn("echo 1 > d/one; echo 2 > d/e/two; git add d; git commit -qam Two; echo 3 > d/three; git add d")
    assert moves(story.propose().plan) == {
        "branch main has moved": "keep",
        "no longer staged: b": "keep",
        "staged: d/three": "keep",
    }


@pytest.mark.parametrize("is_submodule", [False, True])
def test_a_sparse_checkout_goes_back_with_its_settings(scanned, is_submodule):
    story = Story(scanned, WORK_IN_PROGRESS + SUBMODULE)
    # In a submodule, git also moves `core.worktree` out of the config.
    plan, after = round_trip(story, "cd lib;" * is_submodule + "git sparse-checkout set near")
    assert ({move.fate for move in plan.git}, story.look()) == ({"restore"}, after)


def test_the_config_stays_while_another_worktree_has_settings_that_need_it(scanned):
    story = Story(scanned, WORK_IN_PROGRESS + "git worktree add -q ../tree")
    story.turn("git sparse-checkout set near")
    story.user("git -C ../tree config --worktree user.name Mine")
    [move] = [move for move in story.recall(git="restore").plan.git if move.name == ".git/config"]
    assert (move.fate, str(move.reason)) == ("leave", "the repository's format has changed since")
    assert story.user("git -C ../tree config user.name") == "Mine\n"


@pytest.mark.parametrize(
    "script",
    ["git fetch -q --depth 1", "rm -rf .git; git clone -qn --depth 1 file://$PWD/../origin t; mv t/.git .; rmdir t"],
    ids=["fetched", "cloned again"],
)
def test_a_history_that_stays_cut_short_is_listed(scanned, script):
    start = "git clone -q --bare . ../origin; git remote add origin file://$PWD/../origin; git fetch -q"
    story = Story(scanned, WORK_IN_PROGRESS + start)
    story.turn(script)
    assert moves(story.recall(git="restore").plan)["changed .git/shallow"] == "leave"
    story.user("git fsck --no-dangling")


def test_an_open_merge_forces_the_choice(scanned):
    story = Story(scanned)
    story.turn("git checkout -qf; git merge side")
    with pytest.raises(OpenInGit, match="git merge"):
        story.recall()
    story.recall(git="keep")
    assert (story.root / ".git/MERGE_HEAD").exists()


def test_the_users_work_between_steps_stays(project):
    story = Story(project)
    story.begin()
    story.step("git commit -qam Early; git stash drop -q")
    story.user("echo u > u; git add u; git commit -qm Mine; echo x > c; git stash -qm mine; echo v > v; git add v")
    mine = story.user("git rev-parse main")
    story.step("echo w > w; git add w; git commit -qm Late; git branch extra")
    story.end()
    outcome = story.recall(git="restore", outside="keep")
    assert story.user("git rev-parse main") == mine
    assert story.user("git diff --cached --name-only; git branch --list extra") == "v\n"
    assert story.user("git stash list --format=%s") == "On main: mine\nOn main: idea 2\nOn main: idea 1\n"
    story.user("git commit -qm Afterwards")
    assert moves(project.undo(outcome).plan)["branch main has moved"] == "leave"
    assert story.user("git log -2 --format=%s main; git diff --cached --name-only") == "Afterwards\nMine\n"


def test_the_sessions_branch_stays_if_the_user_was_last_on_it(scanned):
    story = Story(scanned)
    story.begin()
    story.step("git branch new")
    story.user("git checkout -q new")
    story.step("git checkout -q main")
    story.end()
    story.recall(git="restore")
    assert story.user("git branch --show-current; git log -1 --format=%s") == "new\nSecond\n"


def test_undo_does_not_remove_the_branch_that_the_user_is_now_on(scanned):
    story = Story(scanned)
    story.turn("git branch -D side")
    outcome = story.recall(git="restore")
    story.user("git checkout -qf side")
    assert moves(scanned.undo(outcome).plan) == {"new branch side": "leave"}
    assert story.user("git log -1 --format=%s") == "Side\n"


def test_the_first_commit_goes_back_and_forth(scanned):
    story = Story(scanned, "git init -q -b main --template=; echo 1 > a")
    assert round_trip(story, "git add a; git commit -qm First; git checkout -qb new")[1] == story.look()


def test_a_deleted_repository_comes_back_with_the_users_commits_and_undo_spares_new_ones(scanned):
    story = Story(scanned)
    story.begin()
    story.user("git commit -qm Mine")
    story.step("rm -rf $PWD")
    story.end()
    outcome = story.recall()
    assert story.user("git log -1 --format=%s; git fsck --no-dangling") == "Mine\n"
    story.user("git commit -qam Afterwards")
    assert moves(scanned.undo(outcome).plan) == {"the repository was put back": "leave"}
    assert story.user("git log -1 --format=%s") == "Afterwards\n"


@pytest.mark.parametrize("first_commit", ["", "git add a; git commit -qm Anew"], ids=["empty", "with a commit"])
def test_branches_and_stashes_come_back_into_a_repository_that_the_user_made_in_place_of_a_deleted_one(
    scanned, first_commit
):
    story = Story(scanned)
    listing = "git log --format=%s side v1; git stash list; git fsck --no-dangling 2>/dev/null"
    before = story.user(listing)
    story.turn("rm -rf .git")
    story.user(f"git init -q -b main --template=; {first_commit}")
    anew = story.look()

    outcome = story.recall(git="restore")

    assert story.user(listing) == before
    assert story.user("git log -1 --format=%s") == ("Anew\n" if first_commit else "Second\n")
    assert story.user("git diff --cached --name-only") == ""
    scanned.undo(outcome)
    assert story.look() == anew


def test_a_branch_that_the_user_deleted_after_moving_the_repository_back_stays_deleted(scanned):
    story = Story(scanned)
    story.turn("mv .git ../aside")
    story.user("mv ../aside .git; git branch -D side")
    assert moves(story.propose(git="restore").plan) == {"deleted branch side": "leave"}


def test_a_new_repository_stays_if_the_user_has_committed_in_it_or_it_is_not_saved_whole(scanned):
    story = Story(scanned, "echo 1 > a")
    story.turn("git init -q one; git init -q two; mkdir two/.git/tool; echo x > two/.git/tool/data")
    story.user("git -C one commit -q --allow-empty -m Mine")
    assert {move.fate for move in story.recall(git="restore").plan.git} == {"leave"}
    assert story.user("git -C one log --format=%s; cat two/.git/tool/data") == "Mine\nx\n"


def test_a_linked_worktree_in_a_subfolder_leaves_the_other_worktrees_alone(watched):
    sh(watched.scratch, "mkdir main; cd main" + WORK_IN_PROGRESS + "git worktree add -q ../tree; mkdir ../tree/part")
    watched.root = watched.scratch / "tree/part"
    story = Story(watched, "echo 1 > p")
    story.turn("git add p; git commit -qm Here; git -C ../../main commit -qam There")
    plan = story.recall(git="restore").plan
    assert moves(plan) == {"branch tree has moved": "restore", "branch main has moved": "leave"}
    assert story.user("git log -1 --format=%s; git log -1 --format=%s main; git status -s") == "Second\nThere\n?? ./\n"


def test_no_hook_runs_and_a_foreign_lock_refuses_before_anything_moves(scanned):
    story = Story(scanned)
    story.turn("git checkout -qb new; git commit -qam New; echo later > a")
    hooks = "reference-transaction post-index-change post-checkout"
    story.user(f"mkdir .git/hooks; for h in {hooks}; do echo 'touch {story.root}/ran' > .git/hooks/$h; done")
    story.user("chmod +x .git/hooks/*; touch .git/index.lock")
    held = scanned.read()
    with pytest.raises(RecallError, match=r"index\.lock"):
        story.recall(git="restore")
    assert scanned.read() == held
    story.user("rm .git/index.lock")
    story.recall(git="restore")
    assert story.user("git branch --show-current; ls") == "main\na\nb\nc\n"


def test_a_repository_that_cannot_return_after_a_roll_back_is_named(scanned, monkeypatch):
    story, put_in = Story(scanned), Exchanger.put_in
    story.turn("rm -rf .git; git init -q; git add a; git commit -qm Anew")

    monkeypatch.setattr(Exchanger, "put_in", lambda exchanger: (story.user("git init -q"), put_in(exchanger)))
    with pytest.raises(RecallError, match=r"meanwhile replaced these files: \.git") as raised:
        story.recall(git="restore")

    monkeypatch.setattr(Exchanger, "put_in", put_in)
    scanned.recall(scanned.context.queries.find(raised.value.hint.values["name"]), git="restore")
    assert story.user("git log --format=%s") == "Anew\n"


def test_a_kept_object_that_was_overwritten_is_noticed_and_the_repository_is_then_lost(scanned):
    story = Story(scanned)
    story.turn("f=$(find .git/objects -type f | head -1); chmod u+w $f; echo x > $f; rm -rf .git a")
    with pytest.raises(RecallError, match="is damaged"):
        story.recall()
    assert sorted(scanned.read()) == ["b", "c"]
    assert lost(story.recall().plan) == {".git": "gone"}


@pytest.mark.parametrize("later", ["true", "git commit -q --allow-empty -m More"])
def test_the_users_replacement_in_another_object_format_stays_and_is_not_called_lost(scanned, later):
    story = Story(scanned)
    story.turn("echo new > new")
    first = story.message
    story.user("rm -rf .git; git init -q --template= --object-format=sha256; git add a; git commit -qm Anew")
    story.turn(later)
    theirs = disk.read(story.root / ".git")

    plan = scanned.recall(first, git="restore").plan

    assert (lost(plan), moves(plan)) == ({}, {"the repository was replaced": "leave"})
    assert "another object format" in str(plan.git[0].reason)
    assert disk.read(story.root / ".git") == theirs
