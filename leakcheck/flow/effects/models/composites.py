"""Estimators made of others: a pipeline is its parts in turn, a union its parts side by side."""

from __future__ import annotations

import copy

from leakcheck.flow.domain.data import Data, Rowless
from leakcheck.flow.domain.objects import Estimator
from leakcheck.flow.domain.values import Arguments, Const, Items, Mapping, OneOf, Span, Value, text_of
from leakcheck.flow.effects.invocation import MADE, Invocation, effect
from leakcheck.flow.effects.models import fitting
from leakcheck.flow.effects.tables import columns, sampling
from leakcheck.flow.language.conversion import as_data
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.knowledge.roles import ESTIMATORS
from leakcheck.record.events import Choice
from leakcheck.record.provenance import NO_MARKS, events, learned, widen


@effect("pipeline", "Makes a chain of estimators.", "parts:0:steps", f"spread takes_steps takes_resampler {MADE}")
@effect("union", "Makes estimators side by side.", "parts:0:transformers remainder", "spread columns_first")
def _composite(call: Invocation) -> Value:
    estimator = fitting.construct(call)
    listed = Items(call.arguments.positional) if call.flag("spread") else call.given("parts") or Items([])
    if type(listed) is OneOf:
        listed = listed.options[0]
    entries = listed.items if type(listed) is Items else [listed]
    entries = [
        inner for entry in entries for inner in (entry.items if type(entry) is Items and not entry.exact else [entry])
    ]
    estimator.parts = []
    for entry in entries:
        _add_part(estimator, entry)
    return estimator


def _add_part(estimator: Estimator, entry: Value) -> None:
    """An entry is a bare estimator, or a tuple of it with a name before it, columns after it, or both."""
    if type(entry) is not Items or not entry.items:
        estimator.parts.append((entry, None))
        return
    items = entry.items
    position = next(
        (i for i, item in enumerate(items) if not isinstance(item, Const | Items) and _may_be_part(item, i, items)),
        len(items) // 2 if len(items) == 3 else len(items) - 1,
    )
    part = items[position]
    others = items[position + 1 :] or (
        items[:position] if estimator.role == "union" and estimator.option("columns_first") else []
    )
    estimator.parts.append((part, others[0] if others else None))
    if position and (name := text_of(items[0])):
        estimator.settings[name] = part


def _may_be_part(item: Value, position: int, items: list[Value]) -> bool:
    return fitting.is_estimator(item) or type(item) is OneOf or position == len(items) - 2 > 0


def _is_skipped(part: Value) -> bool:
    return type(part) is Const


def _tell(run: Interpreter, composite: Estimator, part: Value) -> None:
    """Settings chosen for the whole were chosen for its parts."""
    if type(part) is Estimator:
        run.edit(part).own |= frozenset(events(composite.own, Choice))


def fit(run: Interpreter, estimator: Estimator, data: Data, target: Data | None, transforms: bool = False) -> Data:
    if estimator.role == "union":
        return _side_by_side(run, estimator, data, "fit_transform", target)
    _note_edits(run, estimator)
    for index, (part, _) in enumerate(estimator.parts):
        if _is_skipped(part):
            continue
        _tell(run, estimator, part)
        if type(part) is Estimator and part.role == "resampler":
            data, target = sampling.resample(run, part, data, target)
        elif estimator.option("fits_copy"):
            data = _fit_stage(run, estimator, index, data)
        elif index < len(estimator.parts) - 1 or transforms:
            data = as_data(run, run.call_method(part, "fit_transform", Arguments.of(data, target)))
        else:
            run.call_method(part, "fit", Arguments.of(data, target))
    return data


def _fit_stage(run: Interpreter, estimator: Estimator, index: int, data: Data) -> Data:
    """A Spark stage is fitted into a new object, and adds columns to the table."""
    fitted = run.call_method(estimator.parts[index][0], "fit", Arguments.of(data))
    estimator.parts[index] = (fitted, None)
    is_last = index == len(estimator.parts) - 1
    return data if is_last else as_data(run, run.call_method(fitted, "transform", Arguments.of(data)))


def transform(run: Interpreter, estimator: Estimator, data: Data, but_last: bool = False) -> Data:
    if estimator.role == "union":
        return _side_by_side(run, estimator, data, "transform", None)
    for part, _ in estimator.parts[:-1] if but_last else estimator.parts:
        if not _is_skipped(part) and not (type(part) is Estimator and part.role == "resampler"):
            data = as_data(run, run.call_method(part, "transform", Arguments.of(data)))
    return data


def predict(run: Interpreter, estimator: Estimator, data: Data) -> Data:
    data = transform(run, estimator, data, but_last=True)
    if not estimator.parts:
        return data
    predicted = as_data(run, run.call_method(estimator.parts[-1][0], "predict", Arguments.of(data)))
    return predicted.adding(estimator.own)


def _side_by_side(run: Interpreter, union: Estimator, data: Data, method: str, target: Data | None) -> Data:
    keeps_rest = union.made is not None and union.made.constant("remainder") not in (None, "drop")
    marks = widen(data.marks()) if keeps_rest or not union.parts else NO_MARKS
    for part, key in union.parts:
        given = (
            data
            if key is None
            else as_data(run, columns.pick(run, data, Items([key]) if text_of(key) else key, _is_positions(key)))
        )
        if not _is_skipped(part):
            marks |= run.call_method(part, method, Arguments.of(given, target)).marks()
        elif text_of(part) != "drop":
            marks |= given.marks()
    union.learned = learned(marks) - learned(data.marks())
    return data.collapsed(marks, form="array", name=None)


def _is_positions(key: Value) -> bool:
    return type(key) is Items and any(type(item) is Const and type(item.value) is int for item in key.items)


def part(run: Interpreter, estimator: Estimator, key: Value) -> Value:
    parts = [each for each, _ in estimator.parts]
    if estimator.role == "network" and not parts:
        return estimator
    if type(key) is Span:
        shorter = copy.copy(estimator)
        shorter.parts = estimator.parts[key.known() or slice(None)]
        return shorter
    if type(key) is Const and type(key.value) is int and -len(parts) <= key.value < len(parts):
        return parts[key.value]
    name = text_of(key) or ""
    by_class = (each for each in parts if type(each) is Estimator and each.name.lower() == name)
    return estimator.settings.get(name) or next(by_class, None) or Rowless(fitting.state_of(estimator), "column")


@effect("parts", "The estimators inside.", "", "by_name", ESTIMATORS)
def _parts(call: Invocation) -> Value:
    estimator = call.estimator()
    if call.flag("by_name"):
        by_class = {each.name.lower(): each for each, _ in estimator.parts if type(each) is Estimator}
        return Mapping(dict([*by_class.items(), *estimator.settings.items()]), exact=False)
    _note_edits(call.run, estimator)
    entries: list[Value] = [Items([Rowless(), each], "tuple") for each, _ in estimator.parts]
    estimator.listed = Items([*entries]), entries
    return estimator.listed[0]


def _note_edits(run: Interpreter, pipeline: Estimator) -> None:
    """Steps that the code added to the list of them, or took out."""
    if pipeline.role == "pipeline" and pipeline.listed and pipeline.listed[0].items != pipeline.listed[1]:
        entries, run.edit(pipeline).parts = pipeline.listed[0].items, []
        for entry in entries:
            _add_part(pipeline, entry)
        pipeline.listed = None


def input_columns(run: Interpreter, estimator: Estimator, data: Data) -> Data:
    """The columns that an estimator's settings tell it to read from a table."""
    key = estimator.made.get("input_columns") if estimator.made else None
    return data if key is None else as_data(run, columns.pick(run, data, key))
