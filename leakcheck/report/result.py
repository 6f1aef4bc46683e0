"""The outcome of one run."""

from collections.abc import Sequence
from typing import NamedTuple

from leakcheck.findings import Finding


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


class Result(NamedTuple):
    findings: Sequence[Finding]
    """In the order in which they are reported."""
    summary: Summary
