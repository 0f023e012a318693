"""How much is saved of what git ignores. Files outside the workspace have the same limits."""

from typing import NamedTuple

MAX_FILE_BYTES = 16 << 20
MAX_FILES = 5_000
MAX_BYTES = 256 << 20


class Usage(NamedTuple):
    files: int = 0
    size: int = 0
    largest: int = 0

    def plus(self, other: "Usage") -> "Usage":
        return Usage(self.files + other.files, self.size + other.size, max(self.largest, other.largest))

    @property
    def share(self) -> float:
        """This is the part of the tighter limit that it takes."""
        return max(self.files / MAX_FILES, self.size / MAX_BYTES)

    @property
    def fits(self) -> bool:
        return self.share <= 1 and self.largest <= MAX_FILE_BYTES


def of_file(size: int) -> Usage:
    return Usage(1, size, size)
