"""Matrix products: sums over the rows, and weights that were learned that way being applied."""

from __future__ import annotations

from functools import partial

from leakcheck.flow.domain.data import Data, Table
from leakcheck.flow.domain.objects import Estimator, Layer
from leakcheck.flow.domain.tables import is_built
from leakcheck.flow.domain.values import NONE, Value
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.effects.models import fitting
from leakcheck.flow.effects.tables import statistics
from leakcheck.flow.language.conversion import combined
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.record.builder import amend, without_counters
from leakcheck.record.events import Fit, Prediction, Step
from leakcheck.record.provenance import Marks, Origin, events, has, learned, raw, widen


def product(run: Interpreter, left: Value, right: Value) -> Data | None:
    if not isinstance(left, Data) or not isinstance(right, Data):
        return None
    if has(left.marks(), Prediction) and has(right.marks(), Prediction, Layer) and not raw(left.marks()):
        return None  # one output against another, as for the scores of all items
    if operands := _summed_over_rows(left, right):
        return _learn(run, *operands)
    return _predicted(run, left, right) if type(left) is Table and right.rows is None else None


def _summed_over_rows(left: Data, right: Data) -> tuple[Data, Data] | None:
    """The table and the other operand, as in `X.T @ y` and `y @ X`."""
    if left.current() or right.current():
        return None
    lies_across = left.is_transposed() and left.across and (left.across.sides() or left.across == right.rows)
    if left.across and (left.is_flipped or lies_across):
        is_weights = left.across.is_kind("noise", "unknown") and right.rows and right.rows.is_kind("loaded", "argument")
        return None if is_weights or not raw(right.marks()) else (left.transposed(), right)
    is_vector = (left.form in ("column", "index") or is_built(left)) and type(right) is Table and not right.across
    return (right, left) if is_vector else None


def _learn(run: Interpreter, features: Data, other: Data) -> Data:
    """A product with labels, or with errors, is a least-squares solution or a gradient."""
    summed = statistics.together(run, statistics.with_labels([features, other]), "@")
    marks, read = other.marks(), {(origin.source, origin.column) for origin in raw(features.marks())}
    for prediction in events(marks, Prediction):
        amend(prediction, trains=True)
    labels = frozenset(
        o for o in raw(marks) if (o.source, o.column) not in read and o.source and o.source.kind != "noise"
    )
    if labels and features.rows and not features.grouping:
        for step in _steps(summed.marks() - features.marks() - marks)[-1:]:
            run.solutions[step] = features, labels
    return summed


def _predicted(run: Interpreter, rows: Data, weights: Data) -> Data | None:
    """Rows times such weights are predictions. Only now is it known that there was a fit."""
    if has(rows.marks(), Prediction):
        return None  # a later layer
    step = next((each for each in reversed(_steps(weights.marks())) if each in run.solutions), None)
    if step is None:
        return None
    model = run.remember(("weights", step), partial(_fitted, run, step, *run.solutions[step]))
    return fitting.predict(run, model, rows).adding(learned(weights.marks()))


def _steps(marks: Marks) -> list[Step]:
    return events({m.step for m in marks if type(m) is Origin and m.step and not m.chooses}, Step)


def _fitted(run: Interpreter, step: Step, features: Data, labels: Marks) -> Estimator:
    model = Estimator("the weights", "model", step.at)
    model.fits = (
        Fit(step.at, model.model, without_counters(step.rows).with_grain(), widen(features.marks()), target=labels),
    )
    run.record.fits += model.fits
    return model


@effect("product", "A matrix product.", "data:0", "solves")
def _product(call: Invocation) -> Value:
    left, right, *_ = [*call.arguments.positional, NONE, NONE]
    left = left.transposed() if call.flag("solves") and type(left) is Table else left
    return product(call.run, left, right) or combined(call.run, call.arguments.values()).widened()
