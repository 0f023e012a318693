"""Trying a message several ways: listing the attempts, comparing them, and switching between them."""

from recall_tui.demo.script import bash, write
from recall_tui.dsh import decoding
from recall_tui.recall import attempts, browse
from recall_tui.recall.context import Context
from tests.support.shell import Shell

FILES = [{"base.txt": "base", "way.txt": way, f"{way}.txt": way} for way in ("one", "two", "three")]


def attempt(rig, session, way):
    return rig.turn(session, f"Try {way}", bash(f"printf {way} | tee way.txt > {way}.txt")).id


def try_ways(rig, shell, *ways, options=()):
    """Returns the session and the message of each attempt."""
    sessions = [rig.session(shell.folder)]
    rig.turn(sessions[0], "Lay the base", write("base.txt", "base"))
    messages = [attempt(rig, sessions[0], ways[0])]
    for way in ways[1:]:
        sessions.append(shell.json("recall", messages[-1], "--yes", *options)["session"])
        messages.append(attempt(rig, sessions[-1], way))
    return sessions, messages


def listed(shell, target):
    return [(row["text"], row["current"]) for row in shell.json("attempts", target)["attempts"]]


def branch(rig, session, before):
    """Forks as DSH's Branch button does, at the end of the turn before that message."""
    return rig.client.fork(rig.client.cut_before(session, before))[0]


def test_a_branch_is_known_where_dsh_names_no_parent(dsh, shell, workspace, monkeypatch):
    [original], [message] = try_ways(dsh, shell, "one")
    other = attempt(dsh, fork := branch(dsh, original, message), "two")
    decode = decoding.session
    monkeypatch.setattr(decoding, "session", lambda *row: decode(*row)._replace(parent=None))
    context = Context(dsh.home)

    tries = attempts.tried_again(context, dsh.listed(fork), dsh.client.sessions())

    assert [(row.session, row.message) for row in tries[other].attempts] == [(original, message), (fork, other)]
    assert (list(tries), context.queries.lineage()[fork]) == ([other], original)
    context.close()


def test_the_lists_are_the_same_while_dsh_is_away_and_their_labels_go_with_the_snapshots(private_dsh, workspace):
    dsh, shell = private_dsh, Shell(private_dsh.home, workspace)
    sessions, messages = try_ways(dsh, shell, "one", "two", "three")
    dsh.client.rename(sessions[2], "A telling title")
    online = shell.json("attempts", messages[0])
    dsh.stop()
    context = Context(dsh.home)

    [(_, [row])] = browse.by_workspace(context, browse.recorded_sessions(context))
    assert (row.session.id, row.session.title, set(row.hidden)) == (sessions[2], "A telling title", set(sessions[:2]))
    shown = browse.recorded_transcript(context, row.session).messages
    assert [message.id for message in shown][1:] == messages[2:]
    assert shell.json("attempts", messages[0]) == online

    shell.run("store", "delete", messages[2], "--yes")
    assert listed(shell, messages[0])[2] == ("", True)
    context.close()
    shell.run("store", "delete", "--workspace", workspace, "--yes")
    stored = b"".join(path.read_bytes() for path in dsh.home.stores.rglob("*") if path.is_file())
    assert [text for text in (b"Lay the base", b"Try t", b"telling") if text in stored] == []
