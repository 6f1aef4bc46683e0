"""Note which steps a run reaches, and which files it loads."""

from __future__ import annotations

import os
from typing import Any

from . import job, overlay

_MOST_FILES = 1000
_SYSTEM_FOLDERS = ("/proc/", "/sys/", "/etc/")

_steps: set[int] = set()
_files: set[tuple[str, str]] = set()


def reached(number: int, value: Any) -> Any:
    if number not in _steps:
        _steps.add(number)
        job.log("reached", step=number)
    return value


def note(kind: str, path: Any) -> None:
    """Call within `overlay.unpatched`. Only the run with the program's own seeds is asked."""
    if job.settings["seed"] is not None or len(_files) > _MOST_FILES or not job.is_in_users_code():
        return
    meant = overlay.meant(os.fsdecode(path))
    is_data = job.is_users(meant) and not meant.endswith(".py") and not meant.startswith(_SYSTEM_FOLDERS)
    if is_data and (kind, meant) not in _files and os.path.isfile(meant):
        _files.add((kind, meant))
        job.log(kind, path=meant)
