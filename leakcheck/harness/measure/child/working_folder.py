"""Where the kernel cannot deny writes, the process works in the shadow of its folder.

A relative path that compiled code opens then leads into the shadow tree, where it finds copies to read. Python code
still sees the real folder.
"""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections import deque
from contextlib import suppress
from typing import Any

from . import job, overlay
from .job import Function

_IN_USE = "LEAKCHECK_MEASURE_IN_SHADOW"
"""A variable of the environment, so that workers know."""
_MOST_ENTRIES = 2000
_LARGEST_UNNAMED = 8_000_000


def leave_the_real_one() -> None:
    os.environ[_IN_USE] = "1"
    install()
    os.chdir(".")
    sys.path_importer_cache.clear()


def install() -> None:
    if _IN_USE in os.environ:
        real = os.getcwd
        os.getcwd = lambda: real() if overlay.state.is_unpatched else overlay.outside_shadows(real())
        os.getcwdb = lambda: os.fsencode(os.getcwd())
        os.fchdir = lambda fd: os.chdir(f"/dev/fd/{fd}")
        sys.path_hooks.insert(0, _real_finder)


def change(original: Function, path: Any) -> None:
    meant = overlay.meant(os.fsdecode(path))
    place = overlay.readable(meant)
    if _IN_USE in os.environ and os.path.isdir(place) and not overlay.is_ours(meant):
        place = overlay.shadow(meant)
        os.makedirs(place, exist_ok=True)
        if overlay.is_first_visit(meant):
            _copy_for_reading(meant)
    original(place)


def _real_finder(entry: str) -> Any:
    """Imports bypass the redirection, and an entry of `sys.path` may be relative."""
    with overlay.unpatched():
        real = overlay.meant(entry or ".")
        is_led_astray = overlay.is_ours(os.path.abspath(entry)) and not overlay.is_ours(real) and os.path.exists(real)
    for hook in sys.path_hooks if is_led_astray else ():
        with suppress(ImportError):
            return hook(real)
    raise ImportError


def _named_paths(folder: str) -> list[str]:
    """Whatever the program or its arguments spell out that could be a relative path."""
    code = "\n".join(cell["code"] for cells in job.settings["files"].values() for cell in cells)
    words = [*job.settings["arguments"], *re.findall(r"""(?<=["'])[^"'{*\n\0]+(?=["'{*])""", code)]
    paths = (os.path.join(folder, word) for word in words if word.strip("./\\") and not os.path.isabs(word))
    return [os.path.normpath(path) for path in dict.fromkeys(paths) if os.path.lexists(path)]


def _copy_for_reading(folder: str) -> None:
    """What is named comes first, and then the folder's small files, the nearest first."""
    room = overlay.LARGEST_COPY
    seen: set[str] = set()
    for roots, largest in ((_named_paths(folder), room), ([folder], _LARGEST_UNNAMED)):
        waiting, most = deque(roots), len(seen) + _MOST_ENTRIES
        while waiting and len(seen) < most:
            path = waiting.popleft()
            if path in seen or overlay.is_ours(path) or overlay.readable(path) != path:
                continue
            seen.add(path)
            with suppress(OSError):  # What cannot be read here could not be read by the program either.
                if os.path.islink(path) or os.path.isdir(path):
                    waiting += _mirror(path)
                elif os.path.isfile(path) and os.path.getsize(path) <= min(room, largest):
                    room -= os.path.getsize(path)
                    shutil.copy2(path, _place_for(path))


def _place_for(path: str) -> str:
    """Through the links above it, so that each file has one copy."""
    parent = os.path.dirname(path)
    if os.path.islink(parent) and not os.path.lexists(overlay.shadow(parent)):
        _mirror(parent)
    place = overlay.shadow(overlay.meant(path, False))
    os.makedirs(os.path.dirname(place), exist_ok=True)
    return place


def _mirror(path: str) -> list[str]:
    """Makes a link or an empty folder, and gives what lies behind it."""
    if os.path.islink(path):
        os.symlink(overlay.shadow(os.path.realpath(path)), _place_for(path))
        return [os.path.realpath(path)]
    os.makedirs(_place_for(path), exist_ok=True)
    names = sorted(os.listdir(path))
    is_environment = "pyvenv.cfg" in names or "conda-meta" in names
    return [] if is_environment else [os.path.join(path, name) for name in names if not name.startswith(".")]
