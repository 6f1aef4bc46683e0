"""Numbers that come from a prediction by no known metric keep it, through libraries' calls and the project's own."""

from __future__ import annotations

from leakcheck.flow.domain.data import Data, Rowless, Table, Unknown
from leakcheck.flow.domain.values import NONE, Items, Mapping, Number, Value, flattened
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.iteration import marked
from leakcheck.flow.language.scoring import figures, predicted_and_labels, score, summarise_residuals
from leakcheck.record.events import Figure, Prediction, Residual, Score
from leakcheck.record.provenance import NO_MARKS, Marks, has


def keep_figures(run: Interpreter, given: list[Value], result: Value) -> Value:
    """Whatever is computed from a network's output stays a figure of it, while it trains or once figures judge it."""
    if not run.record.fits or not run.record.fits[-1].model.is_network or not (run.loops or run.record.choices):
        return result
    if not isinstance(result, Data | Number) or result in given or has(result.marks(), *_RESULTS):
        return result
    sources = [value for value in given if isinstance(value, Data | Number | Items) and has(value.marks(), *_RESULTS)]
    marks = frozenset(m for value in sources for m in value.marks() if isinstance(m, _RESULTS) and _is_watched(run, m))
    if not marks:
        return result
    data = next((value for value in sources if isinstance(value, Data)), None)
    kept = summarise_residuals(run, Rowless(marks)).marks() or figures(run, marks, data)
    if type(result) is Number:
        return Number(result.amount, result.own | kept)
    assert isinstance(result, Data)
    return result.adding(kept, condition=result.condition, wrapped=result.wrapped)


def after_call(run: Interpreter, given: list[Value], made: list[Prediction], strays: int, result: Value) -> Value:
    """The numbers that a function gives are about the predictions that it was given or made, however it got them."""
    numbers = [leaf for leaf in flattened(result) if _is_plain_number(leaf, made, leaf is result)]
    is_shown_inside = result is NONE and not run.record.scores
    if not (numbers or is_shown_inside) and strays == len(run.record.stray_scores):
        return result
    tables: list[Value] = [value for value in given if isinstance(value, Data | Items)]
    predicted, labels = predicted_and_labels(run, tables) if has(Items(tables).marks(), Prediction) else (None, None)
    if predicted and type(labels) is Table:
        del run.record.stray_scores[strays:]
        marks = score(run, predicted, labels).marks() if numbers else NO_MARKS
        figures(run, predicted.marks())
    else:
        watched = [each for each in made if each.fits and each.fits[-1].model.is_network and _is_watched(run, each)]
        is_one_part = len({each.part.purpose if each.part else each.rows.regions for each in watched}) == 1
        marks = figures(run, frozenset(watched[-1:])) if numbers and is_one_part else NO_MARKS
    return _with_marks(result, numbers, marks) if marks else result


def _is_plain_number(value: Value, made: list[Prediction], is_all: bool) -> bool:
    """Beside other results, a table is taken for a number only if it has nothing to do with the predicted rows."""
    if has(value.marks(), *_RESULTS) or not isinstance(value, Number | Data):
        return False
    if not isinstance(value, Table | Unknown):
        return True
    is_other = value.rows.is_kind("unknown") and all(value.rows.sources() != each.rows.sources() for each in made[:1])
    return bool(made) and (is_all or is_other or value.is_structural)


def _with_marks(value: Value, numbers: list[Value], marks: Marks) -> Value:
    if type(value) is Items and value.kind == "tuple":
        return Items([_with_marks(item, numbers, marks) for item in value.items], "tuple", value.exact)
    if type(value) is Mapping and value.exact:
        return Mapping({key: _with_marks(entry, numbers, marks) for key, entry in value.entries.items()})
    return marked(value, marks) if value in numbers else value


def _is_watched(run: Interpreter, result: Prediction | Figure | Residual | Score) -> bool:
    score = result.score if isinstance(result, Residual) else result
    prediction = score if isinstance(score, Prediction) else score.prediction
    return not prediction.trains and any(
        fit.model.is_judged_by_figures or (run.loops and run.loops[0] in fit.at.loops) for fit in prediction.fits[-1:]
    )


_RESULTS = (Prediction, Figure, Residual, Score)
