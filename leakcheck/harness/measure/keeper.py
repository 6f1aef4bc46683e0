"""The process between leakcheck and the user's interpreter, which ends everything that a run started.

    python keeper.py FOLDER TIMEOUT PYTHON

Each line on standard input asks for a run, and is answered with its exit status as JSON: null after a timeout. The
input ends when leakcheck does, however it was killed. This file runs as a script, on the standard library alone.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread

_SERVE = "import _leakcheck_child.server as server; server.serve()"
_SET_CHILD_SUBREAPER = 36


class _Server:
    """The user's interpreter. On Linux it serves one run after another."""

    def __init__(self, python: str) -> None:
        self.process = subprocess.Popen(
            [python, "-c", _SERVE], bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )
        self.statuses: SimpleQueue[int | None] = SimpleQueue()
        Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self.process.stdout
        for line in self.process.stdout:
            # Start-up code of the user's own may have printed something first.
            if found := line.partition(b"leakcheck status ")[2]:
                self.statuses.put(int(found))
        self.statuses.put(self.process.wait())

    def run(self, timeout: float) -> int | None:
        assert self.process.stdin
        with suppress(OSError):  # If it has died, its exit status says so.
            self.process.stdin.write(b"\n")
        with suppress(Empty):
            return self.statuses.get(timeout=timeout)
        return None

    def stop(self) -> None:
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(self.process.pid)], capture_output=True)
        else:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


class _Keeper:
    def __init__(self) -> None:
        self._server: _Server | None = None
        self._requests: SimpleQueue[bool] = SimpleQueue()
        self._is_wanted = True

    def _listen(self) -> None:
        while os.read(0, 1):
            self._requests.put(True)
        self._is_wanted = False
        self._requests.put(False)
        if server := self._server:
            server.statuses.put(None)

    def serve(self, python: str, timeout: float) -> None:
        Thread(target=self._listen, daemon=True).start()
        try:
            while self._requests.get():
                self._server = server = self._server or _Server(python)
                status = server.run(timeout) if self._is_wanted else None
                self._clear(keep_server=status == 0 and server.process.returncode is None)
                os.write(1, json.dumps(status).encode() + b"\n")
        finally:
            self._clear(keep_server=False)

    def _clear(self, keep_server: bool) -> None:
        if self._server and not keep_server:
            self._server.stop()
            self._server = None
        # Killing an orphan makes its own children ours, whatever session they have moved to.
        while orphans := _children() - {self._server and self._server.process.pid}:
            for orphan in orphans:
                os.kill(orphan, signal.SIGKILL)
                os.waitpid(orphan, 0)


def _children() -> set[int]:
    found = set()
    for name in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else ()):
        with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as status:
            if int(status.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.add(int(name))
    return found


def main(folder: str, timeout: str, python: str) -> None:
    if sys.platform == "linux":
        from ctypes import CDLL, c_long

        CDLL(None).prctl(_SET_CHILD_SUBREAPER, *map(c_long, (1, 0, 0, 0)))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(BrokenPipeError):
        _Keeper().serve(python, float(timeout))
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
