"""Stop the writes that got past the redirection."""

from __future__ import annotations

import os
import sys
from typing import Any

from . import job, overlay, redirection

_CHANGED_PATHS = {
    "os.remove": 1,
    "os.rmdir": 1,
    "os.mkdir": 1,
    "os.truncate": 1,
    "os.rename": 2,
    "os.link": 2,
}
"""Audit events, and how many of their first arguments are paths that change."""
_LAUNCHES = frozenset(("subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.startfile"))
_LAUNCHERS = ("subprocess", "os", "pty")


def install() -> None:
    if not job.settings["allow_writes"]:
        sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open":
        if arguments[2] & redirection.WRITING:
            _check(arguments[0], True)
    elif event in _CHANGED_PATHS:
        is_own_cleanup = overlay.state.is_unpatched and event in ("os.remove", "os.rmdir")
        for path in () if is_own_cleanup else arguments[: _CHANGED_PATHS[event]]:
            _check(path, event == "os.truncate")
    elif event in _LAUNCHES:
        frame = sys._getframe(1)
        while frame.f_back and frame.f_globals.get("__name__") in _LAUNCHERS:
            frame = frame.f_back
        # Libraries start programs to count processors or to find fonts.
        if job.is_users(frame.f_code.co_filename):
            job.refuse("it starts another program", "--allow-writes")


def _check(path: Any, follow: bool) -> None:
    if isinstance(path, int):
        return
    name = os.fsdecode(path)
    with overlay.unpatched():
        real = os.path.realpath(name if follow else os.path.dirname(name))
        is_harmless = overlay.is_ours(real) or (follow and overlay.is_device(real))
    if not is_harmless:
        job.refuse(f"it changes {name} in a way that cannot be redirected", "--allow-writes")
