"""Start the user's interpreter, and have it run the program in a folder that is emptied between runs."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any, NamedTuple

_STARTUP = Path(__file__).parent / "child" / "startup"
_KEEPER = Path(__file__).with_name("keeper.py")
_LAST_OUTPUT = 2000
_LONGEST_BASE = 40
"""Worker processes talk through sockets in the temporary folder, whose paths may have about 100 bytes."""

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
        self._keeper: subprocess.Popen[bytes] | None = None

    def run(self, settings: Mapping[str, Any]) -> Ending:
        self._reset(settings)
        keeper = self._keeper = self._keeper or self._start()
        assert keeper.stdin and keeper.stdout
        with suppress(OSError):  # If it has died, its exit status says so.
            keeper.stdin.write(b"\n")
        answer = keeper.stdout.readline()
        status = json.loads(answer) if answer else keeper.wait()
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
                [sys.executable, "-I", "-S", _KEEPER, self._folder, str(self._timeout), self._python],
                bufsize=0,
                cwd=self._working_folder,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                start_new_session=True,
            )

    def stop(self) -> None:
        """The keeper ends every process of the run when its input ends."""
        if self._keeper:
            self._keeper.communicate()


@contextmanager
def interpreter(python: str, working_folder: Path, timeout: float) -> Iterator[Interpreter]:
    is_too_deep = len(os.path.realpath(gettempdir())) > _LONGEST_BASE and os.access("/tmp", os.W_OK)
    with TemporaryDirectory(
        prefix="leakcheck-", dir="/tmp" if is_too_deep else None, ignore_cleanup_errors=True
    ) as scratch:
        started = Interpreter(python, working_folder, Path(scratch).resolve(), timeout)
        try:
            yield started
        finally:
            started.stop()
