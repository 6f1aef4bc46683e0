"""Run one function over many files in processes whose death costs only the file in hand."""

import gc
import multiprocessing
import signal
import sys
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, Generic, TypeVar

from leakcheck import process
from leakcheck.runner.outcome import Failure

T = TypeVar("T")

# Forking shares the parser and tables that are already loaded; macOS and Windows cannot do it safely.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"


def can_start_workers() -> bool:
    return not multiprocessing.current_process().daemon


def run_in_workers(
    function: Callable[[Path], T | Failure], files: Sequence[Path], count: int
) -> Generator[tuple[Path, T | Failure]]:
    """Yield each file's result as it comes. No process outlives the generator."""
    waiting = list(reversed(files))
    busy: dict[Any, _Worker[T]] = {}

    def hand_out(worker: "_Worker[T] | None") -> None:
        worker = worker or _Worker(function, list(busy))
        busy[worker.connection] = worker
        worker.give(waiting.pop())

    try:
        while waiting and len(busy) < count:
            hand_out(None)
        while busy:
            for connection in wait(list(busy)):
                worker = busy[connection]
                file, result = worker.file, worker.take()
                finished = isinstance(result, Failure) or not waiting
                if finished:
                    busy.pop(connection).stop()
                if waiting:
                    hand_out(None if finished else worker)
                yield file, result
    finally:
        for worker in busy.values():
            worker.stop()


class _Worker(Generic[T]):
    file: Path

    def __init__(self, function: Callable[[Path], T | Failure], siblings: list[Connection]) -> None:
        context: Any = multiprocessing.get_context(START_METHOD)
        self.connection, own_end = context.Pipe()
        inherited = [self.connection, *siblings] if START_METHOD == "fork" else []
        self._process = context.Process(target=_serve, args=(function, own_end, inherited), daemon=True)
        _hold_interrupts(True)  # Until the child has begun to ignore them.
        try:
            self._process.start()
        finally:
            own_end.close()
            _hold_interrupts(False)

    def give(self, file: Path) -> None:
        self.file = file
        with suppress(OSError):  # `take` reports the death.
            self.connection.send(file)

    def take(self) -> T | Failure:
        try:
            result: T | Failure = self.connection.recv()
        except (EOFError, OSError):
            self._process.join()
            status = self._process.exitcode
            cause = f"exit status {status}" if status >= 0 else signal.strsignal(-status)
            return Failure(f"the process analysing it died ({cause})")
        return result

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.connection.close()


def _hold_interrupts(held: bool) -> None:
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_BLOCK if held else signal.SIG_UNBLOCK, {signal.SIGINT})


def _serve(function: Callable[[Path], object], connection: Connection, inherited: list[Connection]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    for parents_end in inherited:
        parents_end.close()  # Or this process would not notice the parent's death.
    process.claim(as_worker=True)
    gc.freeze()
    with suppress(EOFError, OSError):
        while True:
            connection.send(function(connection.recv()))
            # While the parent picks the next file, and the last one's objects are still in the processor's cache.
            gc.collect()
            gc.freeze()
