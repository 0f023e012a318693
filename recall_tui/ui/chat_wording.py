"""Says what an operation does to the conversation."""

from recall_tui.language import tr
from recall_tui.recall.preview import Proposal


def chat_sentence(proposal: Proposal) -> str:
    if proposal.cut and proposal.cut.step:
        return f"{tr('A new session ends just before the step, and has an empty draft.')} {_original(proposal)}"
    if proposal.cut:
        return f"{tr('A new session ends just before this message, which goes into its draft.')} {_original(proposal)}"
    if not proposal.return_to:
        return tr("The conversation stays as it is.")
    switching, leaving = proposal.operation.kind == "switch", len(proposal.operation.archived)
    sentences = [
        tr("The chat goes on at the end of this attempt.") if switching else tr("The earlier session comes back.")
    ]
    if others := len(proposal.operation.revived[1:]):
        sentences.append(tr("Other sessions that come back: {count}.", count=others))
    if leaving == 1:
        sentences.append(tr("The session that took its place is archived."))
    elif leaving:
        sentences.append(tr("{count} other sessions of this conversation are archived.", count=leaving))
    return " ".join(sentences)


def _original(proposal: Proposal) -> str:
    archived = proposal.operation.archived
    if proposal.operation.session in archived:
        return tr("The original is archived.")
    if archived:
        return tr("The session that the conversation has gone on in is archived.")
    return tr("The original is left as it is.")
