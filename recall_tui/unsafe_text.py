"""Names and messages are other people's text, so no control character of theirs may reach the terminal."""

import re

# Control characters, separators and direction overrides move the cursor, and a lone surrogate cannot be encoded.
# A tab is not among them, because the TUI expands it.
UNSAFE = "\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_UNSAFE = re.compile(f"[{UNSAFE}]")


def masked(text: str) -> str:
    """Replace each unsafe character with one visible character, so that columns and cursors keep their positions."""
    return _UNSAFE.sub(lambda found: chr(0x2400 + ord(found[0])) if found[0] < " " else "\ufffd", text)


def escaped(text: str) -> str:
    """Write each unsafe character and each tab as its escape sequence, so that the output tells which one it was."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text).replace("\t", "\\t")
