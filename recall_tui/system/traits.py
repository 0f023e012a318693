"""What this platform has, for code that needs no call of its own."""

import sys

HAS_INOTIFY = sys.platform == "linux"
HAS_BIND_MOUNTS = sys.platform == "linux"  # The table of mounts then tells every name that a folder has.
HAS_DRIVE_LETTERS = sys.platform == "win32"
HAS_HANG_UP = sys.platform != "win32"  # A process can outlive its terminal, and writes to it then fail.
LONGEST_PATH = 4096 if sys.platform == "linux" else 1024
