"""The system's table of mounts."""

import os
import re
import sys
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

# On any other, such as NFS, SMB, 9p or FUSE, a change can come from another machine, which has its own clock.
_LOCAL = {b"ext2", b"ext3", b"ext4", b"xfs", b"btrfs", b"zfs", b"f2fs", b"bcachefs", b"tmpfs", b"overlay"}
_LOCAL |= {b"apfs", b"hfs"}
_ESCAPE = re.compile(rb"\\([0-7]{3})")


class Mount(NamedTuple):
    point: bytes
    kind: bytes  # This is the type of file system.
    source: bytes
    root: bytes = b"/"  # A bind mount shows only this part of its file system.
    device: int | None = None

    @property
    def is_local(self) -> bool:
        return self.kind in _LOCAL


class MountTable:
    def __init__(self, mounts: list[Mount]) -> None:
        self._by_point = {mount.point: mount for mount in mounts}  # A later mount hides an earlier one.
        self.remote_devices = {mount.device for mount in mounts if not mount.is_local}

    def holding(self, path: bytes) -> Mount | None:
        path = os.path.normpath(path)
        while path not in self._by_point and path != os.path.dirname(path):
            path = os.path.dirname(path)
        return self._by_point.get(path)

    def below(self, prefix: bytes) -> dict[bytes, Mount]:
        """Returns the mounts in a folder, by their paths in it. `prefix` ends in a slash."""
        return {point[len(prefix) :]: mount for point, mount in self._by_point.items() if point.startswith(prefix)}


_latest: MountTable | None = None


def read_table() -> MountTable:
    global _latest
    if sys.platform == "linux":
        try:
            with open("/proc/self/mountinfo", "rb", buffering=0) as file:
                _latest = _parse(file.read())
        except OSError:  # A chroot may have no /proc.
            _latest = _parse(b"")
    elif sys.platform == "win32":  # A mounted folder is a junction there, which is never entered.
        _latest = _parse(b"")
    else:
        import psutil

        rows = [(p.mountpoint, p.fstype, p.device) for p in psutil.disk_partitions(all=True)]
        _latest = MountTable([Mount(os.fsencode(a), os.fsencode(b), os.fsencode(c)) for a, b, c in rows])
    return _latest


def latest_table() -> MountTable:
    """Every refresh reads the table, so this one is fresh enough for what is asked for each file."""
    return _latest or read_table()


def is_local(path: str) -> bool:
    real = os.path.realpath(path)
    if sys.platform == "win32":  # The real path of a mapped drive names its share.
        return not real.startswith("\\\\")
    mount = read_table().holding(os.fsencode(real))
    return mount is not None and mount.is_local


def volume_id(mount: Mount) -> bytes:
    """Tells one volume from another. It stays the same when the volume is mounted again, as device numbers do not."""
    file_system = 0
    if sys.platform != "win32":
        with suppress(OSError):
            file_system = os.statvfs(mount.point).f_fsid
    return b" ".join([mount.kind, b"%x" % file_system if file_system else mount.source, mount.root])


@lru_cache(maxsize=1)
def _parse(mountinfo: bytes) -> MountTable:
    """proc(5) describes the lines: `36 35 98:0 /root /point options… - kind source options`."""
    mounts: list[Mount] = []
    if sys.platform == "linux":
        for line in mountinfo.split(b"\n")[:-1]:
            fields = [_ESCAPE.sub(lambda code: bytes([int(code[1], 8)]), field) for field in line.split(b" ")]
            kind, source = fields[fields.index(b"-", 6) + 1 :][:2]
            mounts.append(Mount(fields[4], kind, source, fields[3], os.makedev(*map(int, fields[2].split(b":")))))
    return MountTable(mounts)
