"""Where predictions meet labels, and where figures leave the program."""

from __future__ import annotations

from leakcheck.flow.domain.data import Data, Rowless, Table
from leakcheck.flow.domain.objects import Estimator, Instance, Layer
from leakcheck.flow.domain.tables import leading
from leakcheck.flow.domain.values import Arguments, Const, Handle, Items, Number, Value, flattened
from leakcheck.flow.language.conversion import as_data
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.record.builder import amend
from leakcheck.record.events import Choice, Clue, Figure, Prediction, Residual, Score, Step, StrayScore
from leakcheck.record.losses import Loss
from leakcheck.record.provenance import NO_MARKS, Event, Marks, Origin, events, has, raw, without_raw
from leakcheck.record.rows import Part, Rows, contains, disjoint, overlaps

THRESHOLDS = ("thresholds",)


_DEEPEST = 3


def _scores(run: Interpreter, predicted: Data, labels: Data | None, assumed: bool) -> list[Score]:
    marks, scores = predicted.marks(), []
    part, read = (labels.part or predicted.part, labels.marks()) if labels else (predicted.part, NO_MARKS)
    for prediction in events(marks, Prediction):
        rows = _labelled(prediction, _covered(prediction, predicted.rows), labels)
        is_forecast = prediction.is_forecast or _runs_on(prediction, labels)
        rows = _horizon(prediction, labels or predicted) if is_forecast else rows
        choices = frozenset(events(marks, Choice))
        scores.append(
            run.score(_set_aside(run, prediction, rows, part), rows, part, read, choices=choices, assumed=assumed)
        )
    return scores


def _set_aside(run: Interpreter, prediction: Prediction, rows: Rows, part: Part | None) -> Prediction:
    """One pass over a whole graph may give both the loss and the scores of other nodes, which train nothing."""
    purposes = {part and part is not prediction.part and part.purpose, *(side.purpose() for side in rows.sides())}
    if prediction not in run.forwards or purposes.isdisjoint(("validation", "test")) or _is_of_part(prediction):
        return prediction
    network = run.forwards[prediction][0]
    if not prediction.fits and not network.history():
        run.carrying.update(run.loops[-1:])  # the next pass scores what this one trains
    if not (prediction.trains or run.second_pass):
        return prediction
    own = Prediction(run.now(), prediction.fits or network.history(), prediction.rows, prediction.inputs)
    run.record.predictions.append(own)
    run.forwards[own] = run.forwards[prediction]
    return own


def _is_of_part(prediction: Prediction) -> bool:
    return prediction.rows.is_divided() or bool(prediction.part and prediction.part.purpose != "train")


def _labelled(prediction: Prediction, rows: Rows, labels: Data | None) -> Rows:
    """A network's output for a whole table, as for a graph, that meets the labels of one part is about that part."""
    if labels is None or labels.rows is None:
        return rows
    is_one_table = set(labels.rows.sources()) < set(rows.sources())
    is_narrower = is_one_table or (labels.rows.is_divided() and not rows.is_divided())
    return labels.rows if is_narrower and all(f.model.is_network for f in prediction.fits) else rows


def _horizon(forecast: Prediction, labels: Data) -> Rows:
    """The labels' rows, unless they are the whole series, or all the steps of a walk along it."""
    if labels.rows is None or labels.rows.is_kind("built") or not forecast.fits:
        return forecast.rows
    fit = forecast.fits[-1]
    walks = any(not loop.unrolled for loop in fit.at.loops) and overlaps(fit.rows, labels.rows)
    is_whole = contains(labels.rows, fit.rows) and not contains(fit.rows, labels.rows)
    return forecast.rows if walks or is_whole else labels.rows


def score(run: Interpreter, predicted: Data, labels: Data | None) -> Data:
    scores = _scores(run, predicted, labels, False)
    return Rowless(frozenset(scores).union(*[_as_ranking(run, each) for each in scores]))


def _as_ranking(run: Interpreter, score: Score) -> Marks:
    """The score of a model of one feature is a statistic of that feature, by which features can be chosen."""
    fit = score.prediction.fits[-1] if score.prediction.fits else None
    if fit is None or not fit.of_one_feature or not fit.target:
        return NO_MARKS
    rows = fit.rows.without({side for side in fit.rows.sides() if side.cut.at.loops[-1:] == fit.at.loops[-1:]})
    return frozenset({Origin(None, step=Step(fit.at, "selector", fit.model.name, rows, target=fit.target))})


def predicted_and_labels(run: Interpreter, values: list[Value]) -> tuple[Data | None, Data | None]:
    tables = [as_data(run, value) for value in values if not isinstance(value, Const | Number | Estimator | Handle)]
    tables = [_regained(run, table, tables) for table in tables]
    predicted = [table for table in tables if any(type(mark) is Prediction for mark in table.marks())]
    labels = next((table for table in tables if table.rows and table not in predicted), None)
    if labels is None and len(predicted) > 1:
        # Labels that were stored beside the predictions.
        labels = next((table for table in predicted if raw(table.marks())), None)
    return next((table for table in predicted if table is not labels), None), labels


def _regained(run: Interpreter, output: Data, beside: list[Data]) -> Data:
    """A network's output for rows that we lost is about the rows of the labels that it is set against."""
    if (numbers := events(output.marks(), Figure)) and not has(output.marks(), Prediction, Score, Layer):
        return output.adding(frozenset(each.prediction for each in numbers)) if _is_listed(output) else output
    layers = events(output.marks(), Layer) if output.rows is None and not run.has_graph else []
    labels = next((each for each in beside if type(each) is Table and not has(each.marks(), Prediction)), None)
    if not layers or labels is None:
        return output
    return as_data(run, run.call(layers[-1].network, Arguments.of(labels.collapsed(NO_MARKS))))


def _is_listed(numbers: Data) -> bool:
    """Whether it has a figure for each row, such as the similarity of a pair, and not one for each epoch."""
    return numbers.form == "array" and not any(clue.kind == "history" for clue in events(numbers.marks(), Clue))


def measure(run: Interpreter, values: list[Value], strict: bool = False) -> Data | None:
    predicted, labels = predicted_and_labels(run, values)
    if predicted is None or (strict and labels is None):
        return None
    return score(run, predicted, labels)


def after_operator(run: Interpreter, sign: str, left: Value, right: Value, result: Data) -> Data:
    if not run.record.predictions:
        return result
    if sign == "/" and isinstance(right, Number | Const) and right.is_root:
        return result.adding(_intervals(run, result.marks()))
    if sign not in ("-", "==", "!=") or not isinstance(left, Data) or not isinstance(right, Data):
        return result
    predicted, labels = predicted_and_labels(run, [left, right])
    if predicted is None or labels is None or labels.rows is None:
        return result
    residuals = frozenset(Residual(each.at, each) for each in _scores(run, predicted, labels, True))
    return result.adding(residuals, condition=result.condition)


def summarise_residuals(run: Interpreter, data: Data) -> Data:
    scores = [residual.score for residual in events(data.marks(), Residual)]
    for each in scores:
        if each.assumed:
            amend(each, assumed=False, at=each.at._replace(site=run.site()))
    return Rowless(frozenset([*scores, *events(data.marks(), Score)]))


def summary(run: Interpreter, data: Data) -> Data | None:
    """What summing over the rows makes of predictions: a score if labels went in too, else a figure."""
    marks = data.marks()
    if any(isinstance(mark, Residual | Score) for mark in marks):
        return summarise_residuals(run, data)
    if not (predictions := events(marks, Prediction)):
        return None
    if not raw(marks):
        return Rowless(figures(run, marks, data))
    if not data.grouping and data.form != "frame" and any(_reads_labels(marks, each) for each in predictions):
        return score(run, data, Rowless(frozenset(raw(marks))))
    return None


def _reads_labels(marks: Marks, prediction: Prediction) -> bool:
    inputs = {(origin.source, origin.column) for origin in raw(prediction.inputs)}
    target = {origin.column for fit in prediction.fits[-1:] for origin in raw(fit.target)}
    others = {
        o.column for o in raw(marks) if (o.source, o.column) not in inputs and o.source and o.source.kind != "noise"
    }
    return bool(others & target if target else others)


def figures(run: Interpreter, marks: Marks, data: Data | None = None) -> Marks:
    """The marks of a number that depends on values with these marks, if only by a condition."""
    rows, part = (data.rows, data.part) if data else (None, None)
    made = [Figure(run.now(), each, _covered(each, rows), part) for each in events(marks, Prediction)]
    for figure in made:
        amend(figure.prediction, summarised=figure.prediction.summarised or figure.at)
    return frozenset([*made, *events(marks, Figure)])


def fold_scores(marks: Marks) -> tuple[Score, ...]:
    return tuple(each for each in events(marks, Score) if any(side.cut.kind == "folds" for side in each.rows.sides()))


def interval(run: Interpreter, marks: Marks, description: str) -> Clue:
    return run.clue("interval", description, scores=fold_scores(marks))


def _intervals(run: Interpreter, marks: Marks) -> Marks:
    is_spread = any(clue.kind == "spread" for clue in events(marks, Clue))
    return frozenset({interval(run, marks, "a standard error")}) if is_spread else NO_MARKS


def pass_to_unknown(run: Interpreter, arguments: Arguments, loss: Loss) -> Marks:
    """Code that we cannot see may score what it is given, or report it. Gives the marks of its result."""
    values = arguments.values()
    predicted, labels = predicted_and_labels(run, [value for value in values if isinstance(value, Data | Items)])
    scores = _scores(run, predicted, labels, True) if predicted and type(labels) is Table else []
    if len(values) > 1:
        _escape(values, 0, None if loss.is_harmless or not any(type(value) is Table for value in values) else loss)
    if run.loops and not loss.is_harmless and any(type(each) is Instance or type(each) is Estimator for each in values):
        for each in events(NO_MARKS.union(*[value.marks() for value in values if type(value) is Rowless]), Score):
            amend(
                each,
                handed_to=loss if each.prediction.fits[-1:] and each.prediction.fits[-1].model.is_network else None,
            )
    run.show([value for value in values if without_raw(value.marks())])
    return frozenset(Residual(each.at, each) for each in scores if _reads_labels(each.labels, each.prediction))


def hand_over(run: Interpreter, values: list[Value]) -> None:
    """These leave the program, to a caller or a store that we cannot see."""
    _escape(values, 0)
    run.show(values)
    for mark in Items(values).marks():
        if isinstance(mark, Event):
            amend(mark, escapes=True)


def _escape(values: list[Value], depth: int, loss: Loss | None = None) -> None:
    for value in (leaf for each in values for leaf in flattened(each)) if depth <= _DEEPEST else ():
        if type(value) is Estimator:
            amend(value.model, escapes=True, loss=value.model.loss or loss)
            _escape([*(part for part, _ in value.parts), *filter(None, [value.best])], depth + 1, loss)
        elif type(value) is Instance:
            _escape([*value.attributes.values(), *filter(None, [value.delegate])], depth + 1, loss)
        elif isinstance(value, Data) and value.estimator:
            amend(value.estimator.model, escapes=True)


def unattributed(run: Interpreter, values: list[Value]) -> Data:
    tables = [table for value in values if isinstance(value, Data | Items) and (table := as_data(run, value)).rows]
    if tables and (rows := leading(tables).rows):
        run.record.stray_scores.append(StrayScore(run.now(), rows, Items(values).marks()))
    return Rowless()


def _covered(prediction: Prediction, rows: Rows | None) -> Rows:
    """Those of the predicted rows that a value with these rows is about. Its rows may be those of the labels."""
    if rows is None or contains(prediction.rows, rows):
        return rows or prediction.rows
    is_foreign = set(rows.sources()).isdisjoint(prediction.rows.sources()) and not prediction.rows.sides()
    return prediction.rows.narrowed(rows.common_sides()) if is_foreign else prediction.rows


def hits(run: Interpreter, left: Value, right: Value) -> Data | None:
    """`item in ranking`, or the other way round, where one side was predicted and the other was read."""
    predicted, read = sorted((left, right), key=lambda side: not has(side.marks(), Prediction))
    if not has(predicted.marks(), Prediction) or has(read.marks(), Prediction) or not raw(read.marks()):
        return None
    scores = _scores(run, as_data(run, predicted), Rowless(frozenset(raw(read.marks()))), False)
    return Rowless(frozenset(scores))


def _runs_on(prediction: Prediction, labels: Data | None) -> bool:
    """Predictions from the training rows that meet the labels of a later stretch were fed back, step by step."""
    if labels is None or labels.rows is None or not prediction.fits:
        return False
    ours, trained = prediction.rows.common_sides(), prediction.fits[-1].rows.common_sides()
    return any(a.cut.kind == "slice" and disjoint(a, b) for a in ours & trained for b in labels.rows.common_sides())


def note_sweep(left: Data, right: Data) -> None:
    """Predictions that are compared with values taken from themselves meet every threshold at once."""
    ours, theirs = (
        {*events(m, Prediction), *(f.prediction for f in events(m, Figure))} for m in (left.marks(), right.marks())
    )
    if not (left.current() or right.current() or "column" in (left.form, right.form)):
        for prediction in ours & theirs:
            amend(prediction, is_swept=True)


def swept_scores(run: Interpreter, data: Data) -> list[Score]:
    """The scores, one for each threshold, that were computed from such predictions and the labels."""
    is_swept = any(each.is_swept for each in events(data.marks(), Prediction)) and raw(data.marks())
    return events((summary(run, data) or Rowless()).marks(), Score) if is_swept else []


def counted(run: Interpreter, rows: Rows | None) -> Marks:
    """The number of rows on which predictions and labels agree is a score."""
    judged = [side.cut.judges for side in rows.sides() if side.cut.judges] if rows and run.record.scores else []
    return summarise_residuals(run, Rowless(NO_MARKS.union(*judged))).marks() if judged else NO_MARKS
