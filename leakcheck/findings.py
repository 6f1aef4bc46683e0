"""What a check reports, as plain data that can cross processes and be cached."""

from pathlib import Path
from typing import Literal, NamedTuple

from leakcheck.catalogue import RULES, Severity

TraceRole = Literal["learned", "call", "split", "fitted", "chosen", "scored", "predicted", "evidence"]


class Location(NamedTuple):
    """A stretch of user code. Lines and columns count from 1, in code points; `end_column` is exclusive."""

    path: Path
    """Absolute."""
    cell: int | None
    """From 1, counting every cell; None in a script."""
    line: int
    """Within the cell, in a notebook."""
    column: int
    end_line: int
    end_column: int
    file_line: int
    """The line of the file itself: for a notebook, of its JSON."""
    file_end_line: int
    statement_lines: tuple[int, int]
    """First and last line of the enclosing simple statement, or of a compound statement's header."""
    lines: tuple[str, ...]
    """Lines `line` to `end_line` as the user wrote them, without line ends."""

    @property
    def place(self) -> "Place":
        return str(self.path), self.cell or 0, self.line


class TraceStep(NamedTuple):
    role: TraceRole
    label: str
    location: Location


class Finding(NamedTuple):
    code: str
    severity: Severity
    message: str
    help: str
    location: Location
    label: str = ""
    """A few words to print under the offending code."""
    trace: tuple[TraceStep, ...] = ()
    """The leak's path in program order. The step at `location` is part of it."""
    fixable: bool = False
    """Whether `--fix` would remove it. Worked out only with `Options.find_fixes`."""

    @property
    def name(self) -> str:
        return RULES[self.code].name


Place = tuple[str, int, int]
"""A file, a cell (0 in a script) and a line."""


class Trail(NamedTuple):
    """The way of some data to one score, or as far as they could be followed."""

    end: tuple[Place, ...]
    """Where it ends, after the calls that lead there."""
    losses: tuple[Place, ...]
    """Where its LC003 findings stand. It was followed if it has none."""
    is_evaluation: bool = True
    yields_to: tuple[Place, ...] = ()
    """Where the program holds only a part of it: another program that comes to one of these places knows better."""
    is_helper: bool = False
    """Only a metric or a fit of arguments that nothing passes. It counts where no other evaluation is in sight."""
    uncalled: str = ""
    """The function or `Class.method` at its first loss, if that is the want of a caller."""


class Coverage(NamedTuple):
    trails: tuple[Trail, ...] = ()
    reached: frozenset[Place] = frozenset()
    """The functions, fits and scores of other files that the program comes to."""
