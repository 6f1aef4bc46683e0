"""What each evaluation did, as plain data. `checks.accounts` builds it, and `report.narrative` words it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NamedTuple

from leakcheck.findings import Finding, Location, Trail

if TYPE_CHECKING:
    from leakcheck.record.events import StepKind
    from leakcheck.record.rows import CutKind, SourceKind


class Spot(NamedTuple):
    location: Location
    calls: tuple[Location, ...]
    """Those that lead there, outermost first."""

    def is_on(self, finding: Finding) -> bool:
        """Whether the finding's trace comes here, by these calls."""
        return {step.location for step in finding.trace}.issuperset((self.location, *self.calls))


class Data(NamedTuple):
    """Rows that entered the program together."""

    kind: SourceKind
    name: str | None
    """Of the file, the data set or the variable."""
    at: Spot | None
    code: str | None
    """That loads or makes it, if that is short."""
    is_transposed: bool = False
    grouped_from: tuple[Data, ...] = ()


class Division(NamedTuple):
    """A split, or a filter."""

    kind: CutKind
    name: str | None
    at: Spot
    shuffled: bool = False
    stratified: bool = False
    grouped: bool = False
    is_forward: bool = False


class Part(NamedTuple):
    role: Literal["training", "held_out", "one", "other", "filtered"]
    of: Division


class Subset(NamedTuple):
    data: Data
    parts: tuple[Part, ...]
    """Each is taken from the one before. With none, it is every row."""


RowSet = tuple[Subset, ...]
Seen = Literal["training", "unscored", "both", "scored", "other", "unknown"]
"""Which of an evaluation's rows. `training` and `unscored` leave out the scored ones, and `other` is another table."""


class Learning(NamedTuple):
    kind: StepKind
    name: str
    at: Spot
    rows: RowSet
    saw: Seen | None
    """None if it reached no model."""


class Selecting(NamedTuple):
    """Scores were compared, to keep one of several candidates."""

    kind: Literal["setting", "epoch"]
    at: Spot


class Use(NamedTuple):
    """One model, and what was done with it."""

    model: str
    fitted_at: Spot | None
    """None if it was loaded, already trained."""
    scored_at: tuple[Spot, ...] = ()
    predicts_at: tuple[Spot, ...] = ()
    serves: tuple[Selecting, ...] = ()
    """The choices that are made by these scores."""


class Account(NamedTuple):
    """The evaluations that share their rows and their preparation. What was not recognised is empty."""

    training: RowSet = ()
    scored: RowSet = ()
    relation: Literal["held_out", "same", "overlapping", "unknown"] = "unknown"
    split: Division | None = None
    steps: tuple[Learning, ...] = ()
    uses: tuple[Use, ...] = ()
    stray_scores: tuple[Spot, ...] = ()
    """Scores with no model in sight."""
    losses: tuple[Finding, ...] = ()
    trails: tuple[Trail, ...] = ()


class Flow(NamedTuple):
    """One program."""

    accounts: tuple[Account, ...] = ()
    unused_steps: tuple[Learning, ...] = ()
    """Those that reach none of the models."""
    problems: tuple[Finding, ...] = ()
    """What could not be read or analysed."""
