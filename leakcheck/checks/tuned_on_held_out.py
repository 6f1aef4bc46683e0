"""LC302: code picked a setting by its score on held-out rows, and no other rows were scored."""

from collections.abc import Iterator

from leakcheck.checks.choices import is_cross_validated, rescorings, unconfirmed
from leakcheck.checks.evaluations import Evaluations
from leakcheck.checks.reporting import Stop, finding, outcome
from leakcheck.findings import Finding

_ADVICE = "choose on a validation part or by cross-validation, and score the winner once on untouched rows"


def check(evaluations: Evaluations) -> Iterator[Finding]:
    compared = set()
    for choice, used in sorted(unconfirmed(evaluations, "setting"), key=lambda pair: pair[0].is_figure_only):
        again = [each.score.at for each in rescorings(evaluations, choice) if each.score]
        is_result = not choice.is_figure_only or again or (choice.shown and not choice.is_summary)
        if is_cross_validated(choice, used) or choice.at.linked or not is_result:
            continue
        # Naming the best of the same models by several metrics is one flaw.
        models = frozenset(score.prediction for score in choice.scores)
        if models in compared and not again:
            continue
        compared.add(models)
        message = f"{choice.name} picks the best score on held-out rows, and no other rows are scored afterwards"
        others = outcome(used) + [Stop(at, "scored", "scores the winner on the same rows") for at in again[:1]]
        yield finding("LC302", message, _ADVICE, Stop(choice.at, "chosen", "chooses by the held-out score"), others)
