"""LC401: the rows are a time series, and are split by shuffling or plain K-fold."""

from collections.abc import Iterator

from leakcheck.checks.evaluations import Evaluations
from leakcheck.checks.exchangeability import clues, mixed, report
from leakcheck.checks.groups_split_apart import group_clue
from leakcheck.findings import Finding

_ADVICE = "train on the past and test on the future: TimeSeriesSplit, or a cut-off with shuffle=False"


def check(evaluations: Evaluations) -> Iterator[Finding]:
    for evaluation, cut in mixed(evaluations):
        if (found := clues(evaluation, "time")) and not group_clue(evaluation) and not cut.ignores_groups:
            message = f"{cut.name} mixes past and future rows of a time series"
            yield report(evaluations, "LC401", evaluation, found[0], message, _ADVICE)
