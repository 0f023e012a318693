"""Plays a script on the product and on the model, and compares them.

A script is a list of actions such as `("send", 0)`: a method of `Story` and its arguments. Numbers pick a session, a
message and so on, and wrap around, so a script still plays when lines are taken out of it. A new action needs a method
here and a line in `scripts.ACTIONS`.
"""

import itertools
import tempfile
from collections import Counter

from tests.attribution import model, texts
from tests.attribution.model import Moment, Session, Work
from tests.attribution.product import Product
from tests.restore import disk
from tests.restore.model import blob_ids
from tests.restore.project import Project

FILES = ["a.txt", "b.txt", "c.txt"]


class Disagreement(AssertionError):
    """The product did something that the model does not allow."""


def play(parent, script, *, story=None, watched=False):
    """Returns how often each thing of interest happened."""
    with tempfile.TemporaryDirectory(dir=parent) as scratch:
        project = Project(scratch, watched=watched)
        try:
            story = (story or Story)(project)
            for action, *arguments in [*script, ("audit",)]:
                getattr(story, action)(*arguments)
        finally:
            project.close()
    return story.counts


def pick(items, number):
    return items[number % len(items)] if items else None


class Story:
    def __init__(self, project):
        self.project, self.product, self.record = project, Product(project), model.Record()
        self.sessions, self.working, self.operations = [Session("one"), Session("two")], [], []
        self.numbers, self.counts, self.muted = itertools.count(), Counter(), False
        project.put({path: self._new_text() for path in FILES[:2]})

    # These actions change files. As in the docs, who did it follows from who is at work.

    def edit(self, path, section, lines=1, binary=False):
        item = self.project.read().get(path) or self._new_text()
        sections = texts.split(item)
        sections[section] = b"".join(self._new_line() for _ in range(lines)) + (b"\0\n" if binary else b"")
        self.project.put({path: texts.join(sections, item.mode)})

    def remove(self, path):
        self.project.put({path: None})

    def chmod(self, path):
        if item := self.project.read().get(path):
            self.project.put({path: disk.file(item.data, item.mode ^ 0o111)})

    # These actions are DSH's. A snapshot's `fate` is "exact", "late" or "failed", or "lost" at the end of a turn.

    def send(self, who, fate="exact"):
        """The message starts a turn, or is steered into the one that is running."""
        session = pick(self.sessions, who)
        if turn := next((work for work in self.working if work.kind == "turn" and work.session is session), None):
            self.counts["steered"] += 1
        else:
            self._start(turn := Work("turn", session))
        message = self._moment("message", session, fate, message=f"message-{next(self.numbers)}")
        session.messages.append(message)
        turn.messages.append(message)

    def delegate(self, which, fate="exact", kind="subagent"):
        if turn := pick([work for work in self.working if work.kind == "turn"], which):
            self._start(Work(kind, turn.session, parent=turn), fate)

    def end(self, which, fate="exact"):
        if work := pick(self.working, which):
            self.working.remove(work)
            work.end_lost = fate == "lost"
            self._moment("turn-end", work.session, "unseen" if work.kind == "job" else fate, turn=work.name)

    def rest(self, *spared):
        """All work ends, except that of these kinds."""
        for work in [work for work in reversed(self.working) if work.kind not in spared]:
            self.end(self.working.index(work))

    def mute(self):
        """From now on the bridge cannot publish who is at work, and only the snapshots tell."""
        self.product.publish([])
        self.muted = True

    def fork_in_dsh(self, who, which):
        """The fork gets the conversation up to the end of a turn. Nobody tells the product."""
        parent = pick(self.sessions, who)
        whole = [work for work in parent.past if work.messages and work.messages[-1] in parent.messages]
        if last := pick([turn for turn in whole if turn not in self.working], which):
            messages = parent.messages[: parent.messages.index(last.messages[-1]) + 1]
            past = parent.past[: parent.past.index(last) + 1]
            past += [work for work in parent.past if work.parent is last]
            self.sessions.append(Session(self._new_name(), messages, past, family=parent.family))
            self.counts["fork in DSH"] += 1

    # These actions are the user's.

    def snapshot(self):
        self._moment("manual", Session(""), "exact")

    def delete(self, which):
        ours = [m for m in self.record.moments if m.stored and m.snapshot]
        if len(ours) > 1:
            moment = pick(ours, which)
            self.product.delete(moment.snapshot)
            moment.stored = False
            self.counts["deleted"] += 1

    def restart(self):
        self.project.close()

    def recall(self, who, which, outside, scope="both"):
        self.rest()
        session = pick(self.sessions, who)
        if target := pick([moment for moment in session.messages if moment.stored], which):
            proposal, plan = self._preview(session, target, outside)
            fork = None
            if scope != "files":
                messages = session.messages[: session.messages.index(target)]
                fork = Session(self._new_name(), messages, [], session.conversation, session.family)
                self.sessions.append(fork)
            self._perform(proposal, None if scope == "chat" else plan, session, fork)
            self.counts[f"recall {outside}"] += 1

    def undo(self, which, outside, scope="both"):
        self.rest()
        if self.operations:
            name, source, destination, before, after = pick(self.operations, which)
            proposal = self.product.propose_undo(name, outside)
            plan = self._compare(proposal, [model.undo(before, after, self.project.read(), outside == "keep")], "undo")
            returns = destination is not None and scope == "both"
            self._perform(proposal, plan, destination or source, source if returns else None)
            self.counts[f"undo {outside}"] += 1

    def audit(self):
        """Previews every message of every session both ways, which costs far less than recalling it."""
        self.rest()
        for session in self.sessions:
            for target, outside in itertools.product(session.messages, ["revert", "keep"]):
                if target.stored:
                    self._preview(session, target, outside)

    def _preview(self, session, target, outside):
        messages = [moment.message for moment in session.messages]
        proposal = self.product.propose_recall(session.name, messages, target.message, outside)
        plans = self.record.recalls(session, target, self.project.read(), outside == "keep")
        what = f"message {messages.index(target.message)} of session {self.sessions.index(session)} with {outside}"
        return proposal, self._compare(proposal, plans, what)

    def _compare(self, proposal, plans, what):
        shown, allowed = self.product.manifest(proposal), []
        for plan in plans:
            allowed.append(({p: (_identity(new), flag) for p, (new, flag) in plan.changes.items()}, plan.left))
            if allowed[-1] == shown:
                self._count(plan)
                return plan
        raise Disagreement(f"For {what}, the product shows\n  {shown}\nand the model\n  {allowed[0]}")

    def _count(self, plan):
        known = {item for moment in self.record.moments for item in moment.files.values()} | {None}
        self.counts["previews"] += 1
        self.counts.update(plan.left.values())
        for version, outside in plan.changes.values():
            self.counts["merged" if version not in known else "outside" if outside else "own"] += 1

    def _perform(self, proposal, plan, source, destination):
        """With no plan, only the conversation moves."""
        before = self.project.read()
        name = self.product.perform(proposal, destination.name if destination else "", files=plan is not None)
        after, expected = self.project.read(), model.applied(plan, before) if plan else before
        if after != expected:
            raise Disagreement(f"The files are\n  {after}\nand should be\n  {expected}")
        if plan:
            self.record.moments += [Moment(before, (Work("operation", source),)), Moment(after, ())]
            self.operations.append((name, source, destination, before, after))
        if destination:  # It takes over the turns that were recalled as well.
            destination.past += [work for work in source.past if work not in destination.past]

    def _start(self, work, fate="exact"):
        work.name = f"{work.session.name}:{next(self.numbers)}"
        self.working.append(work)
        work.session.past.append(work)
        self.counts[work.kind] += 1
        self.counts["overlap"] += any(other.session is not work.session for other in self.working)
        self._moment("turn-start", work.session, "unseen" if work.kind == "job" else fate, turn=work.name)

    def _moment(self, event, session, fate, **fields):
        """A moment that is "unseen" never gets a snapshot, such as the start of a background job."""
        if not self.muted:
            self.product.publish([(work.kind, work.session.name) for work in self.working])
        moment = Moment(self.project.read(), tuple(self.working), message=fields.get("message", ""))
        moment.stored, moment.punctual = fate in ("exact", "late"), fate in ("exact", "lost", "unseen")
        if moment.stored:
            moment.snapshot = self.product.capture(event, session.name, late=fate == "late", **fields)
        elif fate == "failed":
            self.product.fail_to_capture(event, session.name, **fields)
        self.record.moments.append(moment)
        self.counts[fate] += 1
        return moment

    def _new_name(self):
        return f"fork-{len(self.sessions)}"

    def _new_line(self):
        return b"line %d\n" % next(self.numbers)

    def _new_text(self):
        return texts.join([self._new_line() for _ in range(texts.SECTIONS)])


def _identity(item):
    return item and (item.mode, blob_ids({"": item})[""])
