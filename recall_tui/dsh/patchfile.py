"""Adds the bridge's row to DSH's patch file and takes it out again, without touching any other character.

The row goes first: there it cannot become part of a last block scalar, and the user's patches can address it.
"""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from recall_tui.errors import Refused

PACKAGE = "recall-tui-bridge"
ENTRY = json.dumps({"insert": [{"id": PACKAGE, "name": PACKAGE}]})
BOM = "\ufeff"

# The row's comment remembers what to go back to, since DSH boots with no file but not with an empty one.
ADDED = "# added by `recall-tui install`"
ADDED_TO_EMPTY = f"{ADDED} to a file with no list"
ADDED_WITH_FILE = f"{ADDED}, as was this file"


class Token(NamedTuple):
    kind: str  # This is the token's character if it has one, such as "[" or "-".
    start: int
    end: int
    column: int


class PatchFile(NamedTuple):
    path: Path
    text: str | None  # It is None if there is no file.

    @classmethod
    def read(cls, path: Path) -> "PatchFile":
        try:
            return cls(path, path.read_bytes().decode())
        except FileNotFoundError:
            return cls(path, None)
        except UnicodeDecodeError:
            raise Refused(
                "{path} is not UTF-8 text.", "Save it again with the encoding UTF-8.", path=str(path)
            ) from None

    def has_bridge(self) -> bool:
        return PACKAGE in (self.text or "") and any(_bridge_rows(entry) for entry in self._entries())

    def with_bridge(self) -> "PatchFile":
        if self.has_bridge():
            return self
        text, patches = self.text or "", self._list()
        if patches is not None and patches.flow_style:
            at = next(token for token in _tokens(text) if token.kind == "[").end
            addition = f"{ENTRY}, " if patches.value else ENTRY
        else:
            at, indent = _place_for_line(text)
            comment = ADDED if patches is not None else ADDED_WITH_FILE if self.text is None else ADDED_TO_EMPTY
            line = f"{' ' * indent}- {ENTRY}  {comment}"
            addition = line + self._newline() if _line_start(text, at) == at else self._newline() + line
        changed = self._replace(text=text[:at] + addition + text[at:])
        if not self._differs_by_one_entry(changed):
            raise Refused(
                "Cannot add the bridge to {path} without changing what it says.",
                "Add this entry to its list yourself, then run `recall-tui install` again: {entry}",
                path=str(self.path),
                entry=ENTRY,
            )
        return changed

    def without_bridge(self) -> "PatchFile":
        if self.text is None or not self.has_bridge():
            return self
        entry = next(entry for entry in self._entries() if _bridge_rows(entry))
        start, end = _extent(self.text, entry)
        removed, rest = self.text[start:end].rstrip(), self.text[:start] + self.text[end:]
        changed = self._replace(text=rest)
        if len(_inserted_rows(entry)) > 1 or len(entry.value) > 1 or not changed._differs_by_one_entry(self):
            raise Refused(
                "Cannot take the bridge out of {path} without changing what else it says.",
                "Remove the row {name} yourself, then run `recall-tui uninstall` again.",
                path=str(self.path),
                name=PACKAGE,
            )
        if changed._list() is not None or removed.endswith(ADDED_TO_EMPTY):
            return changed.without_bridge()
        if removed.endswith(ADDED_WITH_FILE) and not rest.strip():
            return self._replace(text=None)
        gap = "" if _line_start(rest, start) == start else self._newline()
        return self._replace(text=f"{rest[:start]}{gap}[]{self._newline()}{rest[start:]}")

    def _newline(self) -> str:
        return "\r\n" if "\r\n" in (self.text or "") else "\n"

    def _list(self) -> yaml.SequenceNode | None:
        try:
            document = yaml.compose(_scannable(self.text or ""), yaml.SafeLoader)
        except yaml.YAMLError as error:
            raise Refused(
                "{path} is not valid YAML: {cause}.",
                "Correct it, then try again.",
                path=str(self.path),
                cause=" ".join(str(error).replace('in "<unicode string>", ', "at ").split()),
            ) from error
        if isinstance(document, yaml.SequenceNode):
            return document
        if document is None or document.start_mark.index == document.end_mark.index:
            return None
        raise Refused("{path} is not a list of patches.", "Correct it, then try again.", path=str(self.path))

    def _entries(self) -> list[yaml.Node]:
        patches = self._list()
        return [] if patches is None else patches.value

    def _differs_by_one_entry(self, longer: "PatchFile") -> bool:
        """Check that `longer` says what this file says, and loads the bridge once more."""
        try:
            own, theirs = self._entries(), longer._entries()
        except Refused:
            return False
        added = next((entry for entry in theirs if _bridge_rows(entry)), None)
        others = [entry for entry in theirs if entry is not added]
        return added is not None and yaml.serialize_all(others) == yaml.serialize_all(own)


def _scannable(text: str) -> str:
    """DSH accepts tabs between tokens and PyYAML does not. Replace them with spaces, which keeps all positions."""
    return text.replace("\t", " ")


def _tokens(text: str) -> list[Token]:
    """Return the tokens that take up characters in the text."""
    scanned: Iterable[Any] = yaml.scan(_scannable(text), yaml.SafeLoader)
    return [
        Token(token.id, token.start_mark.index, token.end_mark.index, token.start_mark.column)
        for token in scanned
        if token.end_mark.index > token.start_mark.index
    ]


def _values(node: yaml.Node, key: str) -> list[yaml.Node]:
    return [value for name, value in node.value if name.value == key] if isinstance(node, yaml.MappingNode) else []


def _inserted_rows(entry: yaml.Node) -> list[yaml.Node]:
    return [row for rows in _values(entry, "insert") if isinstance(rows, yaml.SequenceNode) for row in rows.value]


def _bridge_rows(entry: yaml.Node) -> list[yaml.Node]:
    return [row for row in _inserted_rows(entry) if any(name.value == PACKAGE for name in _values(row, "name"))]


def _line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1 or int(text.startswith(BOM))


def _line_end(text: str, at: int) -> int:
    """Return the position after the line's break, or the end of the text."""
    return text.find("\n", at) + 1 or len(text)


def _place_for_line(text: str) -> tuple[int, int]:
    """Return the position and indent for a new first item of a block list."""
    for token in _tokens(text):
        if token.kind == "-":
            at = _line_start(text, token.start)
            while at > _line_start(text, 0) and text[_line_start(text, at - 1) : at].lstrip().startswith("#"):
                at = _line_start(text, at - 1)  # A comment stays with the item below it.
            return at, token.column
    marker = next((token for token in _tokens(text) if token.kind == "<document start>"), None)
    return (_line_end(text, marker.end) if marker else _line_start(text, 0)), 0


def _extent(text: str, entry: yaml.Node) -> tuple[int, int]:
    """Return the span that goes with a top-level entry: its lines in a block list, its comma in a flow list."""
    tokens = _tokens(text)
    before = [token for token in tokens if token.end <= entry.start_mark.index][-1]
    last = [token for token in tokens if token.end <= entry.end_mark.index][-1]
    if before.kind == "-":
        start, end = _line_start(text, before.start), _line_end(text, last.end)
        if not text[:end].endswith("\n"):
            start = len(text[:start].removesuffix("\n").removesuffix("\r"))
        return start, end
    start, end = entry.start_mark.index, last.end
    if comma := re.match(r"\s*, ?", text[end:]):
        return start, end + comma.end()
    if comma := re.search(r",\s*\Z", text[before.start : start]):
        return before.start + comma.start(), end
    return start, end
