"""Reads files while the scan is still finding them, on several cores when there is much to read."""

import pickle
import subprocess
import sys
import threading
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import IO, Self

from recall_tui.snapshots.capture.file_reader import Result, read_file
from recall_tui.snapshots.model import Progress
from recall_tui.snapshots.storage.pack import PackWriter
from recall_tui.system.processes import detached, usable_cores

Job = tuple[bytes, bytes]  # This is a file's absolute path, and the id that the store already has for it.

# A cost is the number of bytes that could be packed in the same time.
_FILE_COST = 6_000  # Opening a file costs this much.
_BATCH_COST = 1_000_000
_WORKER_COST = 6_000_000  # Starting a worker costs this much.
_MAX_WORKERS = 7


class ReadPool:
    """Threads would spend their time passing the GIL around, so each worker is a process with a pack of its own.

    The workers' packs are whole once this has been left without an error, and gone otherwise.
    """

    def __init__(self, pack: PackWriter) -> None:
        self._pack = pack
        self._batch: list[Job] = []
        self._cost = 0
        self._waiting: deque[tuple[list[Job], list[Result]]] = deque()
        self._results: list[list[Result]] = []
        self._workers: list[threading.Thread] = []
        self._changed = threading.Condition()
        self._done = self._total = 0  # These count files.
        self._ended = self._abandoned = False
        self._failure: OSError | None = None

    def add(self, job: Job, size: int) -> None:
        self._batch.append(job)
        self._cost += size + _FILE_COST
        if self._cost >= _BATCH_COST:
            self._queue_batch()
            backlog = len(self._waiting) * _BATCH_COST + size
            if backlog > _WORKER_COST * (len(self._workers) + 1) and len(self._waiting) > 1 and self._has_spare_core():
                self._workers.append(threading.Thread(target=self._run_worker))
                self._workers[-1].start()

    def results(self, progress: Progress) -> list[Result]:
        """Returns one result for each job, in order. This process reads too, until no batch is waiting."""
        if self._batch:
            self._queue_batch()
        with self._changed:
            self._ended = True
            self._changed.notify_all()
        while batch := self._take():
            self._finish(batch[1], _read_batch(batch[0], self._pack))
            if len(self._results) > 1:
                progress(self._done, self._total)
        with self._changed:
            self._changed.wait_for(lambda: self._done == self._total or self._failure)
        if self._failure:
            raise self._failure
        return [result for batch_results in self._results for result in batch_results]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._changed:
            self._ended, self._abandoned = True, failure is not None
            self._waiting.clear()
            self._changed.notify_all()
        for worker in self._workers:
            worker.join()
        if self._failure and failure is None:
            raise self._failure

    def _has_spare_core(self) -> bool:
        return len(self._workers) < min(usable_cores() - 1, _MAX_WORKERS)

    def _queue_batch(self) -> None:
        with self._changed:
            self._results.append([])
            self._waiting.append((self._batch, self._results[-1]))
            self._total += len(self._batch)
            self._changed.notify()
        self._batch, self._cost = [], 0

    def _take(self) -> tuple[list[Job], list[Result]] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._ended)
            return self._waiting.popleft() if self._waiting and not self._failure else None

    def _finish(self, slot: list[Result], results: list[Result]) -> None:
        with self._changed:
            slot += results
            self._done += len(results)
            self._changed.notify_all()

    def _run_worker(self) -> None:
        command = [sys.executable, "-P", "-m", __name__, str(self._pack.folder)]
        pipe = subprocess.PIPE
        try:
            worker = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, **detached())
            assert worker.stdin is not None and worker.stdout is not None
            with suppress(BrokenPipeError, EOFError, pickle.UnpicklingError):  # Its stderr explains more.
                pickle.load(worker.stdout)  # It takes no batch until it has started, so none waits for it.
                while batch := self._take():
                    _send(worker.stdin, batch[0])
                    self._finish(batch[1], pickle.load(worker.stdout))
                if not self._abandoned:
                    _send(worker.stdin, None)
            stderr = worker.communicate()[1].decode(errors="replace").strip()
            if worker.returncode:
                raise OSError(stderr.rpartition("\n")[2] or "a reader was killed")
        except OSError as error:
            with self._changed:
                self._failure = error
                self._changed.notify_all()


def _read_batch(jobs: list[Job], pack: PackWriter) -> list[Result]:
    return [read_file(path, stored, pack) for path, stored in jobs]


def _send(stream: IO[bytes], value: object) -> None:
    stream.write(pickle.dumps(value))
    stream.flush()


def _work(folder: Path) -> None:
    """If its input ends before it is told to finish, it leaves no pack."""
    with PackWriter(folder) as pack:
        _send(sys.stdout.buffer, None)
        while (jobs := pickle.load(sys.stdin.buffer)) is not None:
            _send(sys.stdout.buffer, _read_batch(jobs, pack))


if __name__ == "__main__":
    _work(Path(sys.argv[1]))
