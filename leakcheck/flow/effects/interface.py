"""The language's `Libraries`: what Python's operators and calls do to tables, estimators and other objects."""

from __future__ import annotations

from leakcheck.flow import assumptions
from leakcheck.flow.domain.data import Data, Rowless, Table
from leakcheck.flow.domain.objects import Estimator, Layer
from leakcheck.flow.domain.tables import by_hand, resolved
from leakcheck.flow.domain.values import Arguments, Const, Deferred, Handle, Items, Library, Value, identity, text_of
from leakcheck.flow.effects import dispatch
from leakcheck.flow.effects.models import composites, graphs, home_made, networks, products, sessions
from leakcheck.flow.effects.pipelines import graph
from leakcheck.flow.effects.tables import (
    columns,
    deferred,
    indexing,
    masks,
    picking,
    running,
    series,
    stacking,
    storing,
)
from leakcheck.flow.language import scoring
from leakcheck.flow.language.conversion import as_data, combined, some_rows
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.record.builder import take
from leakcheck.record.events import Choice
from leakcheck.record.provenance import events
from leakcheck.record.rows import Side

# Importing a module registers its effects.
from leakcheck.flow.effects import archives, basics, bystanders, files, stored_datasets  # noqa: F401  # isort: skip
from leakcheck.flow.effects.models import engines, gradients, input_functions  # noqa: F401  # isort: skip
from leakcheck.flow.effects.models import automl, metrics, splitting, trainers, tuning  # noqa: F401  # isort: skip
from leakcheck.flow.effects.configuration import hydra  # noqa: F401  # isort: skip
from leakcheck.flow.effects.pipelines import components, flows, jobs, nodes, tasks  # noqa: F401  # isort: skip
from leakcheck.flow.effects.python import importing, introspection, sequences  # noqa: F401  # isort: skip
from leakcheck.flow.effects.tables import filtering, frames, named_splits, statistics  # noqa: F401  # isort: skip

_PAIR = 2

call_unknown, construct_base = dispatch.call_unknown, dispatch.construct_base
call_own_method, call_inherited_method = home_made.call_own_method, home_made.call_inherited_method
adopt = home_made.adopt
set_item, without_rows = storing.store, picking.without_rows
compare, invert, appended = masks.compared, masks.negated, stacking.note_copy


def call(run: Interpreter, function: Value, arguments: Arguments) -> Value:
    name = function.name if type(function) is Library else ""
    if run.has_graph and (result := sessions.intercept(run, None, name, arguments)):
        return result
    if type(function) is Library:
        return dispatch.call_function(run, function.name, arguments)
    if isinstance(function, Data):
        function = function.estimator or function
    if type(function) is Rowless and (layers := events(function.marks(), Layer)):
        function = layers[-1].network  # a part of it
    if type(function) is Estimator and function.role in ("network", "layer"):
        return networks.forward(run, function, arguments)
    if type(function) is Handle and function.call:
        return function.call(arguments)
    if type(function) is Handle:
        return dispatch.call_object_method(run, function, "__call__", arguments)
    if type(function) is Table and run.knowledge.data_method(function.library, "__call__"):
        return dispatch.call_data_method(run, function, "__call__", arguments)
    if isinstance(function, Data) and function.rows and function.rows.is_kind("argument") and not arguments.positional:
        return run.unknown("no_caller", "the result")  # what a caller's class makes is the caller's to know too
    return dispatch.call_through(run, function, "", arguments)


def call_method(run: Interpreter, receiver: Value, name: str, arguments: Arguments) -> Value:
    if run.has_graph and (result := sessions.intercept(run, receiver, name, arguments)):
        return result
    if isinstance(receiver, Data):
        return dispatch.call_data_method(run, receiver, name, arguments)
    if type(receiver) is Deferred:
        return deferred.method(run, receiver, name, arguments)
    assert isinstance(receiver, Estimator | Handle)
    return dispatch.call_object_method(run, receiver, name, arguments)


def get_attribute(run: Interpreter, owner: Value, name: str) -> Value:
    if type(owner) is Library:
        return dispatch.library_attribute(run, owner, name)
    if isinstance(owner, Data):
        return dispatch.data_attribute(run, owner, name)
    assert isinstance(owner, Estimator | Handle)
    return dispatch.object_attribute(run, owner, name)


def set_attribute(run: Interpreter, owner: Value, name: str, value: Value) -> None:
    if type(owner) is Estimator:
        run.edit(owner).settings[name] = value
        owner.own |= frozenset(events(value.marks(), Choice))
        dispatch.set_attribute(run, owner, name, value)
    elif isinstance(owner, Data) and name == "columns":
        with run.changing(owner):
            owner.become(columns.relabelled(owner, value))
    elif isinstance(owner, Data) and name == "name" and type(value) is Const:
        run.edit(owner).members = {**(owner.members or {}), name: value}
    elif isinstance(owner, Data) and name != "index" and not _is_view(run, owner, name, value):
        storing.store(run, owner, Const(name), value)


def _is_view(run: Interpreter, owner: Data, name: str, value: Value) -> bool:
    """A table that is kept inside itself, where its library's entry says what reading it back gives."""
    is_table = isinstance(value, Data) and value.form == "frame" and value.rows == owner.rows
    return is_table and any(each.role == "drop" for each in run.knowledge.data_method(owner.library, name, True))


def get_item(run: Interpreter, owner: Data | Estimator, key: Value) -> Value:
    if isinstance(owner, Estimator):
        return composites.part(run, owner, key)
    looked_up = networks.looked_up(run, owner, key) if type(key) is not Const else None
    picked = looked_up or indexing.select(run, owner, resolved(key, owner))
    return (
        series.note_segment(run, picked, key)
        if len(run.loops) > 1 and type(picked) is Table and picked.grain
        else picked
    )


def delete_item(run: Interpreter, data: Data, key: Value) -> None:
    with run.changing(data):
        is_list = data.is_list and data.rows and text_of(key) is None
        data.become(picking.without_rows(run, data, key) if is_list else columns.without_columns(run, data, key))


def binary(run: Interpreter, sign: str, left: Value, right: Value) -> Value:
    if sign == ">>" and run.stages:
        return graph.chain(left, right)
    if isinstance(left, Data) and isinstance(right, Data) and left.rows and right.rows:
        are_masks = sign == "*" and left.condition and right.condition and not run.record.predictions
        if sign in "&|" or are_masks:
            return masks.joined(run, "&" if are_masks else sign, left, right)
    if sign in ("-", "^") and type(left) is Table and type(right) is Table and _are_sets_of_positions(left, right):
        is_known = right.rows.sides() > left.rows.sides()
        return picking.without_rows(run, left, right) if is_known else left.derive(rows=some_rows(run, left.rows))
    if sign == "+" and _joins_lists(left, right):
        return stacking.concatenated(run, [as_data(run, left), as_data(run, right)], "+")
    if sign == "@" and (multiplied := products.product(run, left, right)):
        return multiplied
    if (
        sign == "*"
        and run.record.predictions
        and (masked := masks.weighted(run, left, right) or masks.weighted(run, right, left))
    ):
        return masked
    statistics.note_count(run, sign, left, right)
    result = combined(run, [left, right])
    result = running.after_subtraction(left, result) if sign == "-" else result
    if result.form == "index" and sign in ("%", "//"):
        built = run.remember(("built", result.rows, result.marks(), sign, identity(right)), by_hand)
        result = result.derive(rest=result.marks() or built)
    return scoring.after_operator(run, sign, left, right, result)


def _are_sets_of_positions(left: Data, right: Data) -> bool:
    return all(side.form == "index" and side.is_list and not side.current() for side in (left, right))


def _joins_lists(left: Value, right: Value) -> bool:
    is_list = [type(side) is Items or (isinstance(side, Data) and side.is_list) for side in (left, right)]
    return all(is_list) and not any(isinstance(side, Data) and side.current() for side in (left, right))


def unpack(run: Interpreter, data: Data, count: int) -> list[Value]:
    if run.has_graph and graphs.nodes_of(data):
        return [graphs.member(run, data, position) for position in range(count)]
    if data.rows is None or data.wrapped:
        return [data.derive() if data.condition is None else data for _ in range(count)]
    if data.form == "index":
        return [picking.pick_rows(run, data, Const(position)) for position in range(count)]
    is_row = data.current() and not (type(data) is not Table and data.grain[-1].unit == "other" and count > _PAIR)
    if data.form == "bundle" or is_row or data.form != "unknown":
        return [columns.at_position(data, position) for position in range(count)]
    if not data.rows.sides():
        return [assumptions.member(run, data, position) for position in range(count)]
    cut = run.cut("parts", data)
    return [data.derive(rows=take(data.rows, Side(cut, position))) for position in range(count)]
