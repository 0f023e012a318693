"""Changes across a missing, late or failed snapshot are nobody's, and so outside."""

import pytest

from tests.support.shell import put


@pytest.mark.parametrize(
    ("gap", "outside"),
    [("none", set()), ("no end", {"a"}), ("late end", {"a"}), ("failed end", {"a"}), ("late", {"a"})],
)
def test_a_gap_makes_the_turns_changes_outside(offline, workspace, gap, outside):
    with offline.recorder() as recorder:
        recorder.ask("turn-start", turn="1")
        recorder.ask("message", message="first")
        if gap == "late":
            recorder.ask("late", requests=[1])
        put(workspace, {"a": "1"})
        if gap == "failed end":
            offline.home.config.write_text("max_workspace_gib = 1e-12")
            assert recorder.ask("turn-end", turn="1")["status"] == "failed"
            offline.home.config.unlink()
        elif gap != "no end":
            recorder.ask("turn-end", turn="1", late=gap == "late end")
        recorder.ask("turn-start", turn="2")
        recorder.ask("message", message="second")
        put(workspace, {"b": "2"})
        recorder.ask("turn-end", turn="2")

        assert offline.outside("first") == outside
