"""What a caller can ask of a run."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

FailOn = Literal["error", "warning", "never"]
Progress = Callable[[int, int], None]
"""Told how many files have been analysed, and how many need to be."""


class Options(NamedTuple):
    """The command line's flags. Each one that is set overrides the configuration file."""

    select: Sequence[str] | None = None
    extend_select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    exclude: Sequence[str] | None = None
    extend_exclude: Sequence[str] = ()
    force_exclude: bool = False
    """Apply exclusions to files that are passed by name, too."""
    fail_on: FailOn | None = None
    baseline: Path | None = None
    no_baseline: bool = False
    config: Path | None = None
    """Use this file for everything, instead of the one nearest to each checked file."""
    isolated: bool = False
    """Use no configuration file."""
    cache: bool = True
    jobs: int | None = None
    """At most this many worker processes; 0 for none. By default, what the work and the processors warrant."""
    find_fixes: bool = False
    """Work out each finding's `fixable`, by trying its fix out."""
    since: str | None = None
    """A Git branch, tag or commit. Findings that are there at its merge base with HEAD are left out."""
