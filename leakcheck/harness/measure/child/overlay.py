"""A copy-on-write view of the disk. What the program writes lands in a shadow tree, where it can read it back.

These functions must see the real disk: call them within `unpatched`.
"""

from __future__ import annotations

import errno
import hashlib
import os
import shutil
import stat
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from . import job

LARGEST_COPY = 256_000_000
_SHADOWS = os.path.join(job.FOLDER, "files")
_DELETIONS = os.path.join(_SHADOWS, "deleted")
_VISITS = os.path.join(_SHADOWS, "visited")
_TREE = os.path.join(_SHADOWS, "tree")
_MOST_LINKS = 40


class _State(threading.local):
    is_unpatched = False


state = _State()


@contextmanager
def unpatched() -> Iterator[None]:
    before, state.is_unpatched = state.is_unpatched, True
    try:
        yield
    finally:
        state.is_unpatched = before


def error(number: int, path: str) -> OSError:
    return OSError(number, os.strerror(number), path)


def is_untouched() -> bool:
    return not os.access(_SHADOWS, os.F_OK)


def is_ours(path: str) -> bool:
    return (path + os.sep).startswith(job.FOLDER + os.sep)


def is_device(path: str) -> bool:
    """A terminal, pipe or process setting: writing to it changes no file."""
    return path.startswith("/proc/") or (os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path))


def shadow(path: str) -> str:
    if is_ours(path):
        return path
    drive, rest = os.path.splitdrive(path)
    return os.path.normpath(os.path.join(_TREE, drive.encode().hex() or "root", rest.lstrip(os.sep)))


def outside_shadows(path: str) -> str:
    if not path.startswith(_TREE + os.sep):
        return path
    drive, _, rest = path[len(_TREE) + 1 :].partition(os.sep)
    return ("" if drive == "root" else bytes.fromhex(drive).decode()) + os.sep + rest


def meant(path: str, follow: bool = True) -> str:
    """The absolute path that the program means, through real links and those that it made."""
    folder, name = os.path.split(path.rstrip(os.sep) or path)
    if not follow and name not in ("", ".", ".."):
        return os.path.join(meant(folder or "."), name)
    for _ in range(_MOST_LINKS):
        found = outside_shadows(os.path.realpath(path))
        found = outside_shadows(os.path.realpath(shadow(found)))
        if found == path:
            return found
        path = found
    raise error(errno.ELOOP, path)


def _mark(kind: str, path: str) -> str:
    return os.path.join(kind, hashlib.sha256(os.fsencode(path)).hexdigest())


def is_first_visit(path: str) -> bool:
    """True once in a run, for all its processes."""
    try:
        os.makedirs(_mark(_VISITS, path))
    except FileExistsError:
        return False
    return True


def _is_deleted(path: str) -> bool:
    if not os.path.isdir(_DELETIONS):
        return False
    parent = os.path.dirname(path)
    return os.path.exists(_mark(_DELETIONS, path)) or (parent != path and _is_deleted(parent))


def readable(path: str) -> str:
    """Where a path's present content is. A folder that is both real and shadowed is the real one."""
    copy = shadow(path)
    is_shadowed = os.path.lexists(copy) and not (os.path.isdir(copy) and os.path.isdir(path))
    return copy if is_shadowed or _is_deleted(path) else path


def exists(path: str) -> bool:
    return os.path.lexists(readable(path))


def writable(path: str, keep_content: bool) -> str:
    """Where to write instead."""
    if is_ours(path):
        return path
    copy, source = shadow(path), readable(path)
    if not os.path.isdir(readable(os.path.dirname(path))):
        raise error(errno.ENOENT, path)
    os.makedirs(copy if os.path.isdir(source) else os.path.dirname(copy), exist_ok=True)
    if source != copy and os.path.isfile(source):
        _copy_file(source if keep_content else os.devnull, copy)
    return copy


def _copy_file(source: str, copy: str) -> None:
    if os.path.getsize(source) > LARGEST_COPY:
        job.refuse(f"it would change {source}, which is too large to copy (over {LARGEST_COPY // 10**6} MB)")
    shutil.copyfile(source, copy)


def entries(path: str) -> list[os.DirEntry[str]]:
    found = {entry.name: entry for entry in os.scandir(readable(path))}
    if not is_ours(path):
        found = {name: entry for name, entry in found.items() if not _is_deleted(os.path.join(path, name))}
    if os.path.isdir(shadow(path)):
        found.update({entry.name: entry for entry in os.scandir(shadow(path))})
    return list(found.values())


def is_listed_as_it_is(path: str) -> bool:
    return is_ours(path) or not (os.path.isdir(shadow(path)) or _is_deleted(path))


def is_folder(path: str) -> bool:
    """Raises if there is nothing."""
    return stat.S_ISDIR(os.lstat(readable(path)).st_mode)


def delete(path: str) -> None:
    is_folder(path)
    copy = writable(path, False)
    if os.path.isdir(copy) and not os.path.islink(copy):
        shutil.rmtree(copy)
    elif os.path.lexists(copy):
        os.remove(copy)
    if os.path.lexists(path):
        os.makedirs(_DELETIONS, exist_ok=True)
        open(_mark(_DELETIONS, path), "w").close()


def move(source: str, destination: str) -> None:
    if source == destination:
        return
    if is_folder(source):
        if exists(destination) and entries(destination):
            raise error(errno.ENOTEMPTY, destination)
        os.makedirs(writable(destination, False), exist_ok=True)
        for entry in entries(source):
            move(os.path.join(source, entry.name), os.path.join(destination, entry.name))
    else:
        os.replace(writable(source, True), writable(destination, False))
    if exists(source):
        delete(source)
