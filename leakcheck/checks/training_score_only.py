"""LC203: a supervised model's only score is on the rows that it was fitted on."""

from collections.abc import Iterator

from leakcheck.checks.evaluations import Evaluation, Evaluations
from leakcheck.checks.reporting import Stop, finding
from leakcheck.checks.trained_on_held_out import set_apart_at
from leakcheck.findings import Finding
from leakcheck.record.events import Score
from leakcheck.record.provenance import raw
from leakcheck.record.rows import contains

_ADVICE = "score it on rows that it was not fitted on: a held-out part, or cross-validation"


def check(evaluations: Evaluations) -> Iterator[Finding]:
    told = [(score, fit) for score, fit in evaluations.untouched_scores([]) if _is_told(score)]
    # A model that another script both fits and scores says nothing about this one's.
    tested = {fit.model.family for score, fit in told if not (fit.at.linked and score.at.linked)}
    tested |= {each.fit.model.family for each in evaluations.all if each.score and set_apart_at(evaluations, each)}
    tested |= {fit.model.family for p in evaluations.record.predictions if p.escapes for fit in p.fits}
    tested |= {
        each.fit.model.family
        for each in evaluations.held_out
        if each.score and each.fit.model.is_network and _is_told(each.score)
    }
    reported = set()
    for evaluation in evaluations.own:
        fit, score = evaluation.fit, evaluation.score
        model = fit.model
        if score is None or score.shown is None or score.monitored or model.family in tested or model in reported:
            continue
        if evaluations.has_lost_score([fit.rows], fit.at):
            continue
        if (
            fit.target
            and not evaluation.is_assumed
            and not (fit.target_varies or fit.may_be_masked)
            and not model.for_inference
            and not model.escapes
            and _is_on_training_rows(evaluation)
        ):
            reported.add(model)
            message = f"the only score of `{model.name}` is on the rows that it was fitted on"
            main = Stop(score.at, "scored", "scores the training rows")
            yield finding("LC203", message, _ADVICE, main, [Stop(fit.at, "fitted", "is fitted on the same rows")])


def _is_told(score: Score) -> bool:
    """A search's inner scores count only if the user gets to see them."""
    search = score.search
    return not (search and search.by_library and search.kind == "setting") or bool(search.reported or score.shown)


def _is_on_training_rows(evaluation: Evaluation) -> bool:
    fitted, scored = (
        {(o.source, o.column) for o in raw(m)} for m in (evaluation.fit.inputs, evaluation.prediction.inputs)
    )
    # A bound does not say whether it includes its end, so rows equal to some value may lie just outside it.
    ours = evaluation.fit.rows.sides()
    bounded = {side.cut.column for side in ours if side.cut.kind == "threshold"}
    if any(side.cut.picks_class and side.cut.column in bounded for side in evaluation.rows.sides() - ours):
        return False
    # Two entries of one unknown object share its rows for us, and may be different tables.
    return (
        contains(evaluation.fit.rows, evaluation.rows)
        and fitted == scored
        and not evaluation.rows.is_kind("unknown", "built")
    )
