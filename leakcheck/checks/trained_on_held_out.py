"""LC202: a model was fitted on rows that were set apart, then scored on them."""

from collections.abc import Iterator

from leakcheck.checks.evaluations import Evaluation, Evaluations, reads_target, target_columns
from leakcheck.checks.reporting import Stop, finding, graded
from leakcheck.findings import Finding
from leakcheck.record.places import Moment
from leakcheck.record.provenance import raw
from leakcheck.record.rows import Cut, Side, contains, disjoint


def check(evaluations: Evaluations) -> Iterator[Finding]:
    for evaluation in evaluations.own:
        fit, score = evaluation.fit, evaluation.score
        if score is None or (score.monitored and evaluations.is_tested(fit)):
            continue
        if not (apart := set_apart_at(evaluations, evaluation)):
            continue
        is_confirmed = bool(evaluation.is_inner() and score.search and evaluations.is_confirmed(score.search))
        severity, caveat = graded(evaluation, is_confirmed)
        if fit.model.is_network and fit is not evaluation.prediction.fits[-1]:
            message = f"`{fit.model.name}` keeps what it learned here when it is later scored on some of these rows"
            advice = "build a new model, with new layers, for each split or fold"
        else:
            message = f"`{fit.model.name}` is fitted on rows that were held out, and then scored on them"
            advice = "fit on the training part of the same split that the scored rows come from"
        others = [Stop(apart, "split", "sets those rows apart"), Stop(score.at, "scored", "scores them")]
        yield finding(
            "LC202", message + caveat, advice, Stop(fit.at, "fitted", "trains on held-out rows"), others, severity
        )


def set_apart_at(evaluations: Evaluations, evaluation: Evaluation) -> Moment | None:
    """Where the code set the scored rows apart, if the model was trained on some of them all the same."""
    fit, rows = evaluation.fit, evaluation.rows
    if not fit.target or evaluation.is_assumed or not evaluations.overlaps(fit.rows, rows):
        return None
    sides = sorted(rows.common_sides(), key=lambda side: side.cut.at.serial)
    sides = [side for side in sides if not (fit.model.is_network and _is_within_batch(side))]
    if contains(rows, fit.rows):
        # The very rows that it was fitted on: held-out ones only if the last split said so.
        splits = [side for side in sides if side.cut.kind in ("split", "folds")]
        sides = splits[-1:] if contains(fit.rows, rows) and not evaluations.is_tested(fit) else []
    else:
        sides = [side for side in sides if side not in fit.rows.common_sides()]
    for side in reversed(sides):
        is_second_sample = side.cut.kind == "sample" and side.part and not contains(fit.rows, rows)
        if side.is_set_apart() or (is_second_sample and side.inside) or _is_other_part(evaluations, side):
            return side.cut.made_before(evaluation.prediction.at.serial)
    is_test_file = all(source.is_held_out() for source in rows.sources())
    has_more = any(source.purpose == "train" for source in fit.rows.sources())
    return rows.regions[0].source.at if is_test_file and has_more and contains(fit.rows, rows) else None


def _is_within_batch(side: Side) -> bool:
    """A slice of one batch holds nothing out."""
    return side.cut.kind == "slice" and any(loop.over == "rows" for loop in side.cut.at.loops)


def _is_other_part(evaluations: Evaluations, side: Side) -> bool:
    """One part of a division whose other part the code took too, and on which alone no model was trained."""
    cut = side.cut
    if side.moves_with():
        return side.inside and side.complement() in cut.taken and cut.kind == "slice"
    if cut.loop or not cut.divides() or side in evaluations.training_sides:
        return False
    if cut.kind in ("slice", "sample") or cut.of_positions:
        return any(disjoint(side, other) or _is_remainder(side, other) for other in cut.taken)
    # A condition on a column may as well sort the rows into groups, which are then all scored.
    scored = {each for score in evaluations.record.scores for each in score.rows.sides()}
    has_rest = cut.kind == "mask" and side.inside and side.complement() in cut.taken - scored
    return has_rest and not _is_by_class(evaluations, cut)


def _is_remainder(side: Side, other: Side) -> bool:
    """As many rows as the other slice leaves over, taken from the wrong end."""
    if side.lower or other.lower or not side.upper or not other.upper or side == other:
        return False
    total = side.upper.plus(other.upper)
    return len(total.symbols()) == 1 and total.reaches_end() and not side.upper.reaches_end()


def _is_by_class(evaluations: Evaluations, cut: Cut) -> bool:
    return not cut.tested or any(reads_target(raw(cut.tested), target_columns(fit)) for fit in evaluations.record.fits)
