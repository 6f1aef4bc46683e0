"""Where predictions meet labels."""

from __future__ import annotations

from typing import TYPE_CHECKING

from leakcheck.flow.data import Data
from leakcheck.flow.effects import statistics
from leakcheck.flow.invocation import Invocation, effect
from leakcheck.flow.marks import NO_MARKS, Event, Marks, events, raw, without_raw
from leakcheck.flow.objects import Estimator, Instance
from leakcheck.flow.record import Choice, Clue, Prediction, Residual, Score
from leakcheck.flow.rows import contains
from leakcheck.flow.tables import as_data, leading
from leakcheck.flow.values import Arguments, Const, Handle, Items, Number, Value, flattened

if TYPE_CHECKING:
    from leakcheck.flow.interpreter import Interpreter

THRESHOLDS = ("thresholds",)
_DEEPEST = 3


def _scores(run: Interpreter, predicted: Data, labels: Data | None, tentative: bool) -> list[Score]:
    marks = predicted.marks()
    scores = []
    for prediction in events(marks, Prediction):
        is_part = predicted.rows is not None and contains(prediction.rows, predicted.rows)
        made = Score(run.now(), prediction, predicted.rows if is_part and predicted.rows else prediction.rows)
        made.tentative, made.choices = tentative, frozenset(events(marks, Choice))
        made.labels = labels.marks() if labels else NO_MARKS
        prediction.scores.append(made)
        scores.append(made)
    run.record.scores += scores
    return scores


def score(run: Interpreter, predicted: Data, labels: Data | None) -> Data:
    return Data.scalar(frozenset(_scores(run, predicted, labels, False)))


def _predicted_and_labels(run: Interpreter, values: list[Value]) -> tuple[Data | None, Data | None]:
    tables = [as_data(run, value) for value in values if not isinstance(value, Const | Number | Estimator | Handle)]
    predicted = [table for table in tables if any(type(mark) is Prediction for mark in table.marks())]
    labels = next((table for table in tables if table.rows and table not in predicted), None)
    if labels is None and len(predicted) > 1:
        # Labels that were stored beside the predictions.
        labels = next((table for table in predicted if raw(table.marks())), None)
    return next((table for table in predicted if table is not labels), None), labels


def measure(run: Interpreter, values: list[Value], strict: bool = False) -> Data | None:
    predicted, labels = _predicted_and_labels(run, values)
    if predicted is None or (strict and labels is None):
        return None
    return score(run, predicted, labels)


@effect("metric")
def _metric(call: Invocation) -> Value:
    run, values = call.run, call.arguments.values()
    model = next((value for value in values if isinstance(value, Estimator | Instance)), None)
    if model is not None and call.flag("takes_model"):
        tables = [value for value in values if isinstance(value, Data | Items)]
        result = as_data(run, run.call_method(model, "score", Arguments.of(*tables[:2])))
    else:
        result = measure(run, values) or statistics.screening(call) or unattributed(run, values)
    if call.flag("curve"):
        for each in events(result.marks(), Score):
            each.is_curve = True
        return Items([result, result.derive(), result.derive(name=THRESHOLDS)], "tuple")
    if call.flag("shows"):
        run.show([result])
    if type(call.receiver) is Handle:
        # A metric object that is updated now and read later.
        call.receiver.own |= result.marks()
        return Data.scalar(call.receiver.own if not result.marks() else result.marks())
    return result.adding(frozenset(mark for mark in call.arguments.marks() if type(mark) is Score))


def after_operator(run: Interpreter, sign: str, left: Value, right: Value, result: Data) -> Data:
    if not run.record.predictions:
        return result
    if sign == "/" and isinstance(right, Number | Const) and right.is_root:
        return result.adding(_intervals(run, result.marks()))
    if sign not in ("-", "==", "!=") or type(left) is not Data or type(right) is not Data:
        return result
    predicted, labels = _predicted_and_labels(run, [left, right])
    if predicted is None or labels is None or labels.rows is None:
        return result
    residuals = frozenset(Residual(each) for each in _scores(run, predicted, labels, True))
    return result.adding(residuals, condition=result.condition)


def summarise_residuals(run: Interpreter, data: Data) -> Data:
    scores = [residual.score for residual in events(data.marks(), Residual)]
    for each in scores:
        if each.tentative:
            each.tentative, each.at = False, each.at._replace(site=run.site())
    return Data.scalar(frozenset([*scores, *events(data.marks(), Score)]))


def _fold_scores(marks: Marks) -> list[Score]:
    return [each for each in events(marks, Score) if any(side.cut.kind == "folds" for side in each.rows.sides())]


def _interval(run: Interpreter, marks: Marks, description: str) -> Clue:
    clue = run.clue("interval", description)
    clue.scores = _fold_scores(marks)
    return clue


def summary_marks(call: Invocation, marks: Marks) -> Marks:
    if not _fold_scores(marks) or not (call.flag("spread") or call.flag("standard_error")):
        return NO_MARKS
    if call.flag("standard_error"):
        return frozenset({_interval(call.run, marks, "a standard error")})
    return frozenset({Clue(call.run.now(), "spread", "the spread of fold scores")})


def _intervals(run: Interpreter, marks: Marks) -> Marks:
    is_spread = any(clue.kind == "spread" for clue in events(marks, Clue))
    return frozenset({_interval(run, marks, "a standard error")}) if is_spread else NO_MARKS


def test_of_fold_scores(call: Invocation) -> Data | None:
    if not call.flag("assumes_independence") or not _fold_scores(call.arguments.marks()):
        return None
    clue = _interval(call.run, call.arguments.marks(), f"`{call.name}`")
    clue.shown = clue.at
    return Data.scalar(frozenset({clue}))


def pass_to_unknown(run: Interpreter, arguments: Arguments) -> None:
    """Code that we cannot see may score what it is given, or report it."""
    values = arguments.values()
    predicted, labels = _predicted_and_labels(run, [value for value in values if isinstance(value, Data | Items)])
    if predicted and labels and not labels.is_vague():
        _scores(run, predicted, labels, True)
    if len(values) > 1:
        _escape(values, 0)
    run.show([value for value in values if without_raw(value.marks())])


def hand_over(run: Interpreter, values: list[Value]) -> None:
    """These leave the program, to a caller or a store that we cannot see."""
    _escape(values, 0)
    run.show(values)
    for mark in Items(values).marks():
        if isinstance(mark, Event):
            mark.escapes = True


def _escape(values: list[Value], depth: int) -> None:
    for value in (leaf for each in values for leaf in flattened(each)) if depth <= _DEEPEST else ():
        if type(value) is Estimator:
            value.model.escapes = True
            _escape([*(part for part, _ in value.parts), *filter(None, [value.best])], depth + 1)
        elif type(value) is Instance:
            _escape([*value.attributes.values(), *filter(None, [value.delegate])], depth + 1)
        elif type(value) is Data and value.estimator:
            value.estimator.model.escapes = True


def unattributed(run: Interpreter, values: list[Value]) -> Data:
    tables = [table for value in values if isinstance(value, Data | Items) and (table := as_data(run, value)).rows]
    if tables and (rows := leading(tables).rows):
        run.record.unattributed.append((run.now(), rows))
    return Data.scalar()
