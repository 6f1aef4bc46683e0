"""Column expressions, as in polars and Spark: replayed on the table that they are given to."""

from __future__ import annotations

from collections.abc import Callable

from leakcheck.flow.domain.data import Data, Rowless, Table, Window
from leakcheck.flow.domain.tables import resolved, resolved_arguments
from leakcheck.flow.domain.values import (
    INERT,
    NONE,
    Arguments,
    Const,
    Deferred,
    Handle,
    Items,
    Library,
    Value,
    flattened,
    text_of,
)
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.effects.tables import columns, grouping
from leakcheck.flow.language.conversion import as_data, combined
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import amount_of, number_of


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
        if entries and entries[0].defaults.get("within_groups"):
            return _over(run, expression, table, arguments)
        return run.call_method(as_data(run, expression.resolve(table)), name, resolved_arguments(arguments, table))

    return _at(run, resolve)


def _over(run: Interpreter, expression: Deferred, table: Data, arguments: Arguments) -> Value:
    given = arguments.values()
    window = next((each.state for each in given if type(each) is Handle), None)
    if window is None:
        window = {"keys": Items(given)}
    keys, order = (resolved(window.get(part) or Items([]), table) for part in ("keys", "order"))
    view = grouping.grouped(run, table, keys) if keys.children() else table
    if order.children():
        view = as_data(run, run.call_method(view, "sort", Arguments(order.children(), {})))
    end = number_of(window.get("end", Const(0))) if order.children() else None
    if end is not None:
        is_reversed = view.rows and view.rows.order and view.rows.order.descending
        view = view.derive(
            window=Window(-abs(int(end)) if is_reversed else int(end), "a window summarises neighbouring rows")
        )
    result = as_data(run, expression.resolve(view))
    return result.derive(rows=table.rows, grouping=None, window=None)


@effect("window_spec", "Gives a window its groups, its order or its frame.", "", "part start end unbounded")
def _window_spec(call: Invocation) -> Value:
    window, part = Handle(call), str(call.constant("part"))
    window.role, window.state = "settings", dict(call.receiver.state) if type(call.receiver) is Handle else {}
    listed = Items([leaf for value in call.arguments.positional for leaf in flattened(value)])
    window.state[part] = _frame_end(call) if part == "end" else listed
    return window


def _frame_end(call: Invocation) -> Value:
    """Whether a frame ends before, at or after its own row. None if it is the whole group."""
    start, end = call.given("start"), call.given("end")
    names = tuple(call.words("unbounded"))
    is_open = [each is INERT or (type(each) is Library and each.name.endswith(names)) for each in (start, end)]
    if end is None or all(is_open):
        return NONE
    if is_open[1] or type(end) is Library:
        return Const(int(is_open[1]))
    sign = amount_of(call.run, end).sign()
    return Const(-1 if sign is None else sign)


@effect("expression", "A column expression.", "column:name:col:col_name", "names literal several of_table widens")
def _expression(call: Invocation) -> Value:
    """`col("x")`, or a function such as `mean("x")` that stands for the method of the same name."""
    run = call.run

    def resolve(table: Data) -> Value:
        if call.flag("of_table"):
            return run.call_method(table, call.name, call.arguments)
        first, *others = resolved_arguments(call.arguments, table).positional or [
            resolved(call.given("column") or table, table)
        ]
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
            return as_data(run, first).widened() if call.flag("widens") else first
        return run.call_method(first, call.name, call.arguments._replace(positional=others))

    return _at(run, resolve)
