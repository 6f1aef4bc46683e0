"""Make Python's own file functions use the overlay."""

from __future__ import annotations

import builtins
import errno
import io
import os
import shutil
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

from . import overlay, trail, working_folder
from .job import Function

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_PATH_KEYWORDS = ("path", "file", "src", "database", "fd")


class Patch:
    """Not a function, because older `pathlib`s keep these as class attributes, where a function would bind."""

    def __init__(self, module: Any, name: str, replacement: Function) -> None:
        self._original, self._replacement, self._home = getattr(module, name), replacement, module.__name__
        self.__name__ = self.__qualname__ = name
        for group in ("supports_dir_fd", "supports_fd", "supports_follow_symlinks", "supports_effective_ids"):
            if self._original in getattr(os, group):
                getattr(os, group).add(self)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if not arguments:
            arguments = tuple(keywords.pop(name) for name in _PATH_KEYWORDS if name in keywords)
        path = arguments[0] if arguments else "." if self.__name__ in ("listdir", "scandir") else None
        if isinstance(path, int) and not overlay.state.is_unpatched and self._replacement is _set_metadata:
            return _set_metadata_by_descriptor(self._original, *arguments, **keywords)
        if overlay.state.is_unpatched or not isinstance(path, (str, bytes, os.PathLike)) or path in ("", b""):
            return self._original(*arguments, **keywords)
        if keywords.get("dir_fd") is not None:
            path = os.path.join(f"/dev/fd/{keywords.pop('dir_fd')}", os.fsdecode(path))
        with overlay.unpatched():
            return self._replacement(self._original, path, *arguments[1:], **keywords)

    def __reduce__(self) -> tuple[Function, tuple[str, str]]:
        return _look_up, (self._home, self.__name__)


def _look_up(module: str, name: str) -> Any:
    return getattr(sys.modules[module], name)


def for_reading(path: Any, follow: bool = True) -> Any:
    if overlay.is_untouched():
        return path
    meant = overlay.meant(os.fsdecode(path), follow)
    found = overlay.readable(meant)
    is_reachable = found == meant and (overlay.is_device(meant) or _is_same(path, meant, follow))
    return path if is_reachable else found


def _is_same(path: Any, meant: str, follow: bool) -> bool:
    """Whether the real disk takes the program's own spelling to that place, or to none as well."""
    try:
        return os.path.samestat(*(os.stat(each, follow_symlinks=follow) for each in (path, meant)))
    except OSError:
        return not os.path.lexists(meant)


def for_writing(path: Any, keep_content: bool, must_be_new: bool = False) -> Any:
    meant = overlay.meant(os.fsdecode(path))
    if overlay.is_device(meant):
        return path
    if must_be_new and overlay.exists(meant):
        raise overlay.error(errno.EEXIST, path)
    return overlay.writable(meant, keep_content)


def _open(original: Function, path: Any, mode: str = "r", *rest: Any, **keywords: Any) -> Any:
    writes = any(letter in mode for letter in "wax+")
    if not writes:
        trail.note("loaded", path)
    place = for_writing(path, "w" not in mode, "x" in mode) if writes else for_reading(path)
    if keywords.get("opener"):
        # It calls `os.open` on a path of its own choosing, as `tempfile` does.
        overlay.state.is_unpatched = False
    return original(place, mode, *rest, **keywords)


def _open_descriptor(original: Function, path: Any, flags: int, *rest: Any, **keywords: Any) -> Any:
    place = for_writing(path, not flags & os.O_TRUNC, bool(flags & os.O_EXCL)) if flags & WRITING else for_reading(path)
    return original(place, flags, *rest, **keywords)


def _inspect(follow: bool, original: Function, path: Any, *rest: Any, **keywords: Any) -> Any:
    trail.note("sought", path)
    return original(for_reading(path, keywords.get("follow_symlinks", follow)), *rest, **keywords)


def _truncate(original: Function, path: Any, length: int) -> None:
    original(for_writing(path, length > 0), length)


def _set_metadata(original: Function, path: Any, *rest: Any, **keywords: Any) -> None:
    """A real file keeps its mode, owner and times."""
    place = overlay.readable(overlay.meant(os.fsdecode(path), keywords.get("follow_symlinks", True)))
    if overlay.is_ours(place):
        original(place, *rest, **keywords)
    else:
        os.lstat(place)  # `Path.touch` makes the file only if this fails.


def _set_metadata_by_descriptor(original: Function, descriptor: int, *rest: Any, **keywords: Any) -> None:
    """A descriptor that was opened for reading may be a real file's."""
    with overlay.unpatched():
        if overlay.is_ours(os.path.realpath(f"/dev/fd/{descriptor}")):
            original(descriptor, *rest, **keywords)


def _access(original: Function, path: Any, mode: int, **keywords: Any) -> bool:
    """To the kernel the real disk may be read-only, yet the program can write."""
    place = for_reading(path, keywords.get("follow_symlinks", True))
    return original(place, mode & ~os.W_OK, **keywords) and (not mode & os.W_OK or bool(os.stat(place).st_mode & 0o222))


def _new_place(path: Any) -> str:
    meant = overlay.meant(os.fsdecode(path), False)
    if overlay.exists(meant):
        raise overlay.error(errno.EEXIST, path)
    return overlay.writable(meant, False)


def _create(original: Function, path: Any, *rest: Any, **keywords: Any) -> None:
    original(_new_place(path), *rest, **keywords)


def _symlink(original: Function, target: Any, dst: Any, *rest: Any, **keywords: Any) -> None:
    absolute = os.path.join(os.path.dirname(overlay.meant(os.fsdecode(dst), False)), os.fsdecode(target))
    original(absolute, _new_place(dst), *rest, **keywords)


def _link(original: Function, path: Any, dst: Any, **keywords: Any) -> None:
    """A hard link to a real file would let writes through."""
    original(for_writing(path, True), _new_place(dst))


def _remove(original: Function, path: Any, dir_fd: None = None) -> None:
    meant = overlay.meant(os.fsdecode(path), False)
    if overlay.is_folder(meant):
        raise overlay.error(errno.EISDIR, path)
    overlay.delete(meant)


def _remove_folder(original: Function, path: Any, dir_fd: None = None) -> None:
    meant = overlay.meant(os.fsdecode(path), False)
    if overlay.entries(meant):
        raise overlay.error(errno.ENOTEMPTY, path)
    overlay.delete(meant)


def _remove_tree(original: Function, path: Any, *rest: Any, **keywords: Any) -> None:
    meant = overlay.meant(os.fsdecode(path), False)
    if overlay.exists(meant) and overlay.is_folder(meant):
        overlay.delete(meant)
    else:
        original(overlay.readable(meant), *rest, **keywords)  # For its own way of failing.


def _move(original: Function, path: Any, dst: Any, src_dir_fd: None = None, dst_dir_fd: None = None) -> None:
    if src_dir_fd is not None or dst_dir_fd is not None:
        original(path, dst, src_dir_fd=src_dir_fd, dst_dir_fd=dst_dir_fd)  # The backstop judges it.
    else:
        overlay.move(overlay.meant(os.fsdecode(path), False), overlay.meant(os.fsdecode(dst), False))


class _Entry:
    """A folder's entry, under the path by which the program asked for the folder."""

    def __init__(self, entry: os.DirEntry[str], folder: Any) -> None:
        self._entry = entry
        self.name: Any = os.fsencode(entry.name) if isinstance(folder, bytes) else entry.name
        self.path = os.path.join(folder, self.name)

    def __fspath__(self) -> Any:
        return self.path

    def __getattr__(self, name: str) -> Any:
        return getattr(self._entry, name)


class _Listing:
    def __init__(self, folder: Any) -> None:
        self._entries = iter([_Entry(entry, folder) for entry in overlay.entries(overlay.meant(os.fsdecode(folder)))])

    def __iter__(self) -> Iterator[_Entry]:
        return self

    def __next__(self) -> _Entry:
        return next(self._entries)

    def __enter__(self) -> _Listing:
        return self

    def close(self, *_: object) -> None:
        self._entries = iter(())

    __exit__ = close


def _scan(original: Function, path: Any) -> Any:
    is_plain = overlay.is_untouched() or overlay.is_listed_as_it_is(overlay.meant(os.fsdecode(path)))
    return original(path) if is_plain and for_reading(path) is path else _Listing(os.fspath(path))


def _list(original: Function, path: Any) -> list[Any]:
    return [entry.name for entry in _scan(os.scandir, path)]


def install() -> None:
    builtins.open = io.open = Patch(io, "open", _open)
    shutil.rmtree = Patch(shutil, "rmtree", _remove_tree)  # type: ignore[assignment]
    working_folder.install()
    replacements: dict[str, Function] = {
        "open": _open_descriptor,
        "stat listxattr getxattr": partial(_inspect, True),
        "access": _access,
        "chdir": working_folder.change,
        "lstat readlink": partial(_inspect, False),
        "truncate": _truncate,
        "chmod fchmod lchmod chown fchown lchown utime chflags lchflags setxattr removexattr": _set_metadata,
        "mkdir mkfifo mknod": _create,
        "symlink": _symlink,
        "link": _link,
        "remove unlink": _remove,
        "rmdir": _remove_folder,
        "rename replace": _move,
        "scandir": _scan,
        "listdir": _list,
    }
    for names, replacement in replacements.items():
        for name in names.split():
            if hasattr(os, name):
                setattr(os, name, Patch(os, name, replacement))
