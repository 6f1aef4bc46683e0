"""LC302: code picked a setting by its score on held-out rows, and no other rows were scored."""

from collections.abc import Iterator

from leakcheck.checks.choices import is_cross_validated, rescorings, unconfirmed
from leakcheck.checks.evaluations import Evaluations
from leakcheck.checks.reporting import Stop, finding, outcome
from leakcheck.findings import Finding

_ADVICE = "choose on a validation part or by cross-validation, and score the winner once on untouched rows"


def check(evaluations: Evaluations) -> Iterator[Finding]:
    for choice, used in unconfirmed(evaluations, "setting"):
        again = rescorings(evaluations, choice)
        if (
            is_cross_validated(choice, used)
            or choice.at.linked
            or (choice.must_be_shown and not choice.shown and not again)
        ):
            continue
        message = f"{choice.name} picks the best score on held-out rows, and no other rows are scored afterwards"
        others = outcome(used) + [
            Stop(e.score.at, "scored", "scores the winner on the same rows") for e in again[:1] if e.score
        ]
        yield finding("LC302", message, _ADVICE, Stop(choice.at, "chosen", "chooses by the held-out score"), others)
