"""LC303: held-out rows steered training, and were then scored as the result."""

from collections.abc import Iterator

from leakcheck.checks.choices import rescorings, unconfirmed
from leakcheck.checks.evaluations import Evaluation, Evaluations
from leakcheck.checks.reporting import Stop, finding, outcome
from leakcheck.findings import Finding
from leakcheck.record.events import Choice
from leakcheck.record.places import Moment

_ADVICE = "stop on a validation part of the training rows, and keep these rows for the final score"


def check(evaluations: Evaluations) -> Iterator[Finding]:
    for choice, used in unconfirmed(evaluations, "epoch"):
        if result := _result(evaluations, choice, used):
            message = f"{choice.name} watches the held-out rows that then give the reported score"
            main = Stop(choice.at, "chosen", "steers training by the held-out rows")
            others = [*outcome(used)[:-1], Stop(result, "scored", "reports a score on the same rows")]
            yield finding("LC303", message, _ADVICE, main, others)


def _result(evaluations: Evaluations, choice: Choice, used: Evaluation) -> Moment | None:
    for each in rescorings(evaluations, choice):
        # A score that only picks among models is judged with that choice.
        if each.score and not (each.is_inner() and each.score.search and evaluations.is_confirmed(each.score.search)):
            is_final = choice.by_library or not _in_same_loop(choice, each.score.at)
            if is_final and not (each.is_inner() and each.score.search and each.score.search.by_library):
                return each.score.at
    shows_score = any(score.shown is choice.shown for score in choice.scores)
    best = choice.reported if choice.by_library else choice.shown if shows_score else None
    is_result = best and not best.linked and (choice.by_library or not _in_same_loop(choice, best))
    return best if is_result else None


def _in_same_loop(choice: Choice, at: Moment) -> bool:
    return bool(choice.at.loops) and choice.at.loops[-1] in at.loops
