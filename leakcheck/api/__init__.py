"""The functions of the public API."""

import os
from collections.abc import Iterable, Sequence

from leakcheck.options import Options, Progress
from leakcheck.project.files import Overlay
from leakcheck.report.result import Result
from leakcheck.runner.run import Overlays, Run, StrPath

_DEFAULTS = Options()


def check_paths(
    paths: StrPath | Iterable[StrPath],
    options: Options = _DEFAULTS,
    *,
    overlays: Overlays | None = None,
    changed: bool = False,
    progress: Progress | None = None,
) -> Result:
    """Check files and folders, as `leakcheck check` does. Raises `UsageError` where that would exit with 2.

    `overlays` holds unsaved buffers that stand in for files: their text, or a notebook's list of cells.
    """
    run = Run.of_paths([paths] if isinstance(paths, str | os.PathLike) else paths, options, overlays, progress)
    return run.check_changed() if changed else run.check()


def check_source(
    source: str | bytes, path: StrPath = "<source>", options: Options = _DEFAULTS, *, overlays: Overlays | None = None
) -> Result:
    """Check text as if it were the file at `path`, which need not exist.

    The path decides the configuration, what can be imported, and whether the text is a notebook's JSON.
    """
    return _check_buffer(source, path, options, overlays)


def check_cells(
    cells: Sequence[str | None],
    path: StrPath = "<cells>.ipynb",
    options: Options = _DEFAULTS,
    *,
    overlays: Overlays | None = None,
) -> Result:
    """Check the sources of a notebook's cells, in order. None stands for a cell that is not Python."""
    return _check_buffer(list(cells), path, options, overlays)


def _check_buffer(content: Overlay, path: StrPath, options: Options, overlays: Overlays | None) -> Result:
    # Callers are editors and kernels: they have threads, and gain from what one call leaves parsed for the next.
    return Run.of_buffer(content, path, options._replace(jobs=options.jobs or 0), overlays).check()
