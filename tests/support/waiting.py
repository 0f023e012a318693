"""Tests wait for a condition, never for a time."""

import asyncio
import time

TIMEOUT = 60


def until(condition, timeout=TIMEOUT):
    """Call `condition` until it returns something true, and return that."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still {value!r} after {timeout} s"
        time.sleep(0.02)
    return value


async def eventually(condition, timeout=TIMEOUT):
    """`until` for a test whose event loop has to keep running."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still {value!r} after {timeout} s"
        await asyncio.sleep(0.02)
    return value
