"""A step's one-line summary is shown unmasked, so it must not hold what the step wrote."""

import json

import pytest

from recall_tui.dsh.decoding import call_subject

PATCH = "*** Begin Patch\n*** Update File: .env\n+KEY=hunter2\n*** Add File: a.txt\n+a\n*** End Patch"


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (PATCH, ".env, a.txt"),
        (json.dumps({"patch": PATCH}), ".env, a.txt"),
        (json.dumps({"files": [{"name": ".env", "content": "KEY=hunter2"}]}), ".env"),
        (json.dumps({"target": ".env", "body": "A=1\nKEY=hunter2"}), ".env"),
    ],
)
def test_an_unknown_tools_summary_names_its_files_and_not_their_content(arguments, told):
    assert told in call_subject(arguments)
    assert "hunter2" not in call_subject(arguments)
