"""What this platform has, for code that needs no call of its own."""

import sys

HAS_INOTIFY = sys.platform == "linux"
HAS_BIND_MOUNTS = sys.platform == "linux"  # The table of mounts then tells every name that a folder has.
HAS_DRIVE_LETTERS = sys.platform == "win32"
HAS_HANG_UP = sys.platform != "win32"  # A process can outlive its terminal, and writes to it then fail.
# What a process has open, has mapped or has as its current folder cannot be moved or removed.
PINS_OPEN_FILES = sys.platform == "win32"
# A write in place may move no timestamp until its program flushes or closes the file.
HAS_LATE_TIMESTAMPS = sys.platform == "win32"
HAS_PRECOMPOSING_GIT = sys.platform == "darwin"  # Elsewhere git passes over `core.precomposeUnicode`.
LONGEST_PATH = 4096 if sys.platform == "linux" else 1024
