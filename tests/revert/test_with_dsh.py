"""A revert in a real conversation."""

from recall_tui.demo.script import bash, write
from tests.recall.test_telling import told
from tests.revert.turns import numbered
from tests.support.shell import Shell, put, texts


def test_a_middle_turn_and_a_hunk_go_and_the_model_is_told(any_dsh, workspace):
    dsh, shell = any_dsh, Shell(any_dsh.home, workspace)
    put(workspace, {"a.txt": numbered()})
    session = dsh.session(workspace)
    first = dsh.turn(session, "First", bash("sed -i 's/^1$/one/; s/^10$/ten/' a.txt"))
    middle = dsh.turn(session, "Middle", bash("sed -i 's/^20$/bad/' a.txt"), write("wrong.txt", "wrong\n"))
    dsh.turn(session, "Last", bash("sed -i 's/^30$/last/' a.txt; mv a.txt b.txt"))

    done = shell.json("revert", middle.id, "--yes")
    assert {row["path"]: row["action"] for row in done["changes"]} == {"b.txt": "modify", "wrong.txt": "delete"}
    assert (done["session"], done["skipped"]) == (None, [])
    shell.run("revert", first.id, "--hunk", "a.txt:2", "--yes")
    assert texts(workspace) == {"b.txt": numbered(n1="one", n30="last")}
    assert shell.outside(first.id) == set()

    assert [sorted(note) for note in told(dsh, session)] == [["b.txt", "wrong.txt"]]
    assert dsh.texts(session) == ["First", "Middle", "Last", "Go on"]

    shell.run("undo", "--yes")
    assert texts(workspace) == {"b.txt": numbered(n1="one", n10="ten", n30="last")}
