"""Reads files into packs, on several cores when there is much to read."""

import marshal
import os
import stat
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from recall_tui.snapshots.model import Progress, no_progress
from recall_tui.snapshots.pack import BLOB, PackWriter, hasher
from recall_tui.snapshots.stamps import Stamp, stamp_of

Job = tuple[bytes, int, bytes]  # absolute path, size, the id that the store has for it already
Result = tuple[Stamp, bytes] | None  # None if it could not be read

CHUNK = 1 << 20
# Never through a link, and never waiting on a pipe that has taken the file's place.
_FLAGS = os.O_RDONLY | sum(getattr(os, name, 0) for name in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))
_FILE_COST = 8_000  # opening a file takes about as long as packing this many bytes
_WORKER_COST = 16_000_000  # and so does starting a worker
_MAX_WORKERS = 7


class _Unreadable(Exception):
    """Tells a failed read, which skips one file, from a failed write, which fails the snapshot."""


def read_all(jobs: list[Job], pack: PackWriter, progress: Progress = no_progress) -> list[Result]:
    own, *others = _share_out(jobs)
    if not others:
        return _read_share(own, pack, progress, len(jobs))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(len(others)) as waiting:
        shares = [waiting.submit(_read_in_worker, share, pack.folder) for share in others]
        results = _read_share(own, pack, progress, len(jobs))
        for share in shares:
            results += share.result()
    return results


def content_id(path: bytes) -> bytes | None:
    """The object id of the file or link at `path`; None for anything else."""
    try:
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            digest = hasher(len(target := os.readlink(path)))
            digest.update(target)
        elif stat.S_ISREG(status.st_mode):
            digest = hasher(status.st_size)
            with open(os.open(path, _FLAGS), "rb", buffering=0) as file:
                while chunk := file.read(CHUNK):
                    digest.update(chunk)
        else:
            return None
    except OSError:
        return None
    return digest.digest()


def _share_out(jobs: list[Job]) -> list[list[Job]]:
    """Consecutive shares of equal cost. The first is ours, and larger by the time that the others take to start."""
    total = sum(job[1] for job in jobs) + _FILE_COST * len(jobs)
    if total < 2 * _WORKER_COST:
        return [jobs]
    cores = os.cpu_count() or 1
    if sys.platform == "linux":
        cores = len(os.sched_getaffinity(0))
    count = min(cores, _MAX_WORKERS + 1, total // _WORKER_COST)
    each = (total - _WORKER_COST) // count + 1
    shares: list[list[Job]] = [[] for _ in range(count)]
    spent = -_WORKER_COST
    for job in jobs:
        shares[max(spent, 0) // each].append(job)
        spent += job[1] + _FILE_COST
    return [share for share in shares if share]


def _read_share(jobs: list[Job], pack: PackWriter, progress: Progress, total: int) -> list[Result]:
    results = []
    for done, (path, _, stored) in enumerate(jobs, 1):
        results.append(_read(path, stored, pack))
        if not done % 512:
            progress(done * total // len(jobs), total)
    return results


def _read_in_worker(jobs: list[Job], folder: Path) -> list[Result]:
    worker = subprocess.run(
        [sys.executable, "-P", "-m", __name__, folder],
        input=marshal.dumps(jobs),
        capture_output=True,
        start_new_session=True,
    )
    if worker.returncode:
        raise OSError(worker.stderr.decode(errors="replace").strip().rpartition("\n")[2] or "a reader was killed")
    results: list[Result] = marshal.loads(worker.stdout)
    return results


def _read(path: bytes, stored: bytes, pack: PackWriter) -> Result:
    try:
        descriptor = os.open(path, _FLAGS)
    except OSError:
        return read_link(path, stored, pack)
    try:
        for _ in range(3):  # it may shrink while we read
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                return None
            stamp, chunks = stamp_of(status), _chunks(descriptor, status.st_size)
            if status.st_size <= CHUNK:
                return stamp, pack.add(BLOB, b"".join(chunks), stored)
            if oid := pack.add_stream(status.st_size, chunks, stored):
                return stamp, oid
            os.lseek(descriptor, 0, os.SEEK_SET)
    except _Unreadable:
        pass
    finally:
        os.close(descriptor)
    return None


def read_link(path: bytes, stored: bytes, pack: PackWriter) -> Result:
    try:
        stamp, target = stamp_of(os.lstat(path)), os.readlink(path)
    except OSError:
        return None
    return stamp, pack.add(BLOB, target, stored)


def _chunks(descriptor: int, size: int) -> Iterator[bytes]:
    try:
        while size and (chunk := os.read(descriptor, min(size, CHUNK))):
            size -= len(chunk)
            yield chunk
    except OSError as error:
        raise _Unreadable from error


if __name__ == "__main__":
    with PackWriter(Path(sys.argv[1])) as own_pack:
        share = marshal.loads(sys.stdin.buffer.read())
        reply = marshal.dumps(_read_share(share, own_pack, no_progress, len(share)))
    sys.stdout.buffer.write(reply)
