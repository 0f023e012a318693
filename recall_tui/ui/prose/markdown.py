"""Markdown as lines of toned text. Links, images, HTML and entities are not parsed, so they show as written."""

from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from recall_tui.ui.prose.code import code_lines
from recall_tui.ui.prose.tables import table_lines
from recall_tui.ui.text import Line, Span, clean, flowed, paragraph, wrapped

DEEPEST = 20  # The parser drops what is nested deeper.
NARROWEST = 8
_PARSER = MarkdownIt("zero", {"maxNesting": DEEPEST}).enable(
    ["table", "code", "fence", "blockquote", "hr", "list", "heading", "lheading"]
)
_PARSER.enable(["newline", "escape", "backticks", "strikethrough", "emphasis"])
_TONES = {"strong": "strong", "em": "emphasis", "s": "struck"}


def markdown_lines(text: str, width: int) -> list[Line]:
    text = "\n".join(map(clean, text.replace("\r\n", "\n").split("\n")))
    tokens = _PARSER.parse(text)
    # Only the blocks become a tree, because emphasis can nest without limit.
    for token in tokens:
        token.meta, token.children = {"inline": token.children or []}, None
    deepest = max((token.level for token in tokens), default=0)
    if deepest >= DEEPEST - 1 or width - 2 * deepest < NARROWEST:
        return wrapped([paragraph(text)], width)
    return _blocks(SyntaxTreeNode(tokens).children, width)


def _blocks(nodes: Sequence[SyntaxTreeNode], width: int, *, tight: bool = False) -> list[Line]:
    lines: list[Line] = []
    for node in nodes:
        lines += [[]] * (bool(lines) and not tight) + _block(node, width)
    return lines


def _block(node: SyntaxTreeNode, width: int) -> list[Line]:
    match node.type:
        case "heading":
            marks = "#" * int(node.tag[1]) + " "
            return _led((marks, "muted"), _text(node, width - len(marks), "title"))
        case "fence" | "code_block":
            language = next(iter(node.info.split()), "")
            lines = code_lines(node.content.removesuffix("\n"), language, width - 2)
            return [[("│ ", "muted"), *line] for line in lines]
        case "blockquote":
            return [[("> ", "muted"), *line] for line in _blocks(node.children, width - 2) or [[]]]
        case "bullet_list" | "ordered_list":
            return list(_items(node, width))
        case "table":
            rows = [row.children for part in node.children for row in part.children]
            aligns = [str(cell.attrs.get("style", "")).removeprefix("text-align:") for cell in rows[0]]
            cells = [[_inline(cell, "strong" * (row is rows[0]))[0] for cell in row] for row in rows]
            return table_lines(cells, aligns, width)
        case "hr":
            return [[("─" * width, "muted")]]
    return _text(node, width)


def _items(node: SyntaxTreeNode, width: int) -> Iterator[Line]:
    tight = all(child.hidden for item in node.children for child in item.children if child.type == "paragraph")
    for index, item in enumerate(node.children):
        # An item keeps the number that it was written with, since the text may refer to it.
        mark = f"{item.info}{item.markup} " if node.type == "ordered_list" else "• "
        yield from [[]] * (index > 0 and not tight)
        yield from _led((mark, "info"), _blocks(item.children, width - len(mark), tight=tight) or [[]])


def _led(lead: Span, lines: list[Line]) -> list[Line]:
    return [[(" " * len(lead[0]), "") if index else lead, *line] for index, line in enumerate(lines)]


def _text(node: SyntaxTreeNode, width: int, tone: str = "") -> list[Line]:
    return [part for line in _inline(node, tone) for part in flowed(line, width)]


def _inline(node: SyntaxTreeNode, tone: str) -> list[Line]:
    """Line breaks are kept, as in any chat."""
    lines: list[Line] = [[]]
    tones = [tone]
    tokens: list[Token] = node.children[0].meta["inline"]
    for token in tokens:
        if token.type in ("softbreak", "hardbreak"):
            lines.append([])
        elif token.markup == "__":  # This is far more often `__init__.py` than bold text.
            lines[-1].append((token.markup, tones[-1]))
        elif token.nesting > 0:
            added = _TONES[token.tag]
            tones.append(tones[-1] if added in tones[-1] else f"{tones[-1]}+{added}")
        elif token.nesting < 0:
            tones.pop()
        elif token.type == "code_inline":  # The backticks stay, so that colour is not the only sign of code.
            lines[-1] += [("`", "muted"), (token.content, f"{tones[-1]}+type"), ("`", "muted")]
        else:
            lines[-1].append((token.content, tones[-1]))
    return lines
