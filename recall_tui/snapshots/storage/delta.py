"""Describes one version of a large file by another, as the delta that gitformat-pack(5) defines.

git's own search needs five times a file's size in memory. This one holds only the base. It follows the two versions
for as long as they agree, and after a difference looks for the place where they agree again.
"""

from collections.abc import Iterable, Iterator

_PROBE = 128  # So many equal bytes count as agreement.
_NEAR = 1 << 15  # The base is searched this far to either side of the expected place.
_FAR_FROM = 1 << 12  # A difference must be this long before all of the base is searched.
_FAR_SEARCHES = 64
_MAX_COPIES = 100_000  # This and the searches bound the time that a hopeless pair takes.
_LONGEST_COPY, _LONGEST_INSERT = 0xFFFFFF, 127


def encode(base: bytes | bytearray, size: int, pieces: Iterable[bytes]) -> bytearray | None:
    """`pieces` come to `size` bytes. Returns None if the two versions have less than half in common."""
    delta, matcher, copies = bytearray(_number(len(base)) + _number(size)), _Matcher(base), 0
    for piece in pieces:
        for new, offset, length in matcher.split(piece):
            copies += 1
            if len(delta) + len(new) > size // 2 or copies > _MAX_COPIES:
                return None
            for start in range(0, len(new), _LONGEST_INSERT):
                part = new[start : start + _LONGEST_INSERT]
                delta.append(len(part))
                delta += part
            for start in range(0, length, _LONGEST_COPY):
                delta.append(0xFF)  # All four bytes of the offset follow, and all three of the length.
                delta += (offset + start).to_bytes(4, "little")
                delta += min(length - start, _LONGEST_COPY).to_bytes(3, "little")
    return delta


class _Matcher:
    def __init__(self, base: bytes | bytearray) -> None:
        self._base = base
        self._expected = 0  # The next byte is probably at this offset in the base.
        self._far_searches = _FAR_SEARCHES

    def split(self, piece: bytes) -> Iterator[tuple[memoryview, int, int]]:
        """Yields bytes that are new, each with the offset and length of the base's bytes that come after them."""
        rest = memoryview(piece)
        while rest:
            gap, offset, is_far = self._find(rest)
            if offset < 0:
                self._expected += len(rest)
                yield rest, 0, 0
                return
            back = self._agreement(rest[:gap], offset, backwards=True)
            length = self._agreement(rest[gap:], offset, backwards=False)
            yield rest[: gap - back], offset - back, back + length
            # A short match far away is chance, as in a run of zeros.
            self._expected = (self._expected + gap if is_far and length < _FAR_FROM else offset) + length
            rest = rest[gap + length :]

    def _find(self, rest: memoryview) -> tuple[int, int, bool]:
        """Returns how far into `rest` agreement was found, and its offset in the base, which is -1 if there is none."""
        base, gap = self._base, 0
        while gap + _PROBE <= len(rest):
            probe, expected = rest[gap : gap + _PROBE], self._expected + gap
            if base.startswith(probe, expected):
                return gap, expected, False
            if gap >= _PROBE and (offset := base.find(probe, max(expected - _NEAR, 0), expected + _NEAR)) >= 0:
                return gap, offset, False
            if gap >= _FAR_FROM and self._far_searches:
                self._far_searches -= 1
                if (offset := base.find(probe)) >= 0:
                    return gap, offset, True
            gap = gap * 2 or 16
        return 0, -1, False

    def _agreement(self, data: memoryview, offset: int, *, backwards: bool) -> int:
        """Counts the bytes at the start of `data` that the base has from `offset` on, or those at its end before it."""
        limit = min(len(data), offset if backwards else len(self._base) - offset)
        equal, step, growing = 0, _PROBE, True
        while step:
            reach = equal + step
            if reach > limit:
                agrees = False
            elif backwards:
                agrees = self._base.startswith(data[len(data) - reach : len(data) - equal], offset - reach)
            else:
                agrees = self._base.startswith(data[equal:reach], offset + equal)
            equal, growing = reach if agrees else equal, growing and agrees
            step = step * 2 if growing else step // 2
        return equal


def _number(value: int) -> bytes:
    digits = [value >> shift & 127 | 128 for shift in range(0, max(value.bit_length(), 1), 7)]
    return bytes([*digits[:-1], digits[-1] & 127])
