"""LC502: the code treats a class as rare, and splits without stratifying."""

from collections.abc import Iterator

from leakcheck.checks.evaluations import Evaluations
from leakcheck.checks.exchangeability import mixed, report
from leakcheck.findings import Finding

_ADVICE = "pass stratify= the labels, or use StratifiedKFold"


def check(evaluations: Evaluations) -> Iterator[Finding]:
    rare = [clue for clue in evaluations.record.clues if clue.kind == "rare"]
    for evaluation, cut in mixed(evaluations) if rare else ():
        earlier = [c for c in rare if c.at.serial < evaluation.prediction.at.serial and evaluation.can_follow(c)]
        if earlier and not cut.stratified:
            message = f"{cut.name} does not stratify, though a class is treated as rare"
            yield report(evaluations, "LC502", evaluation, earlier[-1], message, _ADVICE)
