"""One search over messages, answers, commands and changed paths."""

import uuid
from contextlib import closing

from recall_tui.demo.script import Say, bash, read, write
from recall_tui.recall.context import Context
from recall_tui.recall.search import Search
from tests.support.waiting import until


def hits(context, sessions, query):
    *_, found = Search(context, sessions, "").run(query)
    return [(hit.kind, hit.step and hit.step.name, hit.text) for hit in found.hits]


async def test_a_hit_in_an_earlier_attempt_shows_what_matched_and_leads_to_its_step(dsh, workspace, tui):
    word = uuid.uuid4().hex[:8]
    session = dsh.session(workspace)
    dsh.turn(session, "Begin")
    make = bash(f": [b]{word}-flag; touch {word[:3:-1]}''{word[3::-1]}.txt")
    dsh.turn(session, "Build it", bash("true"), make, Say("Filler. " * 40 + f"The {word}-verdict is in."))
    async with tui(dsh.home, size=(80, 24)) as user:
        await user.sees("Recalling #2 changes 1 file")
        await user.press("r", "y")
        await user.sees("Recalled,")
        await user.press("escape")
        await user.type(f"f{word}")
        await user.sees("2 found", "archived 2.2 command", f"[b]{word}-flag", "#2 answer …", f"{word}-verdict is in.")
        await user.press("escape")
        await user.type(f"f{word[::-1].upper()}.txt")
        await user.sees(f"2.2 path {word[::-1]}.txt")
        await user.press("enter")
        await user.sees("1 bash true", "Step 2.2", "(archived)")


def test_the_likeliest_session_is_read_first_and_guarded_content_never(dsh, workspace):
    (workspace / ".gitignore").write_text("*.env\n")
    (workspace / "old.env").write_text("KEY=secret-read\n")
    session = dsh.session(workspace)
    script = read("old.env"), write("new.env", "secret-written"), bash("echo secret-echoed >> old.env")
    public = bash("echo public > Übung_1.txt; touch Übungx1.txt")
    dsh.turn(session, "Rotate the keys", *script, public, Say("Revocation succeeded. 旧的密钥已失效。"))
    later = dsh.session(workspace)
    dsh.turn(later, "Something else")
    sessions = [dsh.listed(later), dsh.listed(session)]
    with closing(Context(dsh.home)) as context:
        until(lambda: ("path", "1.4", "Übung_1.txt") in hits(context, sessions, "üBUNG_1"))
        first = next(Search(context, sessions, str(workspace)).run("new.env"))
        assert (first.searched, [hit.text for hit in first.hits]) == (1, ["new.env"])
        for query in ("succeed REVOCATION", "密钥"):  # The searches above have read this answer before.
            first = next(Search(context, sessions, str(workspace)).run(query))
            assert (first.searched, [hit.kind for hit in first.hits]) == (1, ["answer"])
        assert [kind for kind, *_ in hits(context, sessions, "vocation")] == ["answer"]
        assert hits(context, sessions, "secret") == []
        assert hits(context, sessions, "old.env") == [("path", "1.3", "old.env")]
        assert [kind for kind, *_ in hits(context, sessions, "echo public")] == ["command"]
        *_, found = Search(context, [sessions[0]._replace(id="gone"), *sessions], "").run("rotate")
        assert (found.unreadable, len(found.hits)) == (1, 1)
