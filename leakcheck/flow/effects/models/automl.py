"""Libraries that are given a whole table, and split it, fit and score by themselves."""

from __future__ import annotations

from leakcheck.flow.domain.data import Data, Rowless
from leakcheck.flow.domain.objects import Estimator
from leakcheck.flow.domain.tables import with_rows
from leakcheck.flow.domain.values import Const, Handle, Items, Value, flattened, identity
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.effects.models import fitting, forecasting, named_columns, splitting, validation
from leakcheck.flow.effects.tables import columns
from leakcheck.flow.language import scoring
from leakcheck.flow.language.conversion import as_data
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.knowledge.roles import ESTIMATORS
from leakcheck.record.builder import amend
from leakcheck.record.events import Choice
from leakcheck.record.provenance import events
from leakcheck.record.rows import contains

_PARTS = {"dataset": ("X", "y"), "train": ("X_train", "y_train"), "test": ("X_test", "y_test")}
"""What an experiment keeps: each table, with its features and its target."""


def _current(run: Interpreter) -> list[Handle]:
    """The experiment that was set up last, on which a library's plain functions work."""
    return run.remember("current experiment", list)


def _experiment(call: Invocation) -> Handle | None:
    found = call.receiver if type(call.receiver) is Handle else next(iter(_current(call.run)), None)
    return found if found and "dataset" in found.state else None


@effect(
    "experiment_setup",
    "Sets a table's test rows apart for the models that follow.",
    "data:0:data label_column ignored_columns test_data shuffle stratify test_size train_size seed folds",
    "forecasts unsupervised",
)
def _setup(call: Invocation) -> Value:
    run, data = call.run, call.data().derive()
    experiment = call.receiver if type(call.receiver) is Handle else Handle(call)
    experiment.made, experiment.role = call, "experiment"
    _current(run)[:] = [experiment]
    test = call.table("test_data")
    parts = [data, test or data] if test or call.flag("unsupervised") else splitting.halves(call, [data])
    for (name, fields), table in zip(_PARTS.items(), [data, *parts], strict=True):
        for key, value in zip((name, *fields), (table, *_divided(call, table)), strict=True):
            experiment.state[key] = experiment.state[f"{key}_transformed"] = value or Rowless()
    return experiment


def _divided(setup: Invocation, table: Data) -> tuple[Data, Data | None]:
    run, key = setup.run, setup.get("label_column")
    if ignored := setup.given("ignored_columns"):
        table = named_columns.without(run, table, ignored)
    if setup.flag("unsupervised"):
        return table, None
    if setup.flag("forecasts"):
        return forecasting.lagged(run, table, setup.name), table
    if key is None or (isinstance(key, Data) and key.form == "column" and key.rows and key.rows.is_kind("loaded")):
        target = columns.at_position(table, -1) if key is None else key.derive(rows=table.rows)
        return table.widened(), target
    return named_columns.without(run, table, key), named_columns.target_in(run, table, key)


@effect("experiment_part", "One of an experiment's tables, by name.", "name:0:variable")
def _part(call: Invocation) -> Value:
    experiment = _experiment(call)
    return (experiment and experiment.state.get(str(call.constant("name")))) or Rowless()


@effect("experiment_fit", "Cross-validates and fits a model on an experiment's rows.", "model count", "final")
def _fit(call: Invocation) -> Value:
    run, experiment = call.run, _experiment(call)
    if experiment is None:
        return run.libraries.call_unknown(run, call.name, call.arguments)
    earlier = next((each for each in flattened(call.given("model") or Rowless()) if type(each) is Estimator), None)
    model = Estimator(earlier.name if earlier else call.name, "model", run.now())
    model.own = frozenset(events(call.arguments.marks(), Choice))
    amend(model.model, family=call.entry.library)
    setup, table = experiment.made, as_data(run, experiment.state["dataset" if call.flag("final") else "train"])
    features, target = _divided(setup, table)
    if target and not call.flag("final") and not setup.flag("forecasts"):
        # The hold-out already shows a split by row, and folds of another kind are not known to be one.
        is_plain = setup.given("folds") is None and not with_rows(table).is_shuffled()
        score = _cross_validated(run, model, features, target, mixes=is_plain)
        experiment.state["scores"] = score
        run.show([score])
    fitting.fit(run, model, features, target)
    model.target_key = None if setup.flag("forecasts") else named_columns.target_key(setup)
    return model if identity(call.given("count")) in (None, 1) else Items([model], exact=False)


def _cross_validated(run: Interpreter, model: Estimator, features: Data, target: Data, mixes: bool) -> Data:
    plain = Estimator(model.name, "model", model.at)
    plain.model = model.model
    predicted, labels = validation.one_fold(run, plain, features, target, None, False, model.name)
    for side in with_rows(predicted).sides() - with_rows(features).sides():
        amend(side.cut, mixes=mixes)
    return scoring.score(run, predicted, labels)


@effect("experiment_predict", "Predicts for an experiment's test rows, or for others.", "model:0 data", "outputs")
def _predict(call: Invocation) -> Value:
    """Gives the table with the `outputs` as new columns, and prints a score if it has the labels."""
    run, experiment, given = call.run, _experiment(call), call.given("model")
    model = next((each for each in flattened(given or Rowless()) if type(each) is Estimator), None)
    table = call.table("data") or (as_data(run, experiment.state["test"]) if experiment else None)
    if model is None or table is None:
        return run.libraries.call_unknown(run, call.name, call.arguments)
    features, target = (
        _divided(experiment.made, table) if experiment else named_columns.read_by(run, model, table, None)
    )
    predicted = fitting.predict(run, model, features)
    known = [source for fit in model.fits for source in fit.rows.sources()]
    has_labels = not call.given("data") or with_rows(table).sources()[0] in known
    # A forecaster that was fitted on the whole series predicts what comes after it.
    is_ahead = (
        experiment
        and experiment.made.flag("forecasts")
        and model.trained_on
        and contains(with_rows(model.trained_on), with_rows(table))
    )
    if target and has_labels and not is_ahead:
        score = scoring.score(run, predicted, target)
        run.show([score])
        if experiment:
            experiment.state["scores"] = score
    result = table.derive(form="frame")
    for name in call.words("outputs"):
        if name != identity(model.target_key):
            columns.assign(run, result, Const(name), predicted)
    return result


@effect("own_score", "A score on rows that the estimator held out itself.", "", "cross_validates", ESTIMATORS)
def _own_score(call: Invocation) -> Value:
    """It is an evaluation where the model `cross_validates`. Beside a test split, that only served the tuning."""
    model = call.estimator()
    features = model.trained_on if call.flag("cross_validates") else None
    if features is None or not model.fits or any(side.cut.divides() for side in with_rows(features).sides()):
        amend(model.model, escapes=True)
        return Rowless()
    return _cross_validated(call.run, model, features, features.collapsed(model.fits[-1].target), mixes=False)
