"""What the confirmation says above its manifest, and the choices below it."""

from recall_tui.language import tr
from recall_tui.recall import wording
from recall_tui.recall.flow import Choices
from recall_tui.recall.proposal_view import ProposalView
from recall_tui.snapshots.model import GitChoice, OperationKind, Outside
from recall_tui.ui.keymap import key_for
from recall_tui.ui.text import Line, Span, padded, paragraph


def outcome(view: ProposalView) -> list[Line]:
    first, *rest = view.of_chat
    facts = [(tr("Files"), view.of_files), (tr("Chat"), wording.translate_notice(first))]
    facts += [("", wording.sentences(rest)), ("Git", view.of_git)]
    return [paragraph(text, lead=label(name)) for name, text in facts if text]


def label(text: str) -> Span:
    return padded(text, 9), "muted"


def scope_choice(choices: Choices, *, whole_turn_offered: bool) -> list[Line]:
    scopes = {f"scope_{scope}": text for scope, text in wording.scopes().items()}
    chosen = "whole_turn" if choices.whole_turn else f"scope_{choices.scope or 'both'}"
    whole_turn = _options("", {"whole_turn": tr("Files and chat, to the start of the turn")}, chosen)
    return [_options(tr("Scope"), scopes, chosen), *[whole_turn] * whole_turn_offered]


def original_choice(*, is_kept: bool) -> list[Line]:
    return [_options(tr("Original"), {"keep_original": tr("Keep it listed")}, "keep_original" * is_kept)]


def outside_choice(chosen: Outside | None, kind: OperationKind) -> list[Line]:
    options = {f"{choice}_outside": text for choice, text in wording.outside_options().items()}
    return [
        _options(tr("Outside"), options, f"{chosen}_outside"),
        paragraph(wording.outside_meaning(chosen, kind), "muted" if chosen else "warn", label("")),
    ]


def git_choice(view: ProposalView, chosen: GitChoice) -> list[Line]:
    is_open = "git" in view.offer.questions
    line = [label("Git"), (key_for("toggle_git"), "key")]
    line += [
        _option(text, is_chosen=choice == chosen and not is_open) for choice, text in wording.git_options().items()
    ]
    return [line, paragraph(view.moved_in_git, "warn" if is_open else "muted", label(""))]


def _option(text: str, *, is_chosen: bool) -> Span:
    return (f" ● {text} ", "chosen") if is_chosen else (f" ○ {text} ", "")


def _options(name: str, options: dict[str, str], chosen: str) -> Line:
    line = [label(name)]
    for action, text in options.items():
        option = _option(text, is_chosen=action == chosen)
        line += [(key_for(action), option[1] or "key"), option, ("  ", "")]
    return line
