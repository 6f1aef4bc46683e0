"""LC303: held-out rows steered training, and were then scored as the result."""

from collections.abc import Iterator

from leakcheck.checks.choices import rescorings, unconfirmed
from leakcheck.checks.evaluations import Evaluation, Evaluations
from leakcheck.checks.parts import purpose
from leakcheck.checks.reporting import Stop, finding, outcome
from leakcheck.findings import Finding
from leakcheck.record.events import Choice
from leakcheck.record.places import Moment

_ADVICE = "stop on a validation part of the training rows, and keep these rows for the final score"


def check(evaluations: Evaluations) -> Iterator[Finding]:
    reported = set()
    for choice, used in sorted(unconfirmed(evaluations, "epoch"), key=lambda pair: pair[0].is_figure_only):
        # Also keeping the best of each other figure is the same flaw.
        flaw = used.prediction, choice.at.site.module
        if not (choice.is_figure_only and flaw in reported) and (result := _result(evaluations, choice, used)):
            reported.add(flaw)
            message = f"{choice.name} watches the held-out rows that then give the reported score"
            main = Stop(choice.at, "chosen", "steers training by the held-out rows")
            others = [*outcome(used)[:-1], Stop(result, "scored", "reports a score on the same rows")]
            yield finding("LC303", message, _ADVICE, main, others)


def _result(evaluations: Evaluations, choice: Choice, used: Evaluation) -> Moment | None:
    for each in rescorings(evaluations, choice):
        # A score that only picks among models is judged with that choice.
        search = each.score.search if each.score and each.is_inner() else None
        is_inner = search and (search.by_library or evaluations.is_confirmed(search))
        if each.score and not is_inner and (choice.by_library or not _in_same_loop(choice, each.score.at)):
            return each.score.at
    best = choice.reported
    steers = choice.keeps_weights or not (
        choice.by_library or choice.is_figure_only or not used.score or not used.score.shown
    )
    if best is None and steers and used.score and purpose(used.score) == "test":
        best = used.score.at
    return best if best and not best.linked else None


def _in_same_loop(choice: Choice, at: Moment) -> bool:
    return bool(choice.at.loops) and choice.at.loops[-1] in at.loops
