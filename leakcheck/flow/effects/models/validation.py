"""A library's own cross-validation and searches: clone, fit on one fold's training rows, score on the rest."""

from __future__ import annotations

from leakcheck.flow.domain.data import Data, Rowless
from leakcheck.flow.domain.objects import Estimator
from leakcheck.flow.domain.tables import with_rows
from leakcheck.flow.domain.values import Arguments, Handle, Items, Mapping, Value
from leakcheck.flow.effects.invocation import MADE, Invocation, effect
from leakcheck.flow.effects.models import fitting, named_columns, splitting, tuning
from leakcheck.flow.language import scoring
from leakcheck.flow.language.conversion import as_data
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.knowledge.roles import ESTIMATORS
from leakcheck.record.builder import align, amend, one_at_a_time
from leakcheck.record.events import Choice, Report, Score
from leakcheck.record.provenance import Origin, events


def one_fold(
    run: Interpreter, model: Value, data: Data, target: Data | None, splitter: Value | None, has_groups: bool, name: str
) -> tuple[Data, Data | None]:
    """Predictions for a fold's validation rows, and those rows' labels."""
    data, target = fitting.features_and_target(data, target)
    rows = with_rows(data)
    if target and target.rows:
        align(rows, target.rows)
    node = run.node
    with run.loop() as loop:
        one_at_a_time(loop, "folds")
        training, validation = splitting.fold_rows(run, rows.with_grain(), splitter, has_groups, f"`{name}`")
        clone = fitting.cloned(run, model)
        given = Arguments.of(data.derive(rows=training), target and target.derive(rows=training))
        fitted = run.call_method(clone, "fit", given)
        run.node = node
        adds_columns = type(fitted) is Estimator and fitted.option("fits_copy")
        held_out = Arguments.of(data.derive(rows=validation))
        predicted = run.call_method(
            fitted if adds_columns else clone, "transform" if adds_columns else "predict", held_out
        )
    run.node = node
    return as_data(run, predicted), target and target.derive(rows=validation)


@effect(
    "cross_validation",
    "Fits and scores a model in each fold.",
    "model:0:estimator data:1:X target:2:y splitter:cv groups",
    "label_column predicts curve forward",
)
def _cross_validation(call: Invocation) -> Value:
    run = call.run
    model = call.given("model")
    if model is None:
        model = Estimator(f"{call.entry.library}.{call.name}", "model", run.now())
        amend(model.model, family=call.entry.library)
        model.own = frozenset(events(call.arguments.marks(), Choice))
    splitter, has_groups = call.given("splitter"), call.given("groups") is not None
    data, target = named_columns.features_and_target(call)
    if splitter is None and call.flag("forward"):
        splitter = Handle(call)
        splitter.role = "splitter"
    predicted, labels = one_fold(run, model, data, target, splitter, has_groups, call.name)
    if call.flag("predicts"):
        # Each row's prediction comes from the folds without it, so no one fit shaped the whole column.
        marks = frozenset(mark for mark in predicted.marks() if type(mark) is not Origin or mark in data.marks())
        return predicted.collapsed(marks, rows=data.rows)
    score = scoring.score(run, predicted, labels)
    for each in events(score.marks(), Score):
        amend(each, is_curve=bool(call.flag("curve")))
    return score


@effect("search", "Makes a cross-validated search.", "model:0:estimator grid:1:param_grid splitter:cv", MADE)
def _search(call: Invocation) -> Value:
    estimator = fitting.construct(call)
    estimator.parts = [(call.given("model") or Rowless(), None)]
    return estimator


def search(run: Interpreter, estimator: Estimator, data: Data, target: Data | None, groups: Value | None) -> None:
    assert estimator.made is not None
    model, splitter = estimator.parts[0][0], estimator.made.given("splitter")
    predicted, labels = one_fold(run, model, data, target, splitter, groups is not None, estimator.name)
    scores = events(scoring.score(run, predicted, labels).marks(), Score)
    choice = estimator.choice = Choice(run.now(), "setting", f"`{estimator.name}`", tuple(scores), by_library=True)
    if not _is_single(estimator.made.given("grid")):
        run.record.choices.append(choice)
    for score in scores:
        amend(score, search=choice)
    best = fitting.cloned(run, model)
    if type(best) is Estimator:
        best.own |= {choice}
    fitted = run.call_method(best, "fit", Arguments.of(data, target))
    estimator.best = fitted if type(fitted) is Estimator else best
    estimator.own = estimator.own | {choice}


@effect("best_model", "A search's winner.", "", "", (*ESTIMATORS, "study"))
def _best_model(call: Invocation) -> Value:
    if type(call.receiver) is Handle:
        return Items([call.receiver.state.get("model") or Rowless()], exact=False)
    return call.estimator().best or call.estimator()


@effect("best_score", "The score that chose a search's winner.", "", "", (*ESTIMATORS, "study", "data"))
def _best_score(call: Invocation) -> Value:
    choices = events(call.receiver.own if call.receiver else call.arguments.marks(), Choice)[-1:]
    for choice in choices:
        amend(choice, reported=choice.reported or call.run.now())
    return Rowless(frozenset([*choices, *(score for choice in choices for score in choice.scores)]))


@effect("best_trial", "A search's winning settings and score, in one object.", "", "settings several", ("study",))
def _best_trial(call: Invocation) -> Value:
    choices = events(call.handle().own, Choice)[-1:]
    trial = Rowless(frozenset(mark for each in choices for mark in (each, Report(each.at, each), *each.scores)))
    trial.members = dict.fromkeys(call.words("settings"), tuning.chosen_settings(call.handle()))
    return Items([trial], exact=False) if call.flag("several") else trial


@effect("all_scores", "Every candidate's score.", "", "", ESTIMATORS)
def _all_scores(call: Invocation) -> Value:
    """The table of every candidate's score: not the best score, but cross-validated figures all the same."""
    if (choice := call.estimator().choice) is None:
        return Rowless()
    for score in choice.scores:
        amend(score, shown=call.run.now(), is_curve=choice in call.run.record.choices)
    return Rowless(frozenset({choice, *choice.scores}))


def _is_single(grid: Value | None) -> bool:
    if type(grid) is not Mapping or not grid.exact:
        return False
    return all(type(values) is Items and values.exact and len(values.items) == 1 for values in grid.entries.values())
