"""Tells whether git tracks a path on the disk, however its index spells that path."""

from recall_tui.snapshots.user_repo import Repository, Spelling


class Tracked:
    def __init__(self, repository: Repository, spelling: Spelling) -> None:
        self._repository, self._spelling = repository, spelling
        self._listed = repository.tracked()
        self._keys = self._keys_of(self._listed)
        self._asked: dict[bytes, bytes] = {}  # Where a file can have several names, this maps those seen to its key.

    def __contains__(self, path: bytes) -> bool:
        if not any(self._spelling):
            return path in self._keys
        self._asked[path] = key = self._spelling.key(path)
        return key in self._keys

    def update(self) -> set[bytes]:
        """Catches up with the index. Returns the paths, as the disk spells them, whose answer may have changed."""
        if (listed := self._repository.tracked()) is self._listed:
            return set()
        before, self._listed, self._keys = self._keys, listed, self._keys_of(listed)
        changed = before ^ self._keys
        return {path for path, key in self._asked.items() if key in changed} if any(self._spelling) else changed

    def _keys_of(self, listed: set[bytes]) -> set[bytes]:
        return set(map(self._spelling.key, listed)) if any(self._spelling) else listed
