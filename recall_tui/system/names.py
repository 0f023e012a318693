"""The names by which the system knows a path."""

import os
import sys
from typing import AnyStr

if sys.platform == "win32":
    _LITERAL, _LITERAL_SHARE = "\\\\?\\", "\\\\?\\UNC\\"

    def literal(path: AnyStr) -> AnyStr:
        """Returns an absolute path in the form that Windows takes as it is. In the usual form it finds nothing beyond
        260 characters, drops a name's last dots and spaces, and takes `nul` and `aux.c` for devices."""
        if isinstance(path, bytes):
            return os.fsencode(literal(os.fsdecode(path)))
        name = os.path.normpath(path)
        if name[1:3] == ":\\":
            return _LITERAL + name
        return _LITERAL_SHARE + name[2:] if name[:2] == "\\\\" and name[2:4] not in ("?\\", ".\\") else name

    def usual(path: str) -> str:
        """Takes back `literal`, for showing a path or comparing it."""
        return "\\\\" + path[len(_LITERAL_SHARE) :] if path.startswith(_LITERAL_SHARE) else path.removeprefix(_LITERAL)

else:
    literal = usual = os.fspath


if sys.platform == "darwin":

    def real_path(path: str) -> str:
        """Resolves links, and spells each folder as the disk does. `realpath` keeps the case that was typed."""
        import fcntl

        folder, rest = os.path.realpath(path), list[str]()
        while folder != "/":
            try:
                descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
                try:
                    spelt = fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024))
                finally:
                    os.close(descriptor)
                return os.path.join(os.fsdecode(spelt.partition(b"\0")[0]), *rest)
            except OSError:  # It is a file, or missing, or closed to us.
                folder, name = os.path.split(folder)
                rest.insert(0, name)
        return os.path.join(folder, *rest)

else:
    real_path = os.path.realpath
