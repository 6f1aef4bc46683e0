"""LC201: rows were copied or synthesised, and the twins then landed on both sides of a split."""

from collections.abc import Iterator

from leakcheck.checks.evaluations import Evaluations
from leakcheck.checks.influence import Influence, influences, spares_final_score
from leakcheck.checks.repairs import repair
from leakcheck.checks.reporting import Stop, finding, graded, outcome
from leakcheck.findings import Finding


def check(evaluations: Evaluations) -> Iterator[Finding]:
    for influence in copies_split_apart(evaluations):
        step = influence.step
        severity, caveat = graded(influence.evaluation, spares_final_score(evaluations, influence))
        message = f"`{step.name}` added copies of rows before the split, so near twins land on both sides{caveat}"
        main = Stop(step.at, "learned", "copies or synthesises rows")
        yield finding("LC201", message, repair("LC201", influence), main, outcome(influence.evaluation), severity)


def copies_split_apart(evaluations: Evaluations) -> Iterator[Influence]:
    is_resampled = any(step.kind == "resampling" for step in evaluations.record.steps)
    for influence in influences(evaluations) if is_resampled else ():
        step, evaluation = influence.step, influence.evaluation
        cut = evaluation.cut
        if step.kind != "resampling" or not influence.saw_training_rows or cut is None or cut.grouped:
            continue
        is_on_both_sides = all(
            not side.isdisjoint(influence.origins) for side in (evaluation.fit.inputs, evaluation.prediction.inputs)
        )
        if (
            is_on_both_sides
            and evaluation.split_at().serial > step.at.serial
            and (cut.is_arbitrary() or cut.of_positions or cut.kind in ("split", "slice"))
        ):
            yield influence
