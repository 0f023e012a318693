"""Real mounts for tests, which need root on Linux."""

import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.support.programs import program


class Mounts:
    def __init__(self, scratch):
        self._scratch, self._points = scratch, []

    def tmpfs(self, point, *options):
        self._mount(point, "mount", "-t", "tmpfs", *options, "tmpfs")

    def bind(self, source, point, *options):
        self._mount(point, "mount", "--bind", *options, source, is_file=source.is_file())

    def fuse(self, source, point):
        self._mount(point, program("bindfs"), "-o", "attr_timeout=0,entry_timeout=0", source)

    def disk(self, point, inode_size=128):
        """It is the same ext4 disk each time. Inodes of 128 bytes have room only for whole seconds."""
        image = self._scratch / "disk.img"
        if not image.exists():
            subprocess.run(
                [program("mkfs.ext4"), "-q", "-I", str(inode_size), image, "4M"], check=True, capture_output=True
            )
        self._mount(point, "mount", "-o", "loop", image)

    def unmount(self, point):
        self._points.remove(point)
        subprocess.run(["umount", "--lazy", point], check=True)

    def unmount_all(self):
        for point in self._points[::-1]:
            self.unmount(point)

    def _mount(self, point, *command, is_file=False):
        point.touch() if is_file else point.mkdir(parents=True, exist_ok=True)
        result = subprocess.run([*command, point], capture_output=True, text=True)
        if result.returncode:
            pytest.skip(f"cannot mount here: {result.stderr.strip()}")
        self._points.append(point)


@contextmanager
def mounting(scratch):
    if sys.platform != "linux" or os.geteuid() != 0:
        pytest.skip("mounting needs root on Linux")
    mounts = Mounts(scratch)
    try:
        yield mounts
    finally:
        mounts.unmount_all()
