"""Models of a series' own past. What they predict is a horizon: the rows that follow those that they were given."""

from __future__ import annotations

from leakcheck.flow.domain.data import Data, Rowless
from leakcheck.flow.domain.objects import Estimator
from leakcheck.flow.domain.tables import with_rows
from leakcheck.flow.domain.values import Items, Value, flattened
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.effects.models import fitting, named_columns
from leakcheck.flow.effects.tables import columns, picking
from leakcheck.flow.effects.tables.series import note_layout
from leakcheck.flow.language import scoring
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.knowledge.roles import ESTIMATORS
from leakcheck.record.amounts import Amount
from leakcheck.record.builder import amend
from leakcheck.record.events import Prediction
from leakcheck.record.provenance import NO_MARKS, Marks, events, shifted, widen
from leakcheck.record.rows import Rows, Source

_SERIES = "target data past label_column"
"""`data` are regressors that are read at the forecast row, and `past` those that are read only before it."""


def training_data(call: Invocation, estimator: Estimator) -> tuple[Data, Data]:
    """The series as the target, and its own earlier rows with the regressors as features."""
    run, table = call.run, call.table("data") or call.table("past")
    if table and estimator.target_key:
        series = named_columns.target_in(run, table, estimator.target_key)
    else:
        series = call.labels() or call.data()
    rows = with_rows(series)
    if run.repeats() and rows.regions[-1].sides:
        # A history that grows in a loop gets each later row only after that row's forecast.
        series = series.derive(rows=rows._replace(regions=rows.regions[:1]))
    return lagged(run, series, estimator.name).adding(_regressors(call, estimator)), series


def lagged(run: Interpreter, series: Data, by: str) -> Data:
    note_layout(run, with_rows(series), "time", by)
    return series.collapsed(_earlier(series.marks()), form="array", name=None)


def _earlier(marks: Marks) -> Marks:
    return widen(shifted(marks, -1, None))


def _regressors(call: Invocation, estimator: Estimator) -> Marks:
    present, past = (_read(call, estimator, slot) for slot in ("data", "past"))
    return present | _earlier(past)


def _read(call: Invocation, estimator: Estimator, slot: str) -> Marks:
    """The `index_columns` only say which series and step a row is."""
    if (table := call.table(slot)) is None:
        return NO_MARKS
    features = named_columns.read_by(call.run, estimator, table, None)[0].derive()
    features.remove(estimator.made.words("index_columns") if estimator.made else ())
    return features.marks()


@effect("regressor", "Names one more column for a forecaster to read.", "name:0:name", "", ESTIMATORS)
def _regressor(call: Invocation) -> Value:
    model = call.estimator()
    keys = model.input_key or (model.made and model.made.get("input_columns")), call.given("name")
    model.input_key = Items(flattened(Items([key for key in keys if key])))
    return model


@effect("forecast", "Predicts the rows that follow.", _SERIES, "fits scores", ESTIMATORS)
def _forecast(call: Invocation) -> Value:
    run, estimator = call.run, call.estimator()
    if call.flag("fits") and (call.given("target") or call.given("past")):
        named_columns.note_keys(call, estimator)
        fitting.fit(run, estimator, *training_data(call, estimator))
    if (history := estimator.trained_on) is None:
        return Rowless(estimator.learned)
    horizon = Rows.of(Source("a forecast's horizon", "built"))
    given = history.adding(_regressors(call, estimator), rows=_following(with_rows(history)) or horizon)
    forecast = fitting.predict(run, estimator, given).derive(rows=horizon)
    amend(events(forecast.marks(), Prediction)[-1], is_forecast=True)
    if not call.flag("scores"):
        return forecast
    table = call.table("past") or call.labels()
    return scoring.score(run, forecast, table) if table else Rowless(estimator.learned)


def _following(rows: Rows) -> Rows | None:
    """What is left of the series, where the rows are a run of it that ends early."""
    ends = [side for side in rows.common_sides() if side.inside and side.upper and not side.cut.shuffled]
    end = max(ends, key=lambda side: side.cut.at.serial, default=None)
    return end and rows.without({end}).narrowed([end._replace(lower=end.upper, upper=None)])


@effect("backtest", "Refits a forecaster on earlier rows to predict later ones.", f"model {_SERIES}", "gives")
def _backtest(call: Invocation) -> Value:
    """It `gives` the "predictions", the "score", or "both"."""
    run, forecaster = call.run, call.receiver or call.given("model")
    if type(forecaster) is not Estimator:
        return run.libraries.call_unknown(run, call.name, call.arguments)
    model = fitting.cloned(run, forecaster)
    assert type(model) is Estimator
    named_columns.note_keys(call, model)
    if forecaster.trained_on and forecaster.fits and not any(map(call.given, _SERIES.split()[:3])):
        features, series = forecaster.trained_on, forecaster.trained_on.collapsed(forecaster.fits[-1].target)
    else:
        features, series = training_data(call, model)
    # Where the first forecast starts is left open, since it is often where an earlier split ended.
    start = Amount.unknown()
    earlier, later = (picking.between(run, features, *bounds) for bounds in ((None, start), (start, None)))
    fitting.fit(run, model, earlier, series.derive(rows=earlier.rows))
    predicted, labels = fitting.predict(run, model, later), series.derive(rows=later.rows)
    if model.target_key:
        predicted = predicted.derive(form="frame")
        columns.assign(run, predicted, model.target_key, labels)
    if (gives := call.constant("gives")) == "predictions":
        return predicted
    score = scoring.score(run, predicted, labels)
    return Items([score, predicted], "tuple") if gives == "both" else score
