"""LC501: fold scores go into a test or an interval that takes them to be independent."""

from collections.abc import Iterator

from leakcheck.checks.evaluations import Evaluations
from leakcheck.checks.reporting import Stop, finding
from leakcheck.findings import Finding

_ADVICE = "report the spread of the folds as it is, or use a test that corrects for their overlap, such as 5x2 CV"


def check(evaluations: Evaluations) -> Iterator[Finding]:
    for clue in evaluations.record.clues:
        # One that is never shown only serves to choose, as in the one-standard-error rule.
        if clue.kind == "interval" and clue.shown and not clue.at.linked:
            message = f"{clue.description} treats fold scores as independent, but the folds share training rows"
            scored = [Stop(score.at, "scored", "scores the folds") for score in clue.scores[:1]]
            yield finding("LC501", message, _ADVICE, Stop(clue.at, "evidence", "is too confident"), scored)
