"""Prepare a process before any of the user's code or libraries load."""

from __future__ import annotations

import builtins
import io
from importlib.machinery import SourceFileLoader
from types import CodeType, SimpleNamespace
from typing import IO

from . import (
    backstop,
    databases,
    job,
    labels,
    native,
    network,
    program,
    redirection,
    scores,
    splits,
    summaries,
    trail,
    watching,
)
from .imports import after_import


def install() -> None:
    job.load()
    redirection.install()
    backstop.install()
    databases.install()
    network.install()
    after_import("sklearn.model_selection", splits.patch_splitters)
    SourceFileLoader.get_code = _get_code  # type: ignore[method-assign, assignment]
    io.open_code = _open_code
    vars(builtins)["__leakcheck__"] = SimpleNamespace(
        scored=scores.scored,
        summary=summaries.summary,
        operand=summaries.operand,
        summed=summaries.summed,
        began=scores.began,
        reached=trail.reached,
        labels=labels.entering,
        sampled=splits.sampled,
        redirected=native.redirected,
        watched=watching.watched,
        compared=watching.compared,
        table=watching.table,
        magic=program.magic,
    )


_ordinary_code, _ordinary_file = SourceFileLoader.get_code, io.open_code


def _open_code(path: str) -> IO[bytes]:
    """How a spawned worker reads the main script."""
    cells = job.cells_of(path)
    return io.BytesIO(cells[0]["code"].encode()) if cells else _ordinary_file(path)


def _get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
    """The project's own modules are imported with their probes, and their fixes."""
    cells = job.cells_of(loader.path)
    if not cells:
        return _ordinary_code(loader, name)
    return compile(cells[0]["code"], loader.path, "exec", dont_inherit=True)
