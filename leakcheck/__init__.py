"""Find data leakage in machine-learning scripts and notebooks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from leakcheck.version import __version__

if TYPE_CHECKING:
    from leakcheck.api import check_cells, check_paths, check_source
    from leakcheck.catalogue import RULES, Rule
    from leakcheck.errors import UsageError
    from leakcheck.findings import Finding, Location, TraceStep
    from leakcheck.options import Options
    from leakcheck.report.result import LostTrack, ProgramSummary, Result, Summary

__all__ = [
    "RULES",
    "Finding",
    "Location",
    "LostTrack",
    "Options",
    "ProgramSummary",
    "Result",
    "Rule",
    "Summary",
    "TraceStep",
    "UsageError",
    "__version__",
    "check_cells",
    "check_paths",
    "check_source",
]

_HOMES = ("catalogue", "findings", "report.result", "errors", "options", "api")

if not TYPE_CHECKING:

    def __getattr__(name):
        """Import on first use: every command starts by importing this package."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        homes = (import_module(f"{__name__}.{home}") for home in _HOMES)
        return next(getattr(home, name) for home in homes if hasattr(home, name))


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def load_ipython_extension(shell: Any) -> None:
    """Called by `%load_ext leakcheck`."""
    import_module("leakcheck.notebook_extension").load_ipython_extension(shell)


def unload_ipython_extension(shell: Any) -> None:
    """Called by `%unload_ext leakcheck` and `%reload_ext leakcheck`."""
    import_module("leakcheck.notebook_extension").unload_ipython_extension(shell)
