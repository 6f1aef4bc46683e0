"""Start the user's interpreter, and have it run the program in a folder that is emptied between runs."""

import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

_STARTUP = Path(__file__).parent / "child" / "startup"
_SERVE = "import _leakcheck_child.server as server; server.serve()"
_LAST_OUTPUT = 2000

Event = dict[str, Any]


class Ending(NamedTuple):
    events: list[Event]
    status: int | None
    """None after a timeout; negative for a signal."""
    errors: str
    """The end of its standard error."""


class Interpreter:
    def __init__(self, python: str, working_folder: Path, scratch: Path, timeout: float) -> None:
        self._python, self._working_folder, self._folder, self._timeout = python, working_folder, scratch, timeout
        self._process: subprocess.Popen[bytes] | None = None
        self._reader = ThreadPoolExecutor(1)

    def run(self, settings: Mapping[str, Any]) -> Ending:
        self._reset(settings)
        process = self._process = self._process or self._start()
        assert process.stdin and process.stdout
        with suppress(OSError):  # If it has died, its exit status says so.
            process.stdin.write(b"\n")
        try:
            status: int | None = self._reader.submit(_status, process).result(self._timeout)
        except TimeoutError:
            status = None
        if status is None or process.returncode is not None:
            self.stop()
        events = (self._folder / "events.jsonl").read_bytes().split(b"\n")[:-1]
        with (self._folder / "errors").open("rb") as errors:
            errors.seek(max(0, errors.seek(0, os.SEEK_END) - _LAST_OUTPUT))
            return Ending([json.loads(event) for event in events], status, errors.read().decode(errors="replace"))

    def _reset(self, settings: Mapping[str, Any]) -> None:
        for name in ("files", "temporary"):
            if (self._folder / name).exists():
                # Its clean-up also removes what the program made read-only.
                with TemporaryDirectory(dir=self._folder, ignore_cleanup_errors=True) as discarded:
                    shutil.move(self._folder / name, discarded)
        (self._folder / "temporary").mkdir()
        (self._folder / "events.jsonl").write_bytes(b"")
        (self._folder / "errors").write_bytes(b"")
        (self._folder / "job.json").write_text(json.dumps(settings), encoding="utf-8")

    def _start(self) -> "subprocess.Popen[bytes]":
        temporary = str(self._folder / "temporary")
        environment = os.environ | dict.fromkeys(("TMPDIR", "TEMP", "TMP", "JOBLIB_TEMP_FOLDER"), temporary)
        environment |= {
            "LEAKCHECK_MEASURE_FOLDER": str(self._folder),
            "PYTHONPATH": os.pathsep.join(filter(None, [str(_STARTUP), os.environ.get("PYTHONPATH")])),
            "PYTHONDONTWRITEBYTECODE": "1",
            "MPLBACKEND": "Agg",
            "NUMBA_CACHE_DIR": temporary,
        }
        with (self._folder / "errors").open("ab") as errors:
            return subprocess.Popen(
                [self._python, "-c", _SERVE],
                bufsize=0,
                cwd=self._working_folder,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                start_new_session=True,
            )

    def stop(self) -> None:
        """Ends the workers that the program started, too."""
        process, self._process = self._process, None
        if process:
            with process, suppress(ProcessLookupError, PermissionError):
                if sys.platform == "win32":
                    process.kill()
                else:
                    os.killpg(process.pid, signal.SIGKILL)


def _status(process: "subprocess.Popen[bytes]") -> int:
    assert process.stdout
    for line in process.stdout:
        # Start-up code of the user's own may have printed something first.
        if found := line.partition(b"leakcheck status ")[2]:
            return int(found)
    return process.wait()


@contextmanager
def interpreter(python: str, working_folder: Path, timeout: float) -> Iterator[Interpreter]:
    with TemporaryDirectory(prefix="leakcheck-", ignore_cleanup_errors=True) as scratch:
        started = Interpreter(python, working_folder, Path(scratch).resolve(), timeout)
        try:
            yield started
        finally:
            started.stop()
