"""Each way from data to a score, and the losses that lie on it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from leakcheck.checks.evaluations import Evaluation, Evaluations
from leakcheck.checks.parts import is_of_test_part
from leakcheck.record.events import Prediction, Record
from leakcheck.record.losses import UNTRACED_MODEL, Loss, losses_in
from leakcheck.record.places import Moment, Site
from leakcheck.record.provenance import raw, united
from leakcheck.record.rows import Cut, Rows, disjoint


class Way(NamedTuple):
    end: Moment
    losses: list[Loss]
    evaluations: Sequence[Evaluation] = ()
    """None where the model or the score was not recognised."""
    is_evaluation: bool = True
    is_partial: bool = False
    is_helper: bool = False
    uncalled: str = ""


def ways(evaluations: Evaluations) -> list[Way]:
    unseen = (*_unscored(evaluations), *_without_model(evaluations))
    found = [*_evaluated(evaluations), *(way for way in unseen if not way.end.site.is_in_unit_test())]
    if not any(way.is_evaluation for way in found):
        found += (way for way in _unmodelled(evaluations.record) if not way.end.site.is_in_unit_test())
    elif any(not way.is_partial for way in found):
        # Beside a program that runs, a function that nothing calls is dead code.
        found = [way for way in found if not any(loss.cause == "no_caller" and loss.is_unused for loss in way.losses)]
    refused = [loss for loss in evaluations.record.losses if loss.cause == "bad_configuration"]
    refused += [loss for loss in evaluations.record.losses if loss.stops_work][:1]
    open_choices = (each for each in evaluations.record.choices if each.tester and not evaluations.is_confirmed(each))
    refused += [each.tester for each in open_choices if each.tester and not any(map(is_of_test_part, each.scores))][:1]
    stopped = [Way(loss.at, [loss], is_evaluation=False) for loss in (*evaluations.record.bounds[:1], *refused)]
    return [
        *(_from_entry_point(evaluations.record, way) for way in found),
        *_unused_stages(evaluations.record),
        *stopped,
    ]


def _from_entry_point(record: Record, way: Way) -> Way:
    """Whatever a function without a caller lacks is one loss, which stands on that function."""
    lacking = [loss for loss in way.losses if loss.cause == "no_caller"]
    if not lacking:
        return way
    others = [loss for loss in way.losses if loss.cause != "no_caller"]
    for at in (way.end, *(loss.at for loss in lacking)):
        start = (at.site.calls() or [at.site])[0]
        if name := next((name for site, name in record.entry_points if site.node is start.node), None):
            loss = Loss(at._replace(site=start), "no_caller", lacking[0].subject)
            return way._replace(losses=[loss, *others], uncalled=name)
    return way._replace(losses=[*(Loss(each.at, "dynamic", f"`{each.subject}`") for each in lacking[:1]), *others])


def _evaluated(evaluations: Evaluations) -> Iterator[Way]:
    by_end: dict[tuple[object, ...], list[Evaluation]] = defaultdict(list)
    judged = {each.fit.model for each in evaluations.own if each.score and not each.score.monitored}
    for each in evaluations.own:
        is_aside = each.fit.model in judged and (each.score is None or each.score.monitored)
        if not is_aside and (each.score or not (_figure_from(each.prediction) or _is_served(each))):
            by_end[_path((each.score or each.prediction).at.site)].append(each)
    for group in by_end.values():
        distinct = dict.fromkeys(loss for each in group for loss in _losses_of(evaluations, each))
        losses = sorted(distinct, key=lambda loss: loss.at.serial)
        yield _way((group[0].score or group[0].prediction).at, losses, group)


def _is_served(each: Evaluation) -> bool:
    """A model that was followed predicts for rows that come from outside, as in a request. Nothing scores them."""
    is_foreign = each.rows.is_kind("argument", "unknown") and not any(s.is_held_out() for s in each.rows.sources())
    return is_foreign and (each.fit.at.linked or not losses_in(each.fit.inputs | each.fit.target, each.fit.rows))


def _way(end: Moment, losses: list[Loss], evaluations: Sequence[Evaluation] = (), is_partial: bool = False) -> Way:
    # A caller may know it.
    lacks_input = any(loss.cause in ("no_caller", "unknown_input", *UNTRACED_MODEL) for loss in losses)
    return Way(end, losses, evaluations, is_partial=is_partial or lacks_input)


def _path(site: Site) -> tuple[object, ...]:
    return (*(call.node for call in site.calls()), site.node)


def _losses_of(evaluations: Evaluations, each: Evaluation) -> list[Loss]:
    fit = each.fit
    if fit.model.is_untraced and fit.model.loss:
        return [fit.model.loss] if each.score else []
    if losses := losses_in(united(each.inputs(), fit.target), fit.rows, each.rows):
        return losses
    if each.score and each.score.handed_to and each.held_out and not any(evaluations.untouched_scores([each.rows])):
        return [each.score.handed_to]
    at = _unrelated_at(evaluations, each) if each.score else None
    return [Loss(at, "unrelated_rows", fit.model.name)] if at else []


def _unrelated_at(evaluations: Evaluations, each: Evaluation) -> Moment | None:
    """Where it stops being known how the scored rows relate to those of the fit."""
    fit, first = each.fit, next(score.at for score in each.prediction.scores if not score.assumed)
    if each.cut and _may_overlap(each.cut, fit.rows, each.rows):
        return each.cut.at
    if not each.is_assumed and each.held_out and (each.cut is None or each.cut.kind not in ("unknown", "parts")):
        return None
    if not each.held_out and evaluations.overlaps(fit.rows, each.rows):
        return first if fit.may_be_masked else None
    unknown = [side.cut.at for side in fit.rows.sides() ^ each.rows.sides() if side.cut.kind in ("unknown", "parts")]
    return min(unknown, key=lambda at: at.serial, default=first)


def _figure_from(prediction: Prediction) -> Moment | None:
    """Where something was computed from the prediction that may be a score."""
    return next((score.at for score in prediction.scores), prediction.summarised)


def _unscored(evaluations: Evaluations) -> Iterator[Way]:
    """Models that are trained, and may be scored where or how we cannot tell."""
    record = evaluations.record
    scored = {each.fit.model for each in evaluations.all if each.score}
    figures = {fit.model: at for p in record.predictions if not p.trains and (at := _figure_from(p)) for fit in p.fits}
    orphans = [
        p for p in record.predictions if not (p.fits or p.trains or scored) and p.part and p.part.purpose != "train"
    ]
    for model, fit in {
        fit.model: fit for fit in record.fits if (fit.target or fit.model.is_network) and not fit.at.linked
    }.items():
        if model in scored or model.for_inference:
            continue
        earlier = losses_in(fit.inputs | fit.target, fit.rows)
        later = (
            [model.loss] if model.loss else [Loss(figures[model], "no_score", model.name)] if model in figures else []
        )
        later = (
            later
            or [Loss(each.at, "other_model", model.name) for each in orphans if each.at.serial > fit.at.serial][:1]
        )
        is_predicted = any(each.fit.model is model for each in evaluations.own)
        if later or (earlier and not is_predicted and earlier[0].cause == "no_caller"):
            yield _way(fit.at, earlier or later, is_partial=True)._replace(is_helper=not later)


def _without_model(evaluations: Evaluations) -> Iterator[Way]:
    """Scores of predictions that we did not see being made, or of a model that we did not see being trained."""
    record, found = evaluations.record, {}
    is_scored = any(each.score for each in evaluations.own)
    for stray in (each for each in record.stray_scores if not each.at.linked):
        sources = (origin.source for origin in raw(stray.inputs) if origin.source)
        losses = losses_in(stray.inputs, stray.rows, *map(Rows.of, sources))
        if losses or not is_scored:
            way = _way(stray.at, losses[:1] or [Loss(stray.at, "no_model", "")], is_partial=True)
            found[_path(stray.at.site)] = way._replace(is_helper=stray.rows.is_kind("argument"))
    restored = [loss for loss in record.losses if loss.cause in UNTRACED_MODEL]
    for score in (each for each in record.scores if not (each.prediction.fits or each.prediction.trains)):
        if not (score.assumed or score.at.linked or evaluations.own):
            loaded = [each for each in restored if each.at.serial < score.at.serial][-1:]
            losses = losses_in(score.prediction.inputs, score.rows)[:1] or loaded or [Loss(score.at, "no_model", "")]
            found[_path(score.at.site)] = _way(score.at, losses, is_partial=True)
    return iter(found.values())


def _unmodelled(record: Record) -> Iterator[Way]:
    """A program with no model in sight may prepare data for one, or hand a split to one that we do not know."""
    for loss in (each for each in record.losses if not each.at.linked and each.cause != "unused_stage"):
        is_split = loss.rows and any(side.cut.kind in ("split", "folds") for side in loss.rows.sides())
        is_training = loss.cause in ("no_rows", "unknown_trainer")
        if is_split or loss.cause == "unknown_output" or (is_training and not record.fits):
            yield Way(loss.at, [loss], is_evaluation=is_training, is_partial=True)
    guessed = (each for each in record.losses if each.cause == "no_model" and not each.at.linked)
    if first := next(guessed, None):
        loaded = [each for each in record.losses if each.cause in UNTRACED_MODEL and each.at.serial < first.at.serial]
        yield Way(first.at, loaded[-1:] or [first], is_partial=True, is_helper=not loaded)


def _unused_stages(record: Record) -> Iterator[Way]:
    """What a pipeline prepares, from rows that no model of this program sees. Another program may yet read it."""
    seen = (*(fit.rows for fit in record.fits), *(prediction.rows for prediction in record.predictions))
    used = {source.root() for rows in seen for source in rows.sources()}
    for loss in (each for each in record.losses if each.cause == "unused_stage" and not each.at.linked):
        if loss.rows and used.isdisjoint(source.root() for source in loss.rows.sources()):
            yield Way(loss.at, [loss], is_evaluation=False, is_partial=True)


def _may_overlap(cut: Cut, training: Rows, scored: Rows) -> bool:
    """Two ranges of one column are taken to be apart even where their bounds cannot be compared."""
    ours, theirs = ([side for side in rows.sides() if side.cut is cut] for rows in (training, scored))
    return cut.kind == "threshold" and bool(ours) and not any(disjoint(a, b) for a in ours for b in theirs)
