"""Remembers which words each session had when a search last read it, so that the next one knows where to look first.

A session's file has a short hash of the start of each word, and no text. It only orders the sessions and never rules
one out, so a file that is stale, damaged or missing costs nothing but time.
"""

import hashlib
import re
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property

from recall_tui.locations import Home

# A word is known by its first six letters, so it is found while it is being typed. CJK text is known by its pairs.
_TOKENS = re.compile(r"([^\W\u2e80-\ud7ff]{1,6})[^\W\u2e80-\ud7ff]*|(?=([\u2e80-\ud7ff]{2}))")
_HASH_BYTES = 3


class SearchHints:
    def __init__(self, home: Home, sessions: Iterable[str]) -> None:
        self._home, self._folder = home, home.root / "search"
        self._names = {session: hashlib.sha256(ascii(session).encode()).hexdigest()[:32] for session in sessions}

    def likely_sessions(self, words: Sequence[str]) -> set[str]:
        wanted, stored = _hashes(" ".join(words)), self._stored
        return {session for session, name in self._names.items() if all(h in stored.get(name, b"") for h in wanted)}

    def note(self, session: str, texts: Iterable[str]) -> None:
        name, hashes = self._names[session], b"".join(sorted(_hashes("\n".join(texts).casefold())))
        if hashes != self._stored.get(name, b""):
            self._stored[name] = hashes
            with suppress(OSError):
                (self._home.make(self._folder) / name).write_bytes(hashes)

    @cached_property
    def _stored(self) -> dict[str, bytes]:
        """It also removes the files of sessions that are gone."""
        stored, names = {}, set(self._names.values())
        with suppress(OSError):
            for path in self._folder.iterdir():
                if path.name in names:
                    stored[path.name] = path.read_bytes()
                else:
                    path.unlink()
        return stored


def _hashes(text: str) -> set[bytes]:
    tokens = {word or pair for word, pair in _TOKENS.findall(text)}
    return {zlib.crc32(token.encode()).to_bytes(4, "big")[:_HASH_BYTES] for token in tokens}
