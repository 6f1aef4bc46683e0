"""LC404: the rows are pixels or points, and are split at random."""

from collections.abc import Iterator

from leakcheck.checks.evaluations import Evaluations
from leakcheck.checks.exchangeability import clues, mixed, report
from leakcheck.findings import Finding

_ADVICE = "hold out whole spatial blocks, with GroupKFold on a block number, or leave a buffer around the test points"


def check(evaluations: Evaluations) -> Iterator[Finding]:
    for evaluation, cut in mixed(evaluations):
        # A network that is fed rasters which a loop loaded has whole images for rows.
        found = [c for c in clues(evaluation, "place") if c.slides or not (c.loop and evaluation.fit.model.is_network)]
        if found:
            message = f"{cut.name} splits at random, so the neighbours of each held-out point are trained on"
            yield report(evaluations, "LC404", evaluation, found[0], message, _ADVICE)
