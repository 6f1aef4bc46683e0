"""Column expressions, as in polars and Spark: replayed on the table that they are given to."""

from __future__ import annotations

from collections.abc import Callable

from leakcheck.flow.domain.data import Data, Rowless, Table
from leakcheck.flow.domain.tables import resolved_arguments
from leakcheck.flow.domain.values import Arguments, Const, Deferred, Handle, Items, Value, text_of
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.effects.tables import columns, grouping
from leakcheck.flow.language.conversion import as_data, combined
from leakcheck.flow.language.interpreter import Interpreter


def _at(run: Interpreter, resolve: Callable[[Data], Value]) -> Deferred:
    """What an expression does is reported where it was written, not where it was used."""
    scope, node = run.scope, run.node

    def replay(table: Data) -> Value:
        run.spend()
        with run.meanwhile(scope=scope, node=node):
            return resolve(table)

    return Deferred(replay)


def method(run: Interpreter, expression: Deferred, name: str, arguments: Arguments) -> Deferred:
    def resolve(table: Data) -> Value:
        entries = run.knowledge.data_method(table.library, name)
        if entries and entries[0].role == "over":
            return _over(run, expression, table, arguments)
        return run.call_method(as_data(run, expression.resolve(table)), name, resolved_arguments(arguments, table))

    return _at(run, resolve)


def _over(run: Interpreter, expression: Deferred, table: Data, arguments: Arguments) -> Value:
    keys: list[Value] = []
    frame = False
    for value in resolved_arguments(arguments, table).values():
        if type(value) is Handle:
            keys += value.made.arguments.positional if value.made.flag("partitions") else []
            frame = frame or "frame" in value.state
        else:
            keys.append(value)
    view = grouping.grouped(run, table, Items(keys)) if keys else table
    if frame:
        view = as_data(run, run.call_method(view.derive(library="pandas"), "rolling", Arguments.of()))
        view = view.mapped(frozenset).widened(library=table.library)
    result = as_data(run, expression.resolve(view))
    return result.derive(rows=table.rows, grouping=None, window=None)


@effect("over", "Evaluates a column expression within groups.")
def _over_resolved(call: Invocation) -> Value:
    return call.data()


@effect("window_frame", "Orders a window specification.", "", "", ("settings",))
def _window_frame(call: Invocation) -> Value:
    """An ordered window: a summary over it reads earlier rows only."""
    assert type(call.receiver) is Handle
    ordered = Handle(call.receiver.made)
    ordered.state["frame"] = Const(True)
    return ordered


@effect("expression", "A column expression.", "", "names literal several")
def _expression(call: Invocation) -> Value:
    """`col("x")`, or a function such as `mean("x")` that stands for the method of the same name."""
    run = call.run

    def resolve(table: Data) -> Value:
        first, *others = resolved_arguments(call.arguments, table).positional or [table]
        if call.flag("literal"):
            return Rowless(first.marks())
        if call.flag("several") and others:
            listed = [columns.pick(run, table, each) if text_of(each) else each for each in (first, *others)]
            return combined(run, listed)
        if call.flag("names") and others:
            first, others = Items([first, *others]), []
        if type(first) is not Table:
            first = table if text_of(first) == "*" else columns.pick(run, table, first)
        if call.flag("names") or call.flag("several"):
            return first
        return run.call_method(first, call.name, call.arguments._replace(positional=others))

    return _at(run, resolve)
