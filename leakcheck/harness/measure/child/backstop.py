"""Stop the writes that got past the redirection."""

from __future__ import annotations

import os
import struct
import sys
from contextlib import suppress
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

# From linux/landlock.h. The system calls have these numbers on every common architecture.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1
_WRITE_FILE, _REMOVE_AND_MAKE, _REFER, _TRUNCATE = 1 << 1, 0x1FF0, 1 << 13, 1 << 14
_NO_NEW_PRIVILEGES = 38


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
            job.refuse("it starts another program")


def _check(path: Any, follow: bool) -> None:
    if isinstance(path, int):
        return
    name = os.fsdecode(path)
    with overlay.unpatched():
        real = os.path.realpath(name if follow else os.path.dirname(name))
        is_harmless = overlay.is_ours(real) or (follow and overlay.is_device(real))
    if not is_harmless:
        job.refuse(f"it changes {name} in a way that cannot be redirected")


def confine() -> None:
    """Have Linux itself deny writes outside our folder, to compiled code and other programs too, where it can."""
    if sys.platform != "linux" or job.settings["allow_writes"]:
        return
    from ctypes import CDLL, c_long

    libc = CDLL(None)

    def call(*arguments: int | bytes) -> int:
        return int(libc.syscall(*(c_long(each) if isinstance(each, int) else each for each in arguments)))

    version = call(_CREATE_RULESET, 0, 0, _ASK_VERSION)
    if version < 2:  # The first version forbids every move between folders.
        return
    rights = _WRITE_FILE | _REMOVE_AND_MAKE | _REFER | (_TRUNCATE if version >= 3 else 0)
    ruleset = call(_CREATE_RULESET, struct.pack("=Q", rights), 8, 0)
    for folder in (job.FOLDER, "/dev", "/proc"):
        with suppress(OSError):
            descriptor = os.open(folder, os.O_PATH)
            call(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0)
            os.close(descriptor)
    libc.prctl(_NO_NEW_PRIVILEGES, *map(c_long, (1, 0, 0, 0)))
    call(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
