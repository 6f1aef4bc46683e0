"""Keep plain data between runs. Any trouble with the cache is a miss, never an error."""

import json
import os
import sys
import time
from contextlib import suppress
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import leakcheck
from leakcheck.catalogue import RULES_FOLDER
from leakcheck.version import __version__

_SUFFIX = ".leakcheck"
_DAY = 24 * 60 * 60
_KEPT_DAYS = 30


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:32]


def stamp(status: os.stat_result) -> list[int]:
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]


def open_cache(wanted: bool) -> "Cache | None":
    """The cache lives with the user, not the project, so a repository cannot bring its own."""
    if not wanted or os.environ.get("LEAKCHECK_NO_CACHE", "") not in ("", "0"):
        return None
    if named := os.environ.get("LEAKCHECK_CACHE_DIR"):
        return Cache(Path(named))
    base = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/.cache")
    return Cache(Path(base, "leakcheck")) if os.path.isabs(base) else None


class Cache:
    """One file for each key: a checksum, then JSON.

    The checksum also covers the key and this very installation, so an entry that was damaged, moved, or written by
    another copy of leakcheck does not load.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._installation = _installation().encode()
        self._prepared = False

    def load(self, *key: object) -> Any:
        name = _file_name(key)
        if not os.path.isfile(path := os.path.join(self._folder, name)):
            return None
        try:
            with open(path, "rb", buffering=0) as file:
                checksum, _, body = file.read().partition(b"\n")
        except OSError:
            return None
        return json.loads(body) if checksum == self._checksum(name, body) else None

    def store(self, value: object, *key: object) -> None:
        from leakcheck.project.writing import write_atomically

        path, body = self._folder / _file_name(key), json.dumps(value, separators=(",", ":")).encode()
        with suppress(OSError):
            self._prepare()
            path.unlink(missing_ok=True)  # Never write through a link that was left here.
            write_atomically(path, self._checksum(path.name, body) + b"\n" + body)

    def _checksum(self, name: str, body: bytes) -> bytes:
        return digest(self._installation + name.encode() + body).encode()

    def _prepare(self) -> None:
        """Make the folder and, once a day, drop old entries."""
        if self._prepared:
            return
        self._prepared = True
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # Entries quote the user's code.
        marker, now = self._folder / "last-pruned", time.time()
        if not marker.exists() or marker.stat().st_mtime < now - _DAY:
            marker.touch()
            for entry in self._folder.glob(f"*{_SUFFIX}*"):
                if entry.suffix in (_SUFFIX, ".tmp") and entry.stat().st_mtime < now - _KEPT_DAYS * _DAY:
                    entry.unlink()


def _file_name(key: tuple[object, ...]) -> str:
    return digest(ascii((sys.prefix, key)).encode()) + _SUFFIX


def _installation() -> str:
    """Changes with leakcheck's code and tables, the parser and Python, even where no version number does."""
    parser = find_spec("libcst")
    files = [parser.origin] if parser and parser.origin else []
    for top in (os.path.dirname(leakcheck.__file__), RULES_FOLDER / "libraries"):
        for folder, inner, names in os.walk(top):
            inner[:] = sorted(set(inner) - {"__pycache__"})
            files += [os.path.join(folder, name) for name in sorted(names) if name.endswith((".py", ".toml"))]
    return digest(ascii((__version__, sys.version, [stamp(os.stat(file)) for file in files])).encode())
