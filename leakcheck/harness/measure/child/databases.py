"""Redirect the standard library's databases, which open their files in compiled code."""

from __future__ import annotations

import os
from functools import partial
from typing import Any

from . import overlay
from .imports import after_import
from .job import Function
from .redirection import Patch, for_writing

_DBM_SUFFIXES = ("", ".db", ".dir", ".pag")


def install() -> None:
    after_import("sqlite3.dbapi2", _patch_sqlite)
    for name in ("dbm.gnu", "dbm.ndbm"):
        after_import(name, lambda module: setattr(module, "open", Patch(module, "open", _open_dbm)))


def _patch_sqlite(module: Any) -> None:
    class Connection(module.Connection):  # type: ignore[misc]
        def __init__(self, database: Any, *rest: Any, **keywords: Any) -> None:
            opener = super().__init__ if overlay.state.is_unpatched else partial(_connect, super().__init__)
            with overlay.unpatched():
                opener(database, *rest, **keywords)

    def connect(original: Function, path: Any, *rest: Any, **keywords: Any) -> Any:
        # So that every connection is an instance of what the module now calls `Connection`.
        return _connect(original, path, *rest, **({"factory": Connection, **keywords} if len(rest) < 5 else keywords))

    module.Connection, module.connect = Connection, Patch(module, "connect", connect)


def _connect(original: Function, path: Any, *rest: Any, **keywords: Any) -> Any:
    """A database that is too large to copy is opened read-only."""
    from pathlib import Path
    from urllib.parse import unquote, urlsplit

    name = os.fsdecode(path)
    uri = urlsplit(name) if keywords.get("uri") and name.startswith("file:") else None
    name = unquote(uri.path) if uri else name
    if name in ("", ":memory:") or (uri and "mode=memory" in uri.query):
        return original(path, *rest, **keywords)
    found = overlay.readable(overlay.meant(name))
    is_real = not overlay.is_ours(found) and os.path.isfile(found)
    if (uri and "mode=ro" in uri.query) or (is_real and os.path.getsize(found) > overlay.LARGEST_COPY):
        return original(f"{Path(found).as_uri()}?mode=ro", *rest, **{**keywords, "uri": True})
    if is_real and os.path.isfile(f"{found}-wal"):
        for_writing(f"{found}-wal", True)
    return original(for_writing(name, True), *rest, **keywords)


def _open_dbm(original: Function, path: Any, flag: str = "r", *rest: Any) -> Any:
    meant = overlay.meant(os.fsdecode(path))
    files = [meant + suffix for suffix in _DBM_SUFFIXES if overlay.exists(meant + suffix)]
    if flag.startswith("r") and all(overlay.readable(file) == file for file in files):
        return original(meant, flag, *rest)
    for file in files:
        overlay.writable(file, True)
    return original(overlay.writable(meant, True), flag, *rest)
