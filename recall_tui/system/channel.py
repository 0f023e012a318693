"""A channel between two processes of one user, which is found through a file. It is a socket or a named pipe."""

import sys

if sys.platform == "win32":
    from recall_tui.system.pipes import Connection, Listener, connect, is_dead
else:
    from recall_tui.system.sockets import Connection, Listener, connect, is_dead

__all__ = ["Connection", "Listener", "connect", "is_dead"]
