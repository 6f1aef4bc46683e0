"""The outcome of one run."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from leakcheck.findings import Finding

Status = Literal["reported", "not_selected", "suppressed", "baselined", "not_new"]
"""What became of a finding. `suppressed` includes `per-file-ignores` and exclusions."""


class LostTrack(NamedTuple):
    """A line at which the data could not be followed further."""

    path: Path
    cell: int | None
    line: int
    status: Status
    """Of its LC003 finding."""


class ProgramSummary(NamedTuple):
    path: Path
    evaluations: int
    evaluations_followed: int
    losses: tuple[LostTrack, ...]


class Summary(NamedTuple):
    files_checked: int = 0
    files_with_evaluation: int = 0
    """Files in which a model was seen to be scored or to predict."""
    suppressed: int = 0
    """Findings hidden by a comment or a cell tag."""
    baselined: int = 0
    """Findings hidden because the baseline lists them."""
    stale_in_baseline: int = 0
    """Entries of the baseline that no longer match a finding."""
    at_merge_base: int = 0
    """Findings hidden because they were there before `Options.since`."""
    evaluations: int = 0
    """Each counts once, however many programs reach it."""
    evaluations_followed: int = 0
    """From the data to the score, with no loss on the way."""
    other_losses: int = 0
    """Lines at which data were lost that are not seen to reach an evaluation."""
    programs: tuple[ProgramSummary, ...] = ()
    """Those with an evaluation or a loss."""

    @property
    def is_conclusive(self) -> bool:
        """Whether there was something to judge, and all of it was followed."""
        return 0 < self.evaluations == self.evaluations_followed and not self.other_losses


class Result(NamedTuple):
    findings: Sequence[Finding]
    """In the order in which they are reported."""
    summary: Summary
