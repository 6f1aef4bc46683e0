"""What this run was asked to do, and the log through which it answers."""

from __future__ import annotations

import json
import os
import random
import signal
import sys
from types import FrameType
from typing import Any, Callable, NoReturn  # noqa: UP035 (Python 3.8 cannot subscript the other Callable)

Function = Callable[..., Any]

FOLDER = os.environ["LEAKCHECK_MEASURE_FOLDER"]
"""The only place that is written to. It is emptied between runs."""

settings: dict[str, Any] = {}

_LIBRARY_FOLDERS = (os.path.dirname(os.__file__) + os.sep, os.path.dirname(__file__) + os.sep, "<")


class Unchecked(Exception):
    """The data behind a score cannot be checked. The message says why."""


def reason_for(error: Exception) -> str:
    """Another's message may quote the data."""
    return str(error) if isinstance(error, Unchecked) else f"looking at its data raised {type(error).__name__}"


def load() -> None:
    with open(os.path.join(FOLDER, "job.json"), encoding="utf-8") as file:
        settings.update(json.load(file))


def cells_of(path: str) -> list[dict[str, str]]:
    cells: list[dict[str, str]] = settings["files"].get(os.path.realpath(path), [])
    return cells


def generator(*purpose: object) -> random.Random:
    """Random numbers that depend on the run's seed and on `purpose`, and leave the program's own untouched."""
    return random.Random(repr((settings["seed"], purpose)))


def is_users(file_name: str) -> bool:
    is_installed = "site-packages" in file_name or "dist-packages" in file_name or file_name.endswith((".pyx", ".pxi"))
    return not is_installed and not file_name.startswith(_LIBRARY_FOLDERS)


def is_in_users_code() -> bool:
    """And not in a library that it is importing."""
    frame: FrameType | None = sys._getframe()
    while frame and not is_users(frame.f_code.co_filename) and "importlib._bootstrap" not in frame.f_code.co_filename:
        frame = frame.f_back
    return bool(frame and is_users(frame.f_code.co_filename))


def is_starting_worker() -> bool:
    """A new worker goes through the program's top level again."""
    processes = sys.modules.get("multiprocessing.process")
    return bool(processes and getattr(processes.current_process(), "_inheriting", False))


def stack() -> list[tuple[str, int]]:
    """The user's own frames, outermost first."""
    frames = []
    frame: FrameType | None = sys._getframe()
    while frame:
        if is_users(frame.f_code.co_filename):
            frames.append((os.path.realpath(frame.f_code.co_filename), frame.f_lineno))
        frame = frame.f_back
    return frames[::-1]


def log(kind: str, **facts: object) -> None:
    # One unbuffered append for each event keeps those of parallel workers whole.
    with open(os.path.join(FOLDER, "events.jsonl"), "ab", buffering=0) as file:
        file.write(json.dumps({"kind": kind, "stack": stack(), **facts}).encode() + b"\n")


def refuse(reason: str, flag: str | None = None) -> NoReturn:
    """Ends the run. An exception could be caught and retried, or leave a pool waiting for its worker."""
    log("refused", reason=f"{reason}; {flag} lets it, in every run" if flag else reason)
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)  # The run has a session of its own.
    os._exit(1)
