"""Redirect the paths given to libraries that open files in compiled code."""

from __future__ import annotations

import os
import re
from typing import Any

from . import job, network, overlay, redirection, trail
from .job import Function

_URL = re.compile(r"[a-zA-Z][\w+.-]+://")
_REMOTE = re.compile(r"(?:https?|s?ftp|s3a?|gc?s|az|abfss?|hdfs)://(?:[^/]*@)?([^/?#]*)")


def redirected(number: int, function: Function) -> Function:
    code = getattr(function, "__code__", None)
    if code and job.is_users(code.co_filename):
        return function  # Its argument need not be a path, and its own writes are seen.
    probe = job.settings["paths"][number]

    def call(*positional: Any, **keywords: Any) -> Any:
        given: dict[Any, Any] = {**dict(enumerate(positional)), **keywords}
        mode = next((given[place] for place in probe["mode_at"] if place in given), probe["mode"])
        for place in probe["path_at"]:
            if isinstance(given.get(place), (str, os.PathLike)):
                path = os.path.expanduser(given[place])
                with overlay.unpatched():
                    found = _for_reading(path) if mode == "r" else _for_writing(path, str(mode))
                given[place] = given[place] if found == path else found
                break
        return function(*(given[at] for at in range(len(positional))), **{name: given[name] for name in keywords})

    return call


def _for_reading(path: str) -> str:
    trail.note("loaded", path)
    return _checked_url(path) if _URL.match(path) else str(redirection.for_reading(path))


def _for_writing(path: str, mode: str) -> str:
    if not _URL.match(path):
        # Some writers make the folders above their file.
        folder = os.path.dirname(overlay.meant(path))
        if not overlay.exists(folder):
            os.makedirs(overlay.shadow(folder))
        return str(redirection.for_writing(path, not mode.startswith("w")))
    if not job.settings["allow_writes"]:
        job.refuse("it writes to a URL", "--allow-writes")
    return _checked_url(path)


def _checked_url(url: str) -> str:
    if not job.settings["allow_network"] and (remote := _REMOTE.match(url)):
        network.refuse(remote[1])
    return url
